"""Undoing an import as a whole, but for what staff or a later import have vouched for since."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, union, update

from phonara.clinic import audit
from phonara.clinic.alerts import recording_fact, supersede, visit_fact
from phonara.clinic.changes import changing
from phonara.clinic.importing.names import name_words
from phonara.clinic.schema import (
    audit_trail,
    consents,
    imports,
    metadata,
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
    passed_on: dict[tuple[str, int], list[int]]
    """The ids of the rows that go to a later import, by their table and its number."""
    replacing: int
    """Its scores that took the place of another."""

    @property
    def shared(self) -> str:
        """What stays because a later import has it too."""
        sizes = Counter[str]()
        for (table, _), ids in self.passed_on.items():
            sizes[table] += len(ids)
        nouns = {"recordings": "recording", "visits": "score", "replaced_values": "changed value"}
        return listing(count(sizes[table], noun) for table, noun in nouns.items() if sizes[table])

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
        earlier = self.entry.changes.get("inherited", ())
        effects = {
            f"{self.removed} will be removed.": True,
            f"That includes {count(self.replacing, 'score')} that replaced another, besides those "
            "that were added.": self.replacing,
            f"It includes what this table shared with import {listing(earlier)}, which has been "
            "undone.": earlier,
            f"{self.shared} will stay, since a later import has them too.": self.shared,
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
        words += f" Kept {self.shared} that a later import has too." * bool(self.shared)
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

    heirs = {  # the earliest of them comes last, and so counts
        (kind, row_id): each.id
        for each in entries.values()
        if each.id > number and not each.undone_at
        for kind, ids in each.changes.get("supplied", {}).items()
        for row_id in ids
    }
    passed_on = defaultdict[tuple[str, int], list[int]](list)

    def passes_on(table: Any, row_id: int, supplied: tuple[str, int] | None = None) -> bool:
        if heir := heirs.get(supplied or (table.name, row_id)):
            passed_on[table.name, heir].append(row_id)
        return bool(heir)

    for each in run(select(*recordings.c["id", "patient_id"]).filter_by(import_id=number)):
        if not passes_on(recordings, each.id):
            by_patient[each.patient_id].recordings.append(each.id)
    for each in run(select(visits).filter_by(import_id=number)).all():
        if passes_on(visits, each.id):
            continue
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
    values = select(replaced_values).filter_by(import_id=number).order_by(replaced_values.c.id)
    latest: dict[Any, Any] = {}
    for each in reversed(run(values).all()):
        table, row_id = _target(each)
        now = run(select(table).filter_by(id=row_id)).one()._mapping
        owner = now["patient_id" if each.recording_id else "id"]
        supplied = table.name if each.recording_id else each.field, row_id
        # One that it inherited lies beneath its own.
        if latest.get(slot := (*supplied, each.field), now[each.field]) != each.new:
            corrected += 1
        elif not passes_on(replaced_values, each.id, supplied):
            latest[slot] = each.old
            if each.recording_id not in by_patient[owner].recordings:
                by_patient[owner].restored.append(each)

    made = select(*patients.c["id", "code", "import_id"]).where(patients.c.import_id.in_(undone))
    theirs = [each for each in run(made) if each.import_id == number or each.id in by_patient]
    kept = _with_other_records(connection, undone)
    kept.update(each.id for each in theirs if passes_on(patients, each.id))
    going = {each.id: each.code for each in theirs if each.id not in kept}
    staying = [each.code for each in theirs if each.id in kept and each.import_id == number]
    replacing = sum(each.id in replaced for own in by_patient.values() for each in own.scores)
    return Undo(entry, dict(by_patient), going, staying, corrected, dict(passed_on), replacing)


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
    file_name = "" if _may_name_a_patient(connection, undo) else undo.entry.file_name
    _pass_on(connection, undo)
    for patient_id in dict.fromkeys([*undo.by_patient, *undo.going]):
        own = undo.by_patient.get(patient_id, _Reversal())
        detail = (
            f"import {number}: {count(len(own.recordings), 'recording')}, "
            f"{count(len(own.scores), 'score')}"
        )
        detail += "".join(
            f"; {each.field.replace('_', ' ')} from {each.new} back to {each.old or 'none'}"
            for each in own.restored
            if each.field not in ("name", "measures") and each.new != each.old
        )
        with changing(connection, patient_id, by, "Undid an import", detail):
            _reverse(connection, patient_id, number, own, by)
        if patient_id in undo.going:
            run(delete(patients).filter_by(id=patient_id))
            audit.forget(connection, patient_id)  # a wrong code may have been a name
    _hand_on(connection, number)
    ended = update(imports).values(undone_by=by, undone_at=datetime.now(), file_name=file_name)
    run(ended.filter_by(id=number))
    audit.log(connection, by, "Undid the import of a table", f"import {number}: {undo.outcome}")


def _may_name_a_patient(connection: Connection, undo: Undo) -> bool:
    """Once the rows are gone, erasing a patient can no longer find a file that was theirs."""
    listed = undo.entry.changes.get("supplied", {}).get("patients", ())
    made = connection.scalars(select(patients.c.id).filter_by(import_id=undo.entry.id))
    theirs = {*undo.by_patient, *listed, *made}
    words = name_words(undo.entry.file_name)
    return len(theirs) == 1 or any(
        each.id in theirs and words & name_words(f"{each.code} {each.name}")
        for each in connection.execute(select(*patients.c["id", "code", "name"])).all()
    )


def _pass_on(connection: Connection, undo: Undo) -> None:
    for (name, heir), ids in undo.passed_on.items():
        table = metadata.tables[name]
        moved = update(table).where(table.c.id == bindparam("row")).values(import_id=heir)
        connection.execute(moved, [{"row": each} for each in ids])
    for heir in {heir for _, heir in undo.passed_on}:
        changes = connection.execute(select(imports.c.changes).filter_by(id=heir)).scalar_one()
        changes["inherited"] = [*changes.get("inherited", ()), undo.entry.id]
        connection.execute(update(imports).filter_by(id=heir).values(changes=changes))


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
