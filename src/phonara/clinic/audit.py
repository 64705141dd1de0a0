"""The audit trail: who changed, exported or erased what, and when."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from phonara.clinic.schema import audit_trail, patients

PATIENT = "(the patient)"
"""Who acts through a private link."""
RECODED = "Changed the study code"
"""Its detail is never exported: the old code may have been a name."""

WITH_CODES = select(audit_trail, patients.c.code).outerjoin(
    patients, patients.c.id == audit_trail.c.patient_id
)


def log(
    connection: Connection, by: str, action: str, detail: str = "", patient_id: int | None = None
) -> None:
    """`action` outlives an erasure, so whatever tells of a patient goes in their `detail`."""
    entry = {"by": by, "action": action, "detail": detail, "patient_id": patient_id}
    connection.execute(insert(audit_trail), entry | {"at": datetime.now()})


def forget(connection: Connection, patient_id: int) -> None:
    connection.execute(update(audit_trail).filter_by(patient_id=patient_id).values(detail=""))


def entries(
    connection: Connection, *where: Any, start: int = 0, most: int | None = None
) -> list[Any]:
    """Latest first, each with its patient's `code`, which is None once they are erased."""
    latest = WITH_CODES.where(*where).order_by(audit_trail.c.id.desc())
    return list(connection.execute(latest.offset(start).limit(most)))
