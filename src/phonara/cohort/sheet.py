"""A participant sheet: who made each recording, and what the user has decided about it."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from phonara.cohort.build import cohort_and_cells
from phonara.cohort.cohort import Cohort
from phonara.cohort.matching import match_files, matching_findings
from phonara.cohort.names.files import FileNames, WrittenId
from phonara.cohort.names.recorded import NamedTimes, times_in_names
from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import ROLES_COLUMN, Role, person_rank, role_from_name
from phonara.cohort.sessions import is_of_a_session
from phonara.cohort.stated import stated_roles
from phonara.core.errors import Finding, PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing
from phonara.tables.dates import DateOrder
from phonara.tables.layout import Table

_SETTINGS = {
    "span_start_s": "spanstart(s|sec)?|start(s|sec)",
    "span_end_s": "spanend(s|sec)?|end(s|sec)",
    "pitch_floor_hz": "(pitch|f0)floor(hz)?",
    "pitch_ceiling_hz": "(pitch|f0)ceiling(hz)?",
    "channel": "(audio)?channel",
}
_PAIRS = (("span_start_s", "span_end_s"), ("pitch_floor_hz", "pitch_ceiling_hz"))
_PITCH_LIMITS_HZ = (30, 2000)


@dataclass(frozen=True, eq=False)
class Joined:
    """Each frame and series has a row for each file, empty where the sheet has none."""

    columns: pd.DataFrame
    settings: pd.DataFrame
    person: pd.Series
    named: NamedTimes
    time_of_file: pd.Series
    time_of_person: pd.Series
    findings: tuple[Finding, ...]


def join_sheet(
    table: Table,
    options: ReadOptions,
    paths: Sequence[PurePath],
    names: FileNames,
    reserved: Collection[str],
) -> Joined:
    """A column whose name is `reserved` gets the prefix `sheet_`."""
    sheet, table = cohort_and_cells(table, options)
    overriding = _setting_columns(sheet)
    settings = _settings(sheet, overriding)
    stated = stated_roles(table, options)
    times = _recording_times(sheet, stated)
    match = match_files(sheet, times.str[:10], paths, names, options.dates)
    used = {match.file_column, *overriding.values()}
    if times.name == "recorded_at" and match.is_own_row.all():
        used.add("recorded_at")
    passing = _passing_columns(sheet, table, used, reserved, stated)
    person = (
        pd.Series(index=sheet.table.index, dtype="str") if sheet.person is None else sheet.person
    )

    def by_file(frame: pd.DataFrame) -> pd.DataFrame:
        joined = frame.reindex(match.rows).reset_index(drop=True)
        if match.is_other_day.any():
            varies = frame.groupby(person).nunique(dropna=False).gt(1).any()
            changing = [name for name in frame if varies.get(name) or is_of_a_session(name)]
            joined.loc[match.is_other_day, changing] = np.nan
        return joined

    about = by_file(pd.DataFrame({"person": person, "time": times}))
    return Joined(
        by_file(passing),
        by_file(settings),
        about["person"],
        match.named,
        about["time"].where(match.is_own_row),
        about["time"].mask(match.is_own_row),
        (*sheet.findings, *match.findings),
    )


def without_sheet(names: FileNames, order: DateOrder | None) -> Joined:
    """What the names alone say: the day and, given a pattern, the person."""
    files = pd.RangeIndex(len(names.keys))
    nothing, columns, findings = pd.Series(index=files, dtype="str"), pd.DataFrame(index=files), []
    ids = {}
    if "id" in names.fields:
        written = names.by_pattern("id")
        ids = {
            index: WrittenId(names.as_written(index, at["id"]), at.span("id"))
            for index, at in written.items()
        }
        if not ids:
            raise PhonaraError(f"--file-pattern fits none of {listing(names.shown, 3)}. Check it.")
        columns["person"] = pd.Series(
            {index: each.person for index, each in ids.items()}, dtype="str"
        )
        findings = matching_findings(columns["person"].dropna(), names, ["--file-pattern"])
    named = times_in_names(names, ids, order)
    settings = pd.DataFrame(np.nan, files, list(_SETTINGS))
    person = columns.get("person", nothing)
    return Joined(columns, settings, person, named, nothing, nothing, tuple(findings))


def _recording_times(sheet: Cohort, stated: Collection[str]) -> pd.Series:
    """Not any date: last_visit or enrolled says nothing of when a recording was made."""
    column = sheet.column(Role.TIME)
    is_named = column and (column in stated or role_from_name(column) == Role.TIME)
    if is_named and sheet.table[column].dtype.kind == "M":
        return sheet.table[column].astype("str")
    return pd.Series(index=sheet.table.index, dtype="str")


def _setting_columns(sheet: Cohort) -> dict[str, str]:
    return {
        setting: name
        for setting, pattern in _SETTINGS.items()
        for name in sheet.roles
        if re.fullmatch(pattern, plain_name(name))
        and (setting != "channel" or sheet.is_numeric(name))  # else it is "phone" or "app"
    }


def _settings(sheet: Cohort, columns: Mapping[str, str]) -> pd.DataFrame:
    def refuse(rows: Iterable[int], setting: str, wanted: str) -> None:
        for row in rows:
            place = sheet.origin.place(row, columns[setting])
            raise PhonaraError(
                f"{sheet.origin.source}, {place}: give {wanted}, or leave the cell empty."
            )

    settings = pd.DataFrame(np.nan, index=sheet.table.index, columns=list(_SETTINGS))
    for setting, column in columns.items():
        settings[setting] = pd.to_numeric(sheet.table[column].astype("str"), errors="coerce")
        is_valid, wanted = _allowed(setting, settings[setting])
        wrong = sheet.table[column].notna() & ~is_valid
        refuse([*sheet.unread.get(column, ()), *wrong.index[wrong]], setting, wanted)
    for first, second in _PAIRS:
        refuse(
            settings.index[settings[second] <= settings[first].fillna(0)],
            second,
            f"more than {first}",
        )
    return settings


def _allowed(setting: str, values: pd.Series) -> tuple[pd.Series, str]:
    if setting == "channel":
        return (values >= 1) & (values % 1 == 0), "a channel's number, from 1"
    if setting.startswith("pitch"):
        low, high = _PITCH_LIMITS_HZ
        return values.between(low, high), f"a number of hertz, from {low} to {high}"
    return values >= 0, "a number of seconds from the start"


def _passing_columns(
    sheet: Cohort,
    table: Table,
    used: set[str | None],
    reserved: Collection[str],
    stated: Collection[str],
) -> pd.DataFrame:
    """The cells as typed, but for numbers and dates, which are put in their plain spelling."""
    passing, roles, taken = {}, {}, {plain_name(name) for name in reserved}
    column = sheet.column(Role.PERSON)
    if sheet.person is not None and column:
        # Under a name that says so, for whatever reads the table next.
        is_clear = person_rank(column) is not None and sheet.person.equals(sheet.table[column])
        passing[column if is_clear else "person"] = sheet.person
        used = used | {column} if is_clear else used
    for name in (name for name in table.columns if name in sheet.roles and name not in used):
        written, values = pd.Series(table.columns[name], dtype="str"), sheet.table[name]
        if values.dtype.kind == "f":
            is_plain = pd.to_numeric(written, errors="coerce") == values
            values = written.where(is_plain, values.map("{:.15g}".format, na_action="ignore"))
        is_unread = values.index.isin(sheet.unread.get(name, ()))
        clashes = plain_name(name) in taken or name in passing
        title = f"sheet_{name}" if clashes else name
        passing[title] = values.astype("str").mask(is_unread, written)
        if name in stated and sheet.roles[name] not in (Role.PERSON, Role.TIME):
            roles[title] = sheet.roles[name]
    if roles:
        passing[ROLES_COLUMN] = json.dumps(roles, ensure_ascii=False)
    return pd.DataFrame(passing, index=sheet.table.index)
