"""A cohort, and perhaps a sheet of visits, to a timeline for each person."""

import re
from collections.abc import Iterable, Set
from dataclasses import replace

import numpy as np
import pandas as pd

from phonara.cohort.checks import check_table, refuse_mixed
from phonara.cohort.cohort import Cohort, simulated_rows
from phonara.cohort.columns import label_key
from phonara.cohort.plausibility import usable_numbers
from phonara.cohort.roles import Role
from phonara.cohort.target_leakage import outcome_copies
from phonara.cohort.unknown_columns import left_out_findings
from phonara.cohort.visits import days, is_interpolated
from phonara.core.errors import Finding, PhonaraError
from phonara.core.measure import Measure, plain_name
from phonara.core.prose import count, count_people, listing, quoted
from phonara.core.spelling import command, option
from phonara.tasks import comparable, split_column
from phonara.tracking.interpolation import rounding_tolerance, visits_at_knots
from phonara.tracking.timeline import NO_VISITS, Timeline, Visits, VoiceSeries

_DAYS_IN = {"week": 7, "month": 365.25 / 12}
_DEVICE = re.compile("device|microphone|^mic$|^recipe$|^codec$|^sampl(e|ing)rate")
_MEDICATION = re.compile("^med(s|ication|state|icationstate)?$|^onoff$|^state$")
_CARRIED_SHARE = 0.7


def build_timelines(
    cohort: Cohort, target: str, sheet: Cohort | None = None
) -> tuple[list[Timeline], list[Finding]]:
    """Check a user's tables, and join each person's visits to their recordings."""
    scored = sheet or cohort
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
    measures = [name for name in cohort.default_inputs if name not in (target, *copies)]
    values = pd.DataFrame(
        {name: usable_numbers(cohort, name) for name in measures}, cohort.table.index
    )
    assert cohort.person is not None
    is_placed = np.isfinite(day) & cohort.person.notna().to_numpy()
    findings += _excluded(values.notna().any(axis=1) & ~cohort.rejected & ~is_placed, "recording")
    refuse_mixed(cohort, np.flatnonzero(is_placed))

    known = set(cohort.person.dropna())
    spelling = {_id_key(name): name for name in cohort.person.dropna().unique()}
    visits = {
        name if name in known else spelling.get(_id_key(name), name): own
        for name, own in visits.items()
    }
    timelines = voice_timelines(cohort, values, known | visits.keys())
    recorded = {name for name, each in timelines.items() if len(each.voice)}
    if sheet:
        findings += _unmatched(recorded, visits.keys(), sheet)
    people = sorted(recorded | visits.keys(), key=natural_order)
    return [
        replace(timelines[each], visits=visits.get(each, NO_VISITS)) for each in people
    ], findings


def voice_timelines(
    cohort: Cohort, values: pd.DataFrame, people: Iterable[str]
) -> dict[str, Timeline]:
    """Each person's timeline without visits. `values` has the measures to follow, for each row.

    Nobody's timeline depends on another person's rows.
    """
    assert cohort.person is not None
    day, is_dated = days_of(cohort)
    measures = [replace(cohort.measure(name), name=name) for name in values]
    scaled, logs = values.to_numpy(float, copy=True), [each.log_scale for each in measures]
    scaled[:, logs] = np.log(np.where(scaled[:, logs] > 0, scaled[:, logs], np.nan))
    device = np.zeros(cohort.rows)
    for _, column in device_columns(cohort).items():
        codes = pd.factorize(column.str.strip().str.casefold())[0]
        device = pd.factorize(device * (cohort.rows + 1) + codes)[0]
    is_usable = np.isfinite(scaled).any(axis=1) & ~cohort.rejected & np.isfinite(day)
    has_units = simulated_rows(cohort.table) | (cohort.origin.dataset is not None)
    for name in {"recipe", *(f"{task}.recipe" for task in cohort.task_sets)} & cohort.roles.keys():
        has_units |= cohort.table[name].map(is_own_recipe).to_numpy(bool)
    unitless = [without_ambiguous_unit(each) for each in measures]

    timelines, rows_of = {}, cohort.person.groupby(cohort.person).indices
    for person in people:
        own = rows_of.get(person, np.empty(0, int))
        rows = own[is_usable[own]]
        rows = rows[np.argsort(day[rows], kind="stable")]
        voice = VoiceSeries(day[rows], scaled[rows], pd.factorize(device[rows])[0])
        shown = measures if has_units[rows].all() else unitless
        timelines[person] = Timeline(person, voice, NO_VISITS, is_dated, shown)
    return timelines


def is_own_recipe(recipe: object) -> bool:
    return str(recipe).startswith("phonara-")


def without_ambiguous_unit(measure: Measure) -> Measure:
    """Another program may give jitter as a fraction or in percent, so it is shown as it came."""
    return replace(measure, percent=False) if measure.percent else measure


def days_of(cohort: Cohort) -> tuple[np.ndarray, bool]:
    """Each row's time in days, and whether the table has dates."""
    source, time, column = cohort.origin.source, days(cohort), cohort.column(Role.TIME)
    if cohort.person is None:
        remedy = option("person", "COLUMN")
        raise PhonaraError(f"{source} has no column of people. Name it with {remedy}.")
    if time is None or column is None or (cohort.rows and not np.isfinite(time).any()):
        for finding in (each for each in cohort.findings if each.code == "ambiguous-dates"):
            raise PhonaraError(f"{source}: {finding.message}")
        raise PhonaraError(
            f"{source} has no dates or days. Name the column with "
            f"{option('roles', {'COLUMN': 'time'})}; a recording gets its date from its file's "
            f"name, its metadata or the sheet given with {option('people')}."
        )
    if cohort.table[column].dtype.kind == "M":
        return time, True
    return time * next((n for unit, n in _DAYS_IN.items() if unit in plain_name(column)), 1), False


def device_columns(cohort: Cohort) -> pd.DataFrame:
    """The columns that describe the equipment. An empty cell takes the person's last value."""
    bare = {
        name: p.name if (p := split_column(name)) else name for name in cohort.columns(Role.QUALITY)
    }
    names = [name for name, own in bare.items() if _DEVICE.search(plain_name(own))]
    about = cohort.table[names].astype("str").map(comparable, na_action="ignore").astype("str")
    if about.isna().any(axis=None):
        about = about.iloc[np.argsort(days_of(cohort)[0], kind="stable")]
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
            f"{cohort.origin.source}: {quoted(target)} is not a score. Give a column of numbers "
            f"for {option('target')}."
        )
    if target in cohort.dated_by and (own := days(cohort, cohort.dated_by[target])) is not None:
        day, on_recordings = np.where(np.isnan(own), day, own), False
    labels = _labels(cohort, day, usable_numbers(cohort, target))
    findings = _excluded(labels.isna().any(axis=1) & labels["score"].notna(), "score")
    labels = labels.dropna()
    if labels.empty:
        raise PhonaraError(
            f"{cohort.origin.source} has no row with a person, a time and a {quoted(target)}. "
            f"{command('inspect')} shows how it was read."
        )

    if is_interpolated(cohort, target):
        tolerance = rounding_tolerance(labels["score"].to_numpy())
        by_day = labels.groupby(["person", "day"], as_index=False)["score"].mean()
        found = {
            person: visits_at_knots(
                own["day"].to_numpy(), own["score"].to_numpy(), tolerance, not is_dated
            )
            for person, own in by_day.groupby("person")
        }
        message = (
            f"The {len(labels):,} values of {quoted(target)} are linearly interpolated, so each "
            "leaks the next visit's score. They were reduced to "
            f"{sum(map(len, found.values())):,} visits: each person's first, the knots, and the "
            "last label, which only approaches a visit."
        )
        return found, [*findings, Finding("interpolated-labels", message, "note")]

    labels["day"] = np.floor(labels["day"]) if is_dated else labels["day"]
    sessions = labels.groupby(["person", np.floor(labels["day"]).rename("date"), "state"])
    if differing := int((sessions["score"].nunique() > 1).sum()):
        message = (
            f"On {count(differing, 'day')} a person has differing scores, whose mean was taken."
        )
        findings.append(Finding("scores-differ", message))
    labels = sessions.agg({"day": "min", "score": "mean"}).reset_index()
    repeats = labels["score"].eq(labels.groupby("person")["score"].shift())
    later = len(labels) - labels["person"].nunique()
    if on_recordings and later >= 10 and repeats.sum() > _CARRIED_SHARE * later:
        labels = labels[~repeats]
        message = (
            f"{quoted(target)} mostly repeats from one day to the next, so each run of equal "
            "scores counts as one visit, on its first day. If recordings were given the score of a "
            f"later visit, that day is too early: give the real ones with {option('visits')}."
        )
        findings.append(Finding("carried-labels", message))
    return _split_by_person(labels, np.zeros(len(labels), bool)), findings


def visits_by_person(cohort: Cohort, target: str, is_approximate: np.ndarray) -> dict[str, Visits]:
    """As `read_visits`, where each row is known to be one visit."""
    labels = _labels(cohort, days_of(cohort)[0], cohort.table[target].to_numpy())
    return _split_by_person(labels, is_approximate)


def _labels(cohort: Cohort, day: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    states = medication_states(cohort).fillna("unknown")
    return pd.DataFrame({"person": cohort.person, "day": day, "state": states, "score": score})


def _split_by_person(visits: pd.DataFrame, is_approximate: np.ndarray) -> dict[str, Visits]:
    """A day's visits go by their state, so that the order of entry changes no forecast."""
    columns = [*(visits[name].to_numpy() for name in ("day", "score", "state")), is_approximate]
    order = np.lexsort((columns[2], np.floor(columns[0])))
    people = visits["person"].iloc[order]
    return {
        person: Visits(*(column[order[own]] for column in columns))
        for person, own in people.groupby(people).indices.items()
    }


def _excluded(rows: pd.Series, what: str) -> list[Finding]:
    message = f"Left out, with no person or no time: {count(int(rows.sum()), what)}."
    return [Finding("rows-excluded", message)] if rows.any() else []


def _id_key(name: str) -> str:
    """Spreadsheets drop the zeros of 007."""
    return label_key(name).lstrip("0") if name.isdigit() else label_key(name)


def natural_order(name: str) -> list[tuple[int, str]]:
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
