"""Every change to a patient's record goes through here, within its own transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, update

from phonara.clinic import audit
from phonara.clinic.alert_rules import record_alerts, silence
from phonara.clinic.alerts import raise_alerts
from phonara.clinic.schema import patients
from phonara.core.errors import PhonaraError


@contextmanager
def changing(
    connection: Connection, patient_id: int, by: str, action: str, detail: str = ""
) -> Iterator[None]:
    """Audit the change, raise the alerts that follow from it, and outdate the cached timeline."""
    revised = update(patients).filter_by(id=patient_id).values(revision=patients.c.revision + 1)
    if not connection.execute(revised).rowcount:
        raise PhonaraError("That patient has been erased.")
    raise_alerts(connection, patient_id, silence(connection, patient_id))
    yield
    audit.log(connection, by, action, detail, patient_id)
    raise_alerts(connection, patient_id, record_alerts(connection, patient_id))
