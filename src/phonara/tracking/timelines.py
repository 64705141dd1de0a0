"""A cohort, and perhaps a sheet of visits, to a timeline for each person."""

import re
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phonara.cohort.checks import check_table, refuse_mixed
from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import label_key
from phonara.cohort.plausibility import usable_numbers
from phonara.cohort.roles import Role
from phonara.cohort.target_leakage import outcome_copies
from phonara.cohort.unknown_columns import left_out_findings
from phonara.cohort.visits import days, is_interpolated
from phonara.core.errors import Finding, PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import count, count_people, listing, quoted
from phonara.tasks import comparable
from phonara.tracking.labels import rounding_of, visits_at_bends
from phonara.tracking.timeline import Timeline, Visits, Voice, additive

_DAYS_IN = {"week": 7, "month": 365.25 / 12}
_DEVICE = re.compile("device|microphone|^mic$|^recipe$|^codec$|^sampl(e|ing)rate")
_MEDICATION = re.compile("^med(s|ication|state|icationstate)?$|^onoff$|^state$")
_CARRIED_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Gathered:
    timelines: list[Timeline]
    target: str
    measures: list[str]
    findings: list[Finding]


def gather(cohort: Cohort, target: str, sheet: Cohort | None = None) -> Gathered:
    scored = sheet or cohort
    target = scored.find(target)
    day, is_dated = days_of(cohort)
    if sheet:
        refuse_mixed(sheet, np.arange(sheet.rows))
    if days_of(scored)[1] != is_dated:
        raise PhonaraError(
            f"Of {cohort.origin.source} and {scored.origin.source}, one has dates and the other "
            "numbers of days. Give both the same kind of time."
        )
    visits, findings = read_visits(scored, target, on_recordings=sheet is None)
    findings += [*check_table(cohort), *(check_table(sheet) if sheet else ())]
    findings += left_out_findings(cohort, target)
    copies = () if sheet else outcome_copies(cohort, target)
    measures = [name for name in cohort.measures if name not in (target, *copies)]
    values = np.transpose([usable_numbers(cohort, name) for name in measures]).reshape(
        cohort.rows, -1
    )
    values, device = additive(values, measures), np.zeros(cohort.rows)
    for _, column in device_columns(cohort).items():
        device = pd.factorize(
            device * (cohort.rows + 1) + pd.factorize(column.str.strip().str.casefold())[0]
        )[0]
    assert cohort.person is not None
    is_heard = np.isfinite(values).any(axis=1) & ~cohort.rejected
    is_placed = np.isfinite(day) & cohort.person.notna().to_numpy()
    if lost := int((is_heard & ~is_placed).sum()):
        findings.append(
            Finding(
                "rows-excluded", f"Left out, with no person or no time: {count(lost, 'recording')}."
            )
        )

    refuse_mixed(cohort, np.flatnonzero(is_placed))
    order = np.flatnonzero(is_heard & is_placed)
    order = order[np.argsort(day[order], kind="stable")]
    names = cohort.person.iloc[order]
    rows_of = {name: order[own] for name, own in names.groupby(names).indices.items()}
    spelling = {_id_key(name): name for name in cohort.person.dropna().unique()}
    known = set(spelling.values()) | rows_of.keys()
    visits = {
        name if name in known else spelling.get(_id_key(name), name): own
        for name, own in visits.items()
    }
    if sheet:
        findings += _unmatched(rows_of.keys(), visits.keys(), sheet)

    timelines = []
    for person in sorted(rows_of.keys() | visits.keys(), key=_natural):
        rows = rows_of.get(person, order[:0])
        own = pd.factorize(device[rows])[0]
        seen = visits.get(person) or Visits.exact([], [])
        timelines.append(Timeline(person, Voice(day[rows], values[rows], own), seen, is_dated))
    return Gathered(timelines, target, measures, findings)


def days_of(cohort: Cohort) -> tuple[np.ndarray, bool]:
    """Each row's time in days, and whether the table has dates."""
    source, time, column = cohort.origin.source, days(cohort), cohort.column(Role.TIME)
    if cohort.person is None:
        raise PhonaraError(f"{source} has no column of people. Name it with --person COLUMN.")
    if time is None or column is None or not np.isfinite(time).any():
        for doubt in (each for each in cohort.findings if each.code == "ambiguous-dates"):
            raise PhonaraError(f"{source}: {doubt.message}")
        raise PhonaraError(
            f"{source} has no dates or days. Name the column with --role COLUMN=time; a recording "
            "gets its date from its file's name, its metadata or the sheet given with --people."
        )
    if cohort.table[column].dtype.kind == "M":
        return time, True
    return time * next((n for unit, n in _DAYS_IN.items() if unit in plain_name(column)), 1), False


def device_columns(cohort: Cohort) -> pd.DataFrame:
    """What the table tells of the equipment. An empty cell is taken to be as the person's last."""
    names = [name for name in cohort.columns(Role.QUALITY) if _DEVICE.search(plain_name(name))]
    about = cohort.table[names].astype("str").iloc[np.argsort(days_of(cohort)[0], kind="stable")]
    if names:
        about = about.map(comparable, na_action="ignore").astype("str")
        about = about.groupby(cohort.person).ffill().groupby(cohort.person).bfill()
    return about.sort_index()


def medication_states(cohort: Cohort) -> pd.Series:
    """'on', 'off' or 'none' where a row says so, and else missing."""
    column = next((name for name in cohort.roles if _MEDICATION.search(plain_name(name))), None)
    words = cohort.table[column].astype("str") if column else pd.Series("", cohort.table.index)
    words = words.str.strip().str.casefold()
    return words.where(words.isin(["on", "off", "none"]))


def read_visits(
    cohort: Cohort, target: str, on_recordings: bool
) -> tuple[dict[str, Visits], list[Finding]]:
    """Each person's real visits, whether the scores stand alone or were spread over recordings.

    Where the rows are not recordings, an unchanged score is a visit like any other.
    """
    day, is_dated = days_of(cohort)
    if cohort.roles[target] in (Role.PERSON, Role.TIME) or not cohort.is_numeric(target):
        raise PhonaraError(
            f"{cohort.origin.source}: {quoted(target)} is not a score. Give --target a column of "
            "numbers."
        )
    if target in cohort.dated_by and (own := days(cohort, cohort.dated_by[target])) is not None:
        day, on_recordings = np.where(np.isnan(own), day, own), False
    score, states = usable_numbers(cohort, target), medication_states(cohort).fillna("unknown")
    labels = pd.DataFrame({"person": cohort.person, "day": day, "state": states, "score": score})
    findings = []
    if lost := int((labels.isna().any(axis=1) & np.isfinite(score)).sum()):
        findings.append(
            Finding(
                "rows-excluded", f"Left out, with no person or no time: {count(lost, 'score')}."
            )
        )
    labels = labels.dropna()
    if labels.empty:
        raise PhonaraError(
            f"{cohort.origin.source} has no row with a person, a time and a {quoted(target)}. "
            "`phonara inspect` shows how it was read."
        )

    if is_interpolated(cohort, target):
        tolerance = rounding_of(labels["score"].to_numpy())
        by_day = labels.groupby(["person", "day"], as_index=False)["score"].mean()
        found = {
            person: visits_at_bends(
                own["day"].to_numpy(), own["score"].to_numpy(), tolerance, not is_dated
            )
            for person, own in by_day.groupby("person")
        }
        message = (
            f"The {len(labels):,} values of {quoted(target)} lie on straight lines, and each holds "
            "something of the next visit's score. They were reduced to "
            f"{sum(map(len, found.values())):,} visits: each person's first, the bends, and the "
            "last label, which only approaches a visit."
        )
        return found, [*findings, Finding("interpolated-labels", message, "note")]

    labels["day"] = np.floor(labels["day"]) if is_dated else labels["day"]
    sittings = labels.groupby(["person", np.floor(labels["day"]).rename("date"), "state"])
    if differing := int((sittings["score"].nunique() > 1).sum()):
        message = (
            f"On {count(differing, 'day')} a person has differing scores, whose mean was taken."
        )
        findings.append(Finding("scores-differ", message))
    labels = sittings.agg({"day": "min", "score": "mean"}).reset_index()
    repeats = labels["score"].eq(labels.groupby("person")["score"].shift())
    later = len(labels) - labels["person"].nunique()
    if on_recordings and later >= 10 and repeats.sum() > _CARRIED_SHARE * later:
        labels = labels[~repeats]
        message = (
            f"{quoted(target)} mostly repeats from one day to the next, so each run of equal "
            "scores counts as one visit, on its first day. If recordings were given the score of a "
            "later visit, that day is too early: give the real ones with --visits."
        )
        findings.append(Finding("carried-labels", message))
    return {
        person: Visits.exact(own["day"], own["score"], own["state"])
        for person, own in labels.groupby("person")
    }, findings


def _id_key(name: str) -> str:
    """Spreadsheets drop the zeros of 007."""
    return label_key(name).lstrip("0") if name.isdigit() else label_key(name)


def _natural(name: str) -> list[tuple[int, str]]:
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", name)]


def _unmatched(recorded: Set[str], visited: Set[str], sheet: Cohort) -> list[Finding]:
    if recorded and visited and not recorded & visited:
        raise PhonaraError(
            f"Nobody in {sheet.origin.source} ({listing(sorted(visited), 3)}) has a recording "
            f"({listing(sorted(recorded), 3)}). Use the same ids in both."
        )
    lacking = {"visit": recorded - visited, "recording": visited - recorded}
    return [
        Finding(
            "unmatched-people", f"No {what} for {count_people(len(who))}: {listing(sorted(who))}."
        )
        for what, who in lacking.items()
        if who
    ]
