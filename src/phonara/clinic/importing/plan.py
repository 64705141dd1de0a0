"""What importing a table would do to the store, worked out without writing to it."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection, exists, select

from phonara.clinic.importing import uses
from phonara.clinic.importing.cells import BadCells, where
from phonara.clinic.importing.contents import Contents, Rows
from phonara.clinic.importing.labels import real_visits
from phonara.clinic.importing.names import (
    holds_name,
    is_known_name,
    looks_like_name,
    name_words,
    shared_words,
)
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
    """Bad cells have no part in it, nor have the rows that depend on one."""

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
    warnings: list[str] = field(default_factory=list)
    supplied: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The ids of what is stored and in the table too, by the store's table or a detail's name."""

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
    names = {*(each.name for each in stored.values()), *rows.people.get("name", ())}
    known = {word for name in filter(pd.notna, names) for word in name_words(name)}
    every_code = _codes(plan, stored, known)
    _refuse_shared_codes(plan, every_code)
    people = _checked_people(plan, every_code, stored, known)
    scores = _checked_scores(plan, every_code)
    codes = every_code.drop(list(bad.rows)).dropna()
    plan.ids.update({code: stored[code].id for code in codes.unique() if code in stored})
    plan.supplied["patients"].update(plan.ids.values())
    _plan_patients(plan, people.loc[codes.index], codes, stored)
    _warn_of_namesakes(plan, stored)
    _plan_recordings(connection, plan, codes)
    _plan_scores(connection, plan, scores)
    for kind, why in (("score", "withdrew or corrected"), ("recording", "deleted or corrected")):
        if number := plan.passed_over[kind, "removed"]:
            plan.notes.append(f"Not brought back: {count(number, kind)} that staff {why}.")
    by_line = dict(zip(bad.table.lines.tolist(), every_code.fillna(""), strict=True))
    bad.listed[:] = sorted(each._replace(code=by_line[each.line]) for each in bad.listed)
    plan.conflicts.sort(key=lambda each: each.line)
    return plan


def _codes(plan: Plan, stored: dict[str, Any], names: set[str]) -> pd.Series:
    """Each row's code as the store has it, or will."""

    def loose(code: str) -> str:
        key = "".join(label_key(code).split())
        return key if plan.contents.choices.zeros_differ else re.sub(r"(?<![\d.])0+(?=\d)", "", key)

    typed, column = plan.rows.people["code"], plan.contents.column_for("code")
    exact = {each.code_key: code for code, each in stored.items()}
    alike, codes, problems = defaultdict[str, list[str]](list), {}, {}
    for code in stored:
        alike[loose(code)].append(code)
    shared = shared_words({*stored, *typed.dropna()})
    # The longest first: a spreadsheet drops zeros, and never adds them.
    for code in sorted(typed.dropna().unique(), key=len, reverse=True):
        same = [exact[label_key(code)]] if label_key(code) in exact else alike[loose(code)]
        if len(same) > 1:
            problems[code] = f"This could be the patient {' or '.join(same)}. Write it in full."
        elif not same and (looks_like_name(code) or holds_name(code, names, shared)):
            problems[code] = "This looks like a name. If it is a code, add that patient by hand."
        else:
            same += [] if same else [code]
            codes[code] = same[0]
    if 2 * sum(map(looks_like_name, problems)) > len(problems) + len(codes):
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


def _refuse_shared_codes(plan: Plan, codes: pd.Series) -> None:
    """No row can be left out to settle it: the others may be either person's."""
    people = plan.rows.people
    for name, what, remedy in (
        ("site", "sites", "put the site before each code, or else remove the column of sites"),
        ("name", "names", "give each a code of their own, or else make the names agree"),
        ("birth_year", "years of birth", "give each a code of their own, or else correct the year"),
    ):
        if name not in people:
            continue
        values = people[name].dropna()
        values = values.map({each: " ".join(_words(each)) for each in values.unique()})
        distinct = values.groupby(codes[values.index]).nunique()
        if shared := list(distinct.index[distinct > 1]):
            first = values[codes[values.index] == shared[0]].drop_duplicates().index
            raise PhonaraError(
                f"The table gives different {what} for {listing(shared)}, as in rows "
                f"{listing(map(plan.line, first))}. If these are different people, {remedy}."
            )


def _checked_people(
    plan: Plan, codes: pd.Series, stored: dict[str, Any], names: set[str]
) -> pd.DataFrame:
    people, column = plan.rows.people.drop(columns="code"), plan.contents.column_for
    was = codes.map({code: each.is_simulated for code, each in stored.items()})
    is_mixed = people["simulated"].groupby(codes).transform("nunique").reindex(codes.index) > 1
    is_mixed = is_mixed.where(was.isna(), was != people["simulated"])
    problem = "This patient would have both simulated and real records."
    plan.bad.mark(column("code"), is_mixed, problem)
    for name in people.columns.intersection(["group", "arm"]):
        labels = people[name].dropna()
        shared = shared_words(labels.groupby(codes).first())
        named = [each for each in labels.unique() if is_known_name(each, names, shared)]
        problem = "This is a patient's name, which would reach the exports."
        people[name] = plan.bad.without(
            column(name), people[name], where(labels.isin(named), problem)
        )
    for name in people.columns.intersection(["sex", "group", "arm"]):
        values = people[name].drop(list(plan.bad.rows)).dropna()
        differing = values.groupby(codes[values.index]).transform("nunique") > 1
        problems = where(differing, "Another row has another value for this patient.")
        if name == "sex":  # they may be two people, so their scores go too
            plan.bad.add(column(name), problems)
        else:
            people[name] = plan.bad.without(column(name), people[name], problems)
    return people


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
    is_disputed = same.transform("nunique") > 1
    for column, own in scores[is_disputed].groupby("column"):
        plan.bad.note(column, pd.Series(problem, own["row"].unique(), dtype=object))
    return scores[~is_disputed]


def _plan_patients(
    plan: Plan, people: pd.DataFrame, codes: pd.Series, stored: dict[str, Any]
) -> None:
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
            else:
                plan.supplied[name].add(known.id)


def _warn_of_namesakes(plan: Plan, stored: dict[str, Any]) -> None:
    codes = {tuple(_words(each.name)): code for code, each in stored.items()}
    for each in plan.patients:
        other = codes.setdefault(tuple(_words(each.name)), each.code)
        if each.name and other != each.code:
            plan.warnings.append(
                f"The new patient {each.code} has the name of {other}. If they are one person, "
                "correct the code in the file."
            )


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
            plan.supplied["visits"].update(each.id for each in same if not each.withdrawn_at)
            is_gone = same and all(each.withdrawn_at for each in same)
            plan.passed_over["score", "removed" if is_gone else "repeated"] += 1
        elif rival := min(rivals, key=lambda each: each.medication == "unknown", default=None):
            entries[patient_id, visit.day, visit.scale].remove(rival)
            what = f"{SCALES[visit.scale].title} on {visit.day}"
            shown = line, own.key, what, score_words(rival), score_words(visit)
            plan.conflicts.append(Change(*shown, "visits", rival.id, visit))
        else:
            plan.scores.append(NewScore(line, own.key, visit))
    _warn_of_moved_scores(plan, [each for own in entries.values() for each in own])


def _warn_of_moved_scores(plan: Plan, entries: Sequence[Any]) -> None:
    """A corrected date or state looks like a new score, beside one that is no longer listed."""
    listed, unlisted = plan.supplied["visits"], defaultdict[Any, list[Any]](list)
    for each in entries:
        # A stage seldom changes, so it tells only in a table that repeats earlier rows.
        is_telling = listed or not SCALES[each.scale].is_ordinal
        if is_telling and each.id not in listed and not each.withdrawn_at:
            unlisted[each.patient_id, each.scale, each.score].append(each)
    for line, code, visit in plan.scores:
        for each in unlisted.get((plan.ids.get(code), visit.scale, visit.score), ()):
            if each.day == visit.day or each.medication == visit.medication:
                what = f"{SCALES[each.scale].title} of {score_words(each)} on {each.day}"
                _warn_of_moved(plan, line, code, what)
                break


def _warn_of_moved(plan: Plan, line: int, code: str, stored: str) -> None:
    plan.warnings.append(
        f"Row {line} differs only in its date or state from {code}'s stored {stored}, which this "
        "table does not list. Both would be kept. If it is a correction, first undo the earlier "
        "import."
    )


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
            given = Takes(*(each[places] for each in vars(sheet).values()))
            found = match(given, held := _as_takes(stored, names), removed)
            plan.passed_over["recording", "removed"] += len(found.removed)
            for at, row in enumerate(takes.index[places]):
                if (copy := found.repeated.get(at)) is not None:
                    plan.passed_over["recording", "repeated"] += 1
                    plan.supplied["recordings"].add(stored[copy].id)
                    is_lacking = np.isnan(held.values[copy]) & ~np.isnan(given.values[at])
                    if is_lacking.any() and not stored[copy].has_sound:
                        lacking = list(compress(names, is_lacking))
                        plan.fills.append(_change(plan, row, code, stored[copy], lacking))
                elif (rival := found.conflicting.get(at)) is not None:
                    if stored[rival].has_sound:
                        with_sound += 1
                    else:
                        every = list(measured)
                        plan.conflicts.append(_change(plan, row, code, stored[rival], every))
                elif at not in found.removed:
                    new[int(row)] = code
                    if at in found.redated:
                        what = f"recording of {stored[found.redated[at]].recorded_at:%Y-%m-%d}"
                        _warn_of_moved(plan, plan.line(row), code, what)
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


def _change(plan: Plan, row: int, code: str, stored: Any, columns: list[str]) -> Change:
    given = plan.rows.measured.loc[row, columns].dropna().to_dict()
    state = plan.rows.takes.at[row, "medication"]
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
