"""Undoing an import as a whole, but for what staff have corrected since."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, union, update

from phonara.clinic import audit
from phonara.clinic.alerts import recording_fact, supersede, visit_fact
from phonara.clinic.changes import changing
from phonara.clinic.schema import (
    audit_trail,
    consents,
    imports,
    patients,
    recordings,
    removed_recordings,
    replaced_values,
    visits,
)
from phonara.clinic.visits import find_same_visit
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, listing


@dataclass
class _Reversal:
    """Of one patient's record."""

    recordings: list[int] = field(default_factory=list)
    scores: list[Any] = field(default_factory=list)
    reinstated: list[int] = field(default_factory=list)
    outlived: list[int] = field(default_factory=list)
    """Scores that this import withdrew, and whose own import has been undone since."""
    restored: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Undo:
    entry: Any
    by_patient: dict[int, _Reversal]
    going: dict[int, str]
    """The codes of the patients that the import made, by id."""
    staying: list[str]
    """Those that it made, and that have other records by now."""
    corrected: int
    """Its scores and details that have been changed since."""

    @property
    def removed(self) -> str:
        own = self.by_patient.values()
        return listing(
            (
                count(len(self.going), "patient"),
                count(sum(len(each.recordings) for each in own), "recording"),
                count(sum(len(each.scores) for each in own), "score"),
            )
        )

    @property
    def restored(self) -> int:
        return sum(
            len(own.reinstated) + len({x.recording_id or x.field for x in own.restored})
            for own in self.by_patient.values()
        )

    @property
    def effects(self) -> list[str]:
        """Before it is done."""
        effects = {
            f"{self.removed} will be removed.": True,
            f"The patients who go: {listing(self.going.values(), 20)}.": self.going,
            f"These stay, having other records: {listing(self.staying, 20)}.": self.staying,
            f"{count(self.restored, 'earlier value')} will be put back.": self.restored,
            f"{count(self.corrected, 'later correction')} will be kept.": self.corrected,
            "Alerts that rest on what is removed will be marked as superseded.": True,
        }
        return [words for words, applies in effects.items() if applies]

    @property
    def outcome(self) -> str:
        """Once it is done."""
        words = f"Removed {self.removed}."
        words += f" Put back {count(self.restored, 'earlier value')}." * bool(self.restored)
        words += f" Kept {count(len(self.staying), 'patient')} with other records." * bool(
            self.staying
        )
        return words + f" Kept {count(self.corrected, 'later correction')}." * bool(self.corrected)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.outcome, sorted(self.going))).encode()).hexdigest()


def list_imports(connection: Connection, start: int = 0, most: int | None = None) -> list[Any]:
    """Latest first."""
    latest = select(imports).order_by(imports.c.id.desc())
    return list(connection.execute(latest.offset(start).limit(most)))


def plan_undo(connection: Connection, number: int) -> Undo:
    run, entries = connection.execute, {each.id: each for each in list_imports(connection)}
    if not (entry := entries.get(number)):
        raise PhonaraError(f"There is no import {number}. See the list of imports.")
    if entry.undone_at:
        raise PhonaraError(
            f"Import {number} was undone by {entry.undone_by} on {entry.undone_at:%Y-%m-%d}."
        )
    undone = {number, *(each.id for each in entries.values() if each.undone_at)}
    replaced = dict(pair for each in entries.values() for pair in each.changes.get("visits", ()))
    by_patient, corrected = defaultdict[int, _Reversal](_Reversal), 0

    for each in run(select(*recordings.c["id", "patient_id"]).filter_by(import_id=number)):
        by_patient[each.patient_id].recordings.append(each.id)
    for each in run(select(visits).filter_by(import_id=number)).all():
        own = by_patient[each.patient_id]
        if each.withdrawn_at:  # it stays, so that the same file cannot bring it back
            corrected += 1
            continue
        own.scores.append(each)
        earlier = replaced.get(each.id)
        while earlier and run(select(visits.c.import_id).filter_by(id=earlier)).scalar() in undone:
            own.outlived.append(earlier)
            earlier = replaced.get(earlier)
        own.reinstated += [earlier] if earlier else []
    for each in run(select(replaced_values).filter_by(import_id=number)).all():
        table, row_id = _target(each)
        now = run(select(table).filter_by(id=row_id)).one()._mapping
        if now[each.field] == each.new:
            by_patient[now["patient_id" if each.recording_id else "id"]].restored.append(each)
        else:
            corrected += 1

    made = select(*patients.c["id", "code", "import_id"]).where(patients.c.import_id.in_(undone))
    theirs = [each for each in run(made) if each.import_id == number or each.id in by_patient]
    kept = _with_other_records(connection, undone)
    going = {each.id: each.code for each in theirs if each.id not in kept}
    staying = [each.code for each in theirs if each.id in kept and each.import_id == number]
    return Undo(entry, dict(by_patient), going, staying, corrected)


def _target(value: Any) -> tuple[Any, int]:
    return (recordings, value.recording_id) if value.recording_id else (patients, value.patient_id)


def _with_other_records(connection: Connection, undone: set[int]) -> set[int]:
    rows = [
        select(each.c.patient_id).where(
            each.c.import_id.is_(None) | each.c.import_id.not_in(undone)
        )
        for each in (visits, recordings, replaced_values)
    ]
    edited = audit_trail.c.action.in_(("Corrected the details", audit.RECODED))
    others = union(
        *rows,
        select(consents.c.patient_id),
        # Only its old place keeps the same file from bringing a moved recording back.
        select(removed_recordings.c.patient_id).where(
            removed_recordings.c.recording_id.in_(select(recordings.c.id))
        ),
        select(patients.c.id).where(patients.c.link_hash.is_not(None)),
        select(audit_trail.c.patient_id).where(edited),
    )
    return set(connection.scalars(others))


def apply_undo(connection: Connection, undo: Undo, by: str) -> None:
    """Within the transaction in which it was planned. Then call `Store.purge_log`."""
    run, number = connection.execute, undo.entry.id
    for patient_id in dict.fromkeys([*undo.by_patient, *undo.going]):
        own = undo.by_patient.get(patient_id, _Reversal())
        detail = (
            f"import {number}: {count(len(own.recordings), 'recording')}, "
            f"{count(len(own.scores), 'score')}"
        )
        with changing(connection, patient_id, by, "Undid an import", detail):
            _reverse(connection, patient_id, number, own, by)
        if patient_id in undo.going:
            run(delete(patients).filter_by(id=patient_id))
            audit.forget(connection, patient_id)  # a wrong code may have been a name
    _hand_on(connection, number)
    # The file may be named for a patient who is gone now, and so can no longer be erased.
    ended = update(imports).values(undone_by=by, undone_at=datetime.now(), file_name="")
    run(ended.filter_by(id=number))
    audit.log(connection, by, "Undid the import of a table", f"import {number}: {undo.outcome}")


def _reverse(connection: Connection, patient_id: int, number: int, own: _Reversal, by: str) -> None:
    run = connection.execute
    for each in own.restored:
        table, row_id = _target(each)
        run(update(table).filter_by(id=row_id).values({each.field: each.old}))
    changed = [each.recording_id for each in own.restored if each.recording_id]
    facts = [*map(visit_fact, own.scores), *map(recording_fact, (*own.recordings, *changed))]
    supersede(connection, patient_id, facts, by)
    # Adding 0 keeps SQLite to the patient's index: that of the import has everyone's rows.
    for table, *current in ((recordings,), (visits, visits.c.withdrawn_at.is_(None))):
        theirs = delete(table).where(table.c.patient_id == patient_id, *current)
        run(theirs.where(table.c.import_id + 0 == number))
    if own.outlived:
        run(delete(visits).where(visits.c.id.in_(own.outlived)))
    for visit_id in own.reinstated:
        entry: Any = run(select(visits).filter_by(id=visit_id)).one()
        if not find_same_visit(connection, patient_id, entry):
            run(update(visits).filter_by(id=visit_id).values(withdrawn_by=None, withdrawn_at=None))


def _hand_on(connection: Connection, number: int) -> None:
    """Where a later import replaced this one's value, undoing that must give the one before."""
    for each in connection.execute(select(replaced_values).filter_by(import_id=number)).all():
        same = {name: getattr(each, name) for name in ("patient_id", "recording_id", "field")}
        later = select(replaced_values).filter_by(**same).where(replaced_values.c.id > each.id)
        after = connection.execute(later.order_by(replaced_values.c.id)).first()
        if after and after.old == each.new:
            connection.execute(update(replaced_values).filter_by(id=after.id).values(old=each.old))
    connection.execute(delete(replaced_values).filter_by(import_id=number))
