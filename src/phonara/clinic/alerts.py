"""Alerts as stored events. Each is raised once, and is deleted only with its patient."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from phonara.clinic import audit
from phonara.clinic.schema import alerts, patients
from phonara.core.errors import PhonaraError

STANDS = alerts.c.superseded_at.is_(None)
IS_OPEN = STANDS & alerts.c.resolved_at.is_(None)

_LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Alert:
    kind: str
    key: str
    """Names the event within its kind, so that it is raised only once."""
    day: date
    message: str
    known_at: datetime
    """When the last of its evidence reached the store."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    rests_on: Sequence[str] = ()
    """The entries whose correction supersedes it, by `visit_fact` and `recording_fact`."""


def visit_fact(visit: Any) -> str:
    return f"{visit.scale} {visit.day} {visit.medication} {visit.score:g}"


def recording_fact(recording_id: int) -> str:
    return f"recording {recording_id}"


def raise_alerts(connection: Connection, patient_id: int, found: Iterable[Alert]) -> None:
    """Store those that are new."""
    if not (new := {(each.kind, each.key): each for each in found}):
        return
    standing = select(alerts.c.kind, alerts.c.key).filter_by(patient_id=patient_id).where(STANDS)
    for kind, key in connection.execute(standing):
        new.pop((kind, key), None)
    seen_at = connection.scalar(select(patients.c.reviewed_at).filter_by(id=patient_id))
    for each in new.values():
        row = vars(each) | {"patient_id": patient_id, "raised_at": datetime.now()}
        del row["known_at"]
        # Store version 1 kept only the time of the last "mark as seen", and no name.
        if seen_at and each.known_at <= seen_at:
            row |= {"resolved_at": seen_at, "resolved_by": ""}
        connection.execute(insert(alerts), row)


def supersede(connection: Connection, patient_id: int, facts: Iterable[str], by: str) -> None:
    """Mark the alerts that rest on any of these entries, which have been corrected or removed."""
    gone = set(facts)
    standing = select(alerts.c.id, alerts.c.rests_on).filter_by(patient_id=patient_id).where(STANDS)
    ids = [each.id for each in connection.execute(standing) if gone.intersection(each.rests_on)]
    marked = update(alerts).values(superseded_by=by, superseded_at=datetime.now())
    connection.execute(marked.where(alerts.c.id.in_(ids)))


def resolve(connection: Connection, patient_id: int, alert_id: int, by: str, note: str = "") -> Any:
    """Returns the alert. If someone else has resolved it meanwhile, their name and note stay."""
    if len(note) > _LONGEST_NOTE:
        raise PhonaraError(f"A note may have {_LONGEST_NOTE:,} letters.")
    own = {"id": alert_id, "patient_id": patient_id}
    unresolved = update(alerts).filter_by(**own, resolved_at=None)
    done = unresolved.values(resolved_by=by, resolved_at=datetime.now(), note=note.strip())
    if message := connection.scalar(done.returning(alerts.c.message)):
        audit.log(connection, by, "Resolved an alert", message, patient_id)
    return connection.execute(select(alerts).filter_by(**own)).first()


def find_alerts(connection: Connection, *where: Any) -> list[Any]:
    """Latest first."""
    latest = select(alerts).order_by(alerts.c.day.desc(), alerts.c.id.desc())
    return list(connection.execute(latest.where(*where)))
