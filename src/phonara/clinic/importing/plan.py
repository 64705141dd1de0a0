"""What importing a table would do to the store, worked out without writing to it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection, exists, select

from phonara.clinic.importing import uses
from phonara.clinic.importing.cells import BadCells
from phonara.clinic.importing.contents import Contents, Rows
from phonara.clinic.importing.labels import real_visits
from phonara.clinic.importing.names import looks_like_name
from phonara.clinic.importing.repeats import Takes, match, rounding_slack
from phonara.clinic.patients import Details
from phonara.clinic.schema import patients, recordings, removed_recordings, sounds, visits
from phonara.clinic.visits import NOT_WITHDRAWN, Visit
from phonara.cohort.columns import label_key
from phonara.cohort.medication import state_words
from phonara.cohort.scales import SCALES
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, listing, quoted

DETAILS = {
    "name": "Name",
    "birth_year": "Year of birth",
    "sex": "Sex",
    "group": "Group",
    "arm": "Arm",
}


class NewScore(NamedTuple):
    line: int
    code: str
    visit: Visit


class Change(NamedTuple):
    """Of something stored: a patient's detail, an entry of `visits`, or one of `recordings`."""

    line: int
    code: str
    what: str
    stored: str
    sheet: str
    table: str
    row_id: int
    values: Any
    """The `Visit` that takes its place, or else its new values by field."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Rows with a bad cell have no part in it."""

    contents: Contents
    bad: BadCells
    ids: dict[str, int] = field(default_factory=dict)
    """Of the stored patients, by their codes."""
    patients: list[Details] = field(default_factory=list)
    simulated: set[str] = field(default_factory=set)
    fills: list[Change] = field(default_factory=list)
    conflicts: list[Change] = field(default_factory=list)
    scores: list[NewScore] = field(default_factory=list)
    takes: dict[int, str] = field(default_factory=dict)
    """The rows that are new recordings, and their patients' codes."""
    passed_over: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By "score" or "recording", and "repeated" or "removed"."""
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Rows:
        assert self.contents.rows
        return self.contents.rows

    @property
    def is_empty(self) -> bool:
        return not (self.patients or self.fills or self.conflicts or self.scores or self.takes)

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """Of patients, scores and recordings: the new, repeated, conflicting and removed."""
        conflicts = Counter(each.table for each in self.conflicts)
        kinds = {
            "patients": (len(self.patients), len(self.ids), conflicts["patients"]),
            "scores": (
                len(self.scores),
                self.passed_over["score", "repeated"],
                conflicts["visits"],
            ),
            "recordings": (
                len(self.takes),
                self.passed_over["recording", "repeated"],
                conflicts["recordings"],
            ),
        }
        return {
            kind: dict(zip(("new", "repeated", "conflicting"), numbers, strict=True))
            | {"removed": self.passed_over[kind.removesuffix("s"), "removed"]}
            for kind, numbers in kinds.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """The same only if the same would be shown and stored."""
        shown = (self.contents.columns, self.contents.choices, sorted(self.bad.rows))
        stored = (self.patients, self.fills, self.conflicts, self.scores, self.takes)
        return hashlib.sha256(repr((shown, stored, sorted(self.ids.items()))).encode()).hexdigest()

    def line(self, row: int) -> int:
        return int(self.bad.table.lines[row])


def scales_in_use(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(visits.c.scale).where(NOT_WITHDRAWN).distinct()))


def make_plan(connection: Connection, contents: Contents) -> Plan:
    if (rows := contents.rows) is None:
        raise PhonaraError(" ".join(contents.questions))
    bad = replace(rows.bad, rows=set(rows.bad.rows), listed=list(rows.bad.listed))
    plan = Plan(contents, bad, notes=list(contents.notes))
    stored = {each.code: each for each in connection.execute(select(patients))}
    codes = _codes(plan, stored)
    _check_people(plan, codes, stored)
    scores = _checked_scores(plan, codes)
    codes = codes.drop(list(bad.rows)).dropna()
    plan.ids.update({code: stored[code].id for code in codes.unique() if code in stored})
    _plan_patients(plan, codes, stored)
    _plan_recordings(connection, plan, codes)
    _plan_scores(connection, plan, scores[~scores["row"].isin(bad.rows)])
    for kind, why in (("score", "withdrew or corrected"), ("recording", "deleted or corrected")):
        if number := plan.passed_over[kind, "removed"]:
            plan.notes.append(f"Not brought back: {count(number, kind)} that staff {why}.")
    bad.listed.sort()
    plan.conflicts.sort(key=lambda each: each.line)
    return plan


def _codes(plan: Plan, stored: dict[str, Any]) -> pd.Series:
    """Each row's code as the store has it, or will."""

    def loose(code: str) -> str:
        key = "".join(label_key(code).split())
        is_number = key.isdecimal() and not plan.contents.choices.zeros_differ
        return key.lstrip("0") if is_number else key

    typed, column = plan.rows.people["code"], plan.contents.column_for("code")
    exact = {each.code_key: code for code, each in stored.items()}
    alike, codes, problems = defaultdict[str, list[str]](list), {}, {}
    for code in stored:
        alike[loose(code)].append(code)
    # The longest first: a spreadsheet drops zeros, and never adds them.
    for code in sorted(typed.dropna().unique(), key=len, reverse=True):
        same = [exact[label_key(code)]] if label_key(code) in exact else alike[loose(code)]
        if len(same) > 1:
            problems[code] = f"This could be the patient {' or '.join(same)}. Write it in full."
        elif not same and looks_like_name(code):
            problems[code] = "This looks like a name. If it is a code, add that patient by hand."
        else:
            same += [] if same else [code]
            codes[code] = same[0]
    if len(problems) > len(codes) and any(map(looks_like_name, problems)):
        raise PhonaraError(
            f"Column {quoted(column)} holds names, which would reach the exports as study codes. "
            "Take another column for the code, or add one to the file. If these really are codes, "
            "add their patients by hand first."
        )
    plan.bad.add(column, typed.map(problems))
    if merged := [f"{a} is {b}" for a, b in codes.items() if label_key(a) != label_key(b)]:
        plan.notes.append(
            f"Codes that differ only in leading zeros or spaces are one patient: {listing(merged)}."
        )
    return typed.map(codes).astype(object)


def _check_people(plan: Plan, codes: pd.Series, stored: dict[str, Any]) -> None:
    people, column = plan.rows.people, plan.contents.column_for
    was = codes.map({code: each.is_simulated for code, each in stored.items()})
    is_mixed = people["simulated"].groupby(codes).transform("nunique").reindex(codes.index) > 1
    is_mixed = is_mixed.where(was.isna(), was != people["simulated"])
    problem = "This patient would have both simulated and real records."
    plan.bad.mark(column("code"), is_mixed, problem)
    for name in (each for each in DETAILS if each in people):
        values = people[name].drop(list(plan.bad.rows)).dropna()
        differing = values.groupby(codes[values.index]).transform("nunique") > 1
        plan.bad.mark(column(name), differing, "Another row has another value for this patient.")


def _checked_scores(plan: Plan, codes: pd.Series) -> pd.DataFrame:
    """With a row for each real visit."""
    scores = plan.rows.scores
    scores = scores.assign(
        key=scores["row"].map(codes), is_label=scores["row"].isin(plan.rows.takes.index)
    )
    scores = scores[~scores["row"].isin(plan.bad.rows) & scores["key"].notna()]
    if scores.empty:
        return scores
    kinds, parts = {each.use for each in plan.contents.columns}, []
    zero = pd.Timestamp(plan.contents.choices.day_zero) if kinds & uses.DAYS_IN.keys() else None
    for _, own in scores.groupby("column", sort=False):
        own, note = (own, "") if "approximate" in kinds else real_visits(own, zero)
        plan.notes.extend([note] if note else [])
        parts.append(own)
    scores = pd.concat(parts, ignore_index=True)
    scores["day"] = scores["at"].dt.date
    same = scores.groupby(["key", "day", "scale", "medication"])["score"]
    problem = "This patient has another score for this day, scale and state of medication."
    for column, own in scores[same.transform("nunique") > 1].groupby("column"):
        plan.bad.add(column, pd.Series(problem, own["row"].unique(), dtype=object))
    return scores


def _plan_patients(plan: Plan, codes: pd.Series, stored: dict[str, Any]) -> None:
    people = plan.rows.people.loc[codes.index].drop(columns="code")
    people = people.assign(
        **{f"{name} row": people.index.where(people[name].notna()) for name in people}
    )
    for name in people.columns.intersection(["group", "arm"]):  # as the study spells them
        usual = {label_key(getattr(each, name)): getattr(each, name) for each in stored.values()}
        keys = people[name].map(label_key, na_action="ignore")
        people[name] = keys.map(usual).astype(object).fillna(people[name])
    first = people.groupby(codes, sort=False).first()
    for code, own in zip(first.index, first.to_dict("records"), strict=True):
        given = {name: own[name] for name in DETAILS if pd.notna(own.get(name))}
        known = stored.get(code)
        # An age gives the year only roughly, so it fills a blank and disputes nothing.
        if pd.notna(own.get("year_by_age")) and not (known and known.birth_year):
            given.setdefault("birth_year", own["year_by_age"])
        if "birth_year" in given:
            given["birth_year"] = int(given["birth_year"])
        if not known:
            plan.patients.append(Details(code, **given))
            plan.simulated.update([code] if own["simulated"] else [])
            continue
        for name, new in given.items():
            if _words(old := getattr(known, name) or "") != _words(new):
                row = own[f"{name if pd.notna(own.get(name)) else 'year_by_age'} row"]
                shown = plan.line(int(row)), code, DETAILS[name], str(old), str(new)
                change = Change(*shown, "patients", known.id, {name: new})
                (plan.conflicts if old else plan.fills).append(change)


def _words(value: object) -> list[str]:
    """Whatever their order and case: "Lee, Ann" is Ann Lee."""
    return sorted(label_key(str(value)).replace(",", " ").split())


def _plan_scores(connection: Connection, plan: Plan, scores: pd.DataFrame) -> None:
    if scores.empty:
        return
    entries, reduced = defaultdict[Any, list[Any]](list), defaultdict[Any, list[Any]](list)
    for each in connection.execute(select(visits).where(visits.c.scale.in_(set(scores["scale"])))):
        entries[each.patient_id, each.day, each.scale].append(each)
        if each.is_approximate:
            reduced[each.patient_id, each.scale].append(each.day)
    seen = set()
    for own in scores.sort_values("row", kind="stable").itertuples():
        score = float(own.score)
        visit = Visit(own.day, own.scale, score, str(own.medication), bool(own.is_approximate))
        if (slot := (own.key, visit.day, visit.scale, visit.medication)) in seen:
            plan.passed_over["score", "repeated"] += not own.is_label
            continue
        seen.add(slot)
        patient_id, line = plan.ids.get(own.key), plan.line(own.row)
        alike = [
            each
            for each in entries.get((patient_id, visit.day, visit.scale), ())
            if visit.medication in (each.medication, "unknown")
            or (each.medication == "unknown" and _is_equal(each, visit) and not each.withdrawn_at)
        ]
        same = [
            each
            for each in alike
            if _is_equal(each, visit) and visit.medication in (each.medication, "unknown")
        ]
        rivals = [
            each
            for each in alike
            if not each.withdrawn_at and each.medication in (visit.medication, "unknown")
        ]
        # Labels that were reduced before give other knots once a spreadsheet has rounded them.
        ends = reduced.get((patient_id, visit.scale))
        is_old_label = own.is_label and own.row not in plan.takes
        was_reduced = is_old_label and ends and visit.day <= max(ends) + timedelta(days=1)
        if same or was_reduced:
            is_gone = same and all(each.withdrawn_at for each in same)
            plan.passed_over["score", "removed" if is_gone else "repeated"] += 1
        elif rival := min(rivals, key=lambda each: each.medication == "unknown", default=None):
            entries[patient_id, visit.day, visit.scale].remove(rival)
            what = f"{SCALES[visit.scale].title} on {visit.day}"
            shown = line, own.key, what, score_words(rival), score_words(visit)
            plan.conflicts.append(Change(*shown, "visits", rival.id, visit))
        else:
            plan.scores.append(NewScore(line, own.key, visit))


def _is_equal(entry: Any, visit: Visit) -> bool:
    return bool(abs(entry.score - visit.score) < (0.5 if entry.is_approximate else 1e-6))


def score_words(visit: Any) -> str:
    about = "about " if visit.is_approximate else ""
    return f"{about}{visit.score:g} ({state_words(visit.medication)})"


def _plan_recordings(connection: Connection, plan: Plan, codes: pd.Series) -> None:
    takes = plan.rows.takes.join(codes.rename("code"), how="inner").sort_values("at", kind="stable")
    if takes.empty:
        return
    measured = plan.rows.measured.loc[takes.index]
    is_copy = pd.concat([takes, measured], axis=1).duplicated()
    plan.passed_over["recording", "repeated"] += int(is_copy.sum())
    takes, names = takes[~is_copy], [name for name in measured if name in uses.measures()]
    values = measured.loc[takes.index, names].to_numpy(float)
    sheet = Takes(
        _seconds(takes["at"]), takes["medication"].to_numpy(), values, rounding_slack(values)
    )
    slots = defaultdict[str, dict[Any, list[int]]](lambda: defaultdict(list))
    for at, (code, task, item) in enumerate(takes[["code", "task", "item"]].to_numpy()):
        slots[code][_slot(task, item)].append(at)
    new, with_sound = {}, 0
    for code, own in slots.items():
        for places, stored, removed in _stored(connection, plan.ids.get(code), own):
            found = match(
                Takes(*(each[places] for each in vars(sheet).values())),
                _as_takes(stored, names),
                removed,
            )
            plan.passed_over["recording", "repeated"] += len(found.repeated)
            plan.passed_over["recording", "removed"] += len(found.removed)
            for at, row in enumerate(takes.index[places]):
                if at in found.conflicting and stored[found.conflicting[at]].has_sound:
                    with_sound += 1
                elif at in found.conflicting:
                    plan.conflicts.append(_conflict(plan, row, code, stored[found.conflicting[at]]))
                elif at not in found.repeated and at not in found.removed:
                    new[int(row)] = code
    plan.takes.update(sorted(new.items()))
    if with_sound:
        plan.passed_over["recording", "repeated"] += with_sound
        plan.notes.append(
            f"The table has other values for {count(with_sound, 'recording')} whose sound is "
            "stored. The measures of a stored sound are kept."
        )


def _slot(task: str, item: str) -> tuple[str, str]:
    return task, item or "a" * (task == "vowel")


def _seconds(times: Any) -> np.ndarray:
    return np.asarray(times, "datetime64[s]").astype(np.int64)


def _stored(
    connection: Connection, patient_id: int | None, slots: dict[Any, list[int]]
) -> Iterator[tuple[list[int], list[Any], list[tuple[int, str]]]]:
    """For each task and item: its places in the sheet, its stored recordings, and its removed."""
    kept: Sequence[Any] = ()
    gone: Sequence[Any] = ()
    if patient_id:
        has_sound = exists().where(sounds.c.recording_id == recordings.c.id).label("has_sound")
        own = select(recordings, has_sound).where(recordings.c.patient_id == patient_id)
        kept = connection.execute(own.order_by(*recordings.c["recorded_at", "id"])).all()
        gone = connection.execute(select(removed_recordings).filter_by(patient_id=patient_id)).all()
    for slot, places in slots.items():
        stored, removed = (
            [x for x in each if _slot(x.task, x.item) == slot] for each in (kept, gone)
        )
        yield places, stored, [(int(_seconds(x.recorded_at)), x.medication) for x in removed]


def _as_takes(stored: Sequence[Any], names: Sequence[str]) -> Takes:
    values = np.array([list(map(each.measures.get, names)) for each in stored], float)
    values = values.reshape(len(stored), len(names))
    return Takes(
        _seconds([each.recorded_at for each in stored]),
        np.array([each.medication for each in stored], object),
        values,
        rounding_slack(values) if stored else values,
    )


def _conflict(plan: Plan, row: int, code: str, stored: Any) -> Change:
    given, state = (
        plan.rows.measured.loc[row].dropna().to_dict(),
        plan.rows.takes.at[row, "medication"],
    )
    names = [n for n in given if n in uses.measures() and given[n] != stored.measures.get(n)]

    def words(values: dict[str, Any], state: str) -> str:
        measures = (uses.measures()[name] for name in names)
        shown = (f"{m.label} {values[m.name]:.6g}" for m in measures if m.name in values)
        return f"{listing(shown, 3)} ({state_words(state)})".strip()

    state = stored.medication if state == "unknown" else state
    what = f"Recording ({stored.task}) of {stored.recorded_at:%Y-%m-%d %H:%M}"
    shown = (
        plan.line(row),
        code,
        what,
        words(stored.measures, stored.medication),
        words(given, state),
    )
    values = {"measures": stored.measures | given, "medication": state}
    return Change(*shown, "recordings", stored.id, values)
