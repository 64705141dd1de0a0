"""Storing a plan, within the transaction in which it was made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection, insert, select, update

from phonara.clinic import audit, schema
from phonara.clinic.alerts import recording_fact, supersede, visit_fact
from phonara.clinic.changes import changing
from phonara.clinic.importing.plan import Change, Plan
from phonara.clinic.patients import add_patient
from phonara.clinic.recordings import Take, digest_of
from phonara.clinic.schema import imports, recordings, replaced_values, visits
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option

Item = TypeVar("Item")


@dataclass(frozen=True)
class Settlement:
    leave_out_bad: bool = False
    conflicts: Literal["keep", "replace"] | None = None


@dataclass(frozen=True)
class Imported:
    number: int | None
    """None if there was nothing to store."""
    summary: str


def unsettled(plan: Plan, settlement: Settlement) -> Iterator[str]:
    if plan.bad.count and not settlement.leave_out_bad:
        first = plan.bad.listed[0]
        yield (
            f"The table has {count(plan.bad.count, 'bad cell')}, the first in {first.place}, "
            f"column {quoted(first.column)}: {first.problem} Correct the file, or leave out "
            f"what is bad by giving {option('leave_out_bad', True)}."
        )
    if plan.conflicts and not settlement.conflicts:
        yield (
            f"The table and the store differ in {count(len(plan.conflicts), 'value')}. Choose "
            f"{option('conflicts', 'keep')} or {option('conflicts', 'replace')}."
        )


def apply_plan(connection: Connection, plan: Plan, settlement: Settlement, by: str) -> Imported:
    if problems := list(unsettled(plan, settlement)):
        raise PhonaraError(f"Nothing was stored. {' '.join(problems)}")
    replaced = plan.conflicts if settlement.conflicts == "replace" else []
    added = (
        (len(plan.patients), "patient"),
        (len(plan.takes), "recording"),
        (len(plan.scores), "score"),
    )
    summary = f"Added {listing(count(*each) for each in added)}."
    for verb, number, noun in (
        ("Filled in", len(plan.fills), "missing detail"),
        ("Replaced", len(replaced), "stored value"),
        ("Kept", len(plan.conflicts) - len(replaced), "stored value"),
        ("Left out", plan.bad.count, "bad cell"),
        ("With them went", len(plan.bad.rows), "whole row"),
    ):
        summary += f" {verb} {count(number, noun)}." if number else ""
    if not (plan.patients or plan.takes or plan.scores or plan.fills or replaced):
        return Imported(None, summary)

    sheet = plan.bad.table.sheet
    entry = {"file_name": plan.contents.file_name + (f", sheet {sheet}" if sheet else "")}
    entry |= {"summary": summary, "imported_by": by}
    begun = insert(imports).values(**entry, changes={}, imported_at=datetime.now())
    number = int(connection.execute(begun.returning(imports.c.id)).scalar_one())
    ids = plan.ids | {
        each.code: add_patient(
            connection, each, by, is_simulated=each.code in plan.simulated, import_id=number
        )
        for each in plan.patients
    }
    scores = _by_code((each.code, each.visit) for each in plan.scores)
    takes = _by_code(zip(plan.takes.values(), _takes(plan), strict=True))
    changes = _by_code((each.code, each) for each in (*plan.fills, *replaced))
    corrections: list[tuple[int, int]] = []
    for code in dict.fromkeys([*scores, *takes, *changes]):
        own = _Writer(connection, number, ids[code], by)
        detail = (
            f"import {number}: {count(len(takes[code]), 'recording')}, "
            f"{count(len(scores[code]), 'score')}"
        )
        detail += "".join(f"; {_audited(each)}" for each in changes[code])
        with changing(connection, ids[code], by, "Imported", detail):
            corrections += own.change(changes[code])
            own.add(scores[code], takes[code])
    supplied = {kind: sorted(own) for kind, own in plan.supplied.items()}
    corrected = (each.row_id for each in replaced if each.table == "recordings")
    supplied["recordings"] = [*supplied.get("recordings", ()), *corrected]
    for_undo = {"visits": corrections, "supplied": supplied}
    connection.execute(update(imports).filter_by(id=number).values(changes=for_undo))
    audit.log(connection, by, "Imported a table", f"import {number}: {summary}")
    return Imported(number, summary)


def _by_code(pairs: Iterable[tuple[str, Item]]) -> defaultdict[str, list[Item]]:
    grouped = defaultdict[str, list[Item]](list)
    for code, item in pairs:
        grouped[code].append(item)
    return grouped


def _takes(plan: Plan) -> Iterator[tuple[int, Take, dict[str, Any]]]:
    rows = list(plan.takes)
    about, measured = (
        each.loc[rows].to_dict("records") for each in (plan.rows.takes, plan.rows.measured)
    )
    for row, own, values in zip(rows, about, measured, strict=True):
        yield row, Take(own.pop("at").to_pydatetime(), "import", **own), values


def _audited(change: Change) -> str:
    """The trail is exported, and exports hold no names."""
    if change.table == "patients" and "name" in change.values:
        return "name"
    return f"{change.what} from {change.stored or 'none'} to {change.sheet}"


@dataclass(frozen=True)
class _Writer:
    connection: Connection
    number: int
    patient_id: int
    by: str

    def add(self, scores: Sequence[Any], takes: Sequence[tuple[int, Take, dict[str, Any]]]) -> None:
        if scores:
            self.connection.execute(insert(visits), [self._entry(each) for each in scores])
        rows = [
            take.row(
                self.patient_id,
                digest_of(f"{self.number} {row}".encode()),
                values | {"quality": "ok"},
            )
            | {"import_id": self.number}
            for row, take, values in takes
        ]
        if rows:
            self.connection.execute(insert(recordings), rows)

    def _entry(self, visit: Any) -> dict[str, Any]:
        own = {"patient_id": self.patient_id, "import_id": self.number, "entered_by": self.by}
        return vars(visit) | own | {"entered_at": datetime.now()}

    def change(self, changes: Sequence[Change]) -> list[tuple[int, int]]:
        """Returns the id of each new entry of `visits`, with that of the one that it withdrew."""
        run, corrections, facts = self.connection.execute, [], []
        for each in changes:
            table = schema.metadata.tables[each.table]
            old = run(select(table).filter_by(id=each.row_id)).one()
            changed = update(table).filter_by(id=old.id)
            if table is visits:
                run(changed.values(withdrawn_by=self.by, withdrawn_at=datetime.now()))
                added = insert(visits).values(self._entry(each.values)).returning(visits.c.id)
                corrections.append((run(added).scalar_one(), old.id))
                facts.append(visit_fact(old))
                continue
            run(changed.values(each.values))
            owner = {"import_id": self.number, "patient_id": self.patient_id}
            if table is recordings:
                owner["recording_id"] = old.id
                facts.append(recording_fact(old.id))
            for name, new in each.values.items():
                run(
                    insert(replaced_values).values(
                        **owner, field=name, old=getattr(old, name), new=new
                    )
                )
        if facts:
            supersede(self.connection, self.patient_id, facts, self.by)
        return corrections
