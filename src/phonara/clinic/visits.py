"""Scores from visits. A correction withdraws the old entry and keeps it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from phonara.clinic.alerts import supersede, visit_fact
from phonara.clinic.changes import changing
from phonara.clinic.schema import visits
from phonara.cohort.scales import MEDICATION, SCALES
from phonara.core.errors import PhonaraError

EARLIEST_DAY = date(1970, 1, 1)
NOT_WITHDRAWN = visits.c.withdrawn_at.is_(None)


@dataclass(frozen=True)
class Visit:
    day: date
    scale: str
    score: float
    medication: str
    is_approximate: bool = False

    def __post_init__(self) -> None:
        if self.scale not in SCALES or self.medication not in MEDICATION:
            raise PhonaraError("Choose the scale and the state of medication from their lists.")
        if not EARLIEST_DAY <= self.day <= date.today():
            raise PhonaraError(f"A visit cannot have been on {self.day}. Check the date.")
        SCALES[self.scale].check(self.score)


def find_same_visit(connection: Connection, patient_id: int, visit: Visit) -> Any:
    """The current entry for that day, scale and state of medication, if there is one."""
    alike = select(visits).filter_by(
        patient_id=patient_id, day=visit.day, scale=visit.scale, medication=visit.medication
    )
    return connection.execute(alike.where(NOT_WITHDRAWN)).first()


def add_visit(connection: Connection, patient_id: int, visit: Visit, by: str) -> None:
    add_visits(connection, patient_id, [visit], by)


def add_visits(connection: Connection, patient_id: int, scored: Sequence[Visit], by: str) -> None:
    with changing(
        connection, patient_id, by, "Entered a score", "; ".join(map(_described, scored))
    ):
        for visit in scored:
            _insert(connection, patient_id, visit, by)


def correct_visit(
    connection: Connection, patient_id: int, visit_id: int, visit: Visit | None, by: str
) -> bool:
    """Withdraw an entry, and put `visit` in its place if there is one. False if it is the same."""
    own = select(visits).filter_by(id=visit_id, patient_id=patient_id).where(NOT_WITHDRAWN)
    if not (entry := connection.execute(own).first()):
        raise PhonaraError("That entry has already been corrected. Go back to the patient.")
    if visit and visit_fact(visit) == visit_fact(entry):
        return False
    action = "Corrected a score" if visit else "Withdrew a score"
    detail = f"{_described(entry)}, now {_described(visit)}" if visit else _described(entry)
    with changing(connection, patient_id, by, action, detail):
        withdrawn = update(visits).values(withdrawn_by=by, withdrawn_at=datetime.now())
        connection.execute(withdrawn.filter_by(id=visit_id))
        supersede(connection, patient_id, [visit_fact(entry)], by)
        if visit:
            _insert(connection, patient_id, visit, by)
    return True


def _insert(connection: Connection, patient_id: int, visit: Visit, by: str) -> None:
    if same := find_same_visit(connection, patient_id, visit):
        raise PhonaraError(
            f"{visit.day} already has a score of {same.score:g} on that scale and in that state. "
            "Correct that entry on the patient's page."
        )
    entry = {"patient_id": patient_id, "entered_by": by, "entered_at": datetime.now()}
    connection.execute(insert(visits), entry | asdict(visit))


def _described(visit: Any) -> str:
    return f"{SCALES[visit.scale].title} {visit.score:g} on {visit.day} ({visit.medication})"


def visits_of(connection: Connection, patient_id: int) -> list[Any]:
    """Latest first, withdrawn ones too."""
    own = select(visits).where(visits.c.patient_id == patient_id)
    return list(connection.execute(own.order_by(visits.c.day.desc(), visits.c.id.desc())))
