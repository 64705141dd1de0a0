"""A participant sheet: who made each recording, and what the user has decided about it."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.lookup import match_columns
from phonara.cohort.matching import Known, match_files, matching_findings
from phonara.cohort.names.bids import subjects
from phonara.cohort.names.files import FileNames, WrittenId
from phonara.cohort.names.recorded import NamedTimes, times_in_names
from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import ROLES_COLUMN, Role, lacks_unit, person_rank, role_from_name
from phonara.cohort.sessions import is_visit_level
from phonara.cohort.stated import stated_roles
from phonara.cohort.unknown_columns import suspect_measures
from phonara.cohort.vocabulary import names_site
from phonara.core.errors import Finding, PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing
from phonara.core.spelling import option
from phonara.tables.dates import DateOrder
from phonara.tables.layout import Table
from phonara.tasks import all_tasks
from phonara.tasks.indices import AVQI_REASON, TASKS_OF_INDEX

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
class TypedColumns:
    """The sheet's columns for each file, as in a `Cohort`."""

    values: pd.DataFrame
    roles: Mapping[str, Role]
    left_out: Mapping[str, str] = field(default_factory=dict)
    unread: Mapping[str, Mapping[int, str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Joined:
    """Each frame and series has a row for each file, empty where the sheet has none."""

    columns: pd.DataFrame
    """As text, for the CSV."""
    typed: TypedColumns
    settings: Sequence[Mapping[str, Any]]
    """The cells that are filled, by the names of `tasks.task.Options`."""
    person: pd.Series
    named: NamedTimes
    time_of_file: pd.Series
    time_of_person: pd.Series
    findings: tuple[Finding, ...]
    parts: Mapping[int, int] = field(default_factory=dict)
    """As in `Match`."""

    @property
    def tasks(self) -> pd.DataFrame:
        """The cells of the sheet's `task`, `item` and `site`."""
        found = match_columns(["sheet_task", "sheet_item"], self.columns)
        cells = {name.removeprefix("sheet_"): self.columns[own] for name, own in found.items()}
        if site := next(filter(names_site, self.columns), None):
            cells["site"] = self.columns[site]
        return pd.DataFrame(cells, self.columns.index, ["task", "item", "site"], dtype="str")


def of_rows(parts: Sequence[Joined], rows: Sequence[tuple[int, int]]) -> Joined:
    """For a table in which a file may have several rows. Each is a part's number and a file's."""
    first = parts[0]

    def picked(get: Callable[[Joined], Any]) -> Any:
        stack = pd.concat(map(get, parts), ignore_index=True)
        return stack.iloc[[n * len(first.person) + k for n, k in rows]].reset_index(drop=True)

    unread: dict[str, dict[int, str]] = {}
    for row, (n, k) in enumerate(rows):
        for name, cells in parts[n].typed.unread.items():
            if k in cells:
                unread.setdefault(name, {})[row] = cells[k]
    return replace(
        first,
        columns=picked(lambda each: each.columns),
        typed=replace(first.typed, values=picked(lambda each: each.typed.values), unread=unread),
        settings=[parts[n].settings[k] for n, k in rows],
        person=picked(lambda each: each.person),
    )


def join_sheet(
    sheet: Cohort,
    table: Table,
    options: ReadOptions,
    paths: Sequence[PurePath],
    names: FileNames,
    part: int = 0,
    known: Known | None = None,
) -> Joined:
    overriding = _setting_columns(sheet)
    settings = _settings(sheet, overriding)
    stated = stated_roles(table, options)
    times = _recording_times(sheet, stated)
    spans = settings[list(_PAIRS[0])]
    match = match_files(sheet, times.str[:10], paths, names, options.dates, spans, part, known)
    used = {match.file_column, *overriding.values()}
    if times.name == "recorded_at" and match.is_own_row.all():
        used.add("recorded_at")
    titles = _titles(sheet, table, used)
    person = sheet.ids

    def by_file(frame: pd.DataFrame) -> pd.DataFrame:
        joined = frame.reindex(match.rows).reset_index(drop=True)
        if match.is_other_day.any():
            varies = frame.groupby(person).nunique(dropna=False).gt(1).any()
            changing = [name for name in frame if varies.get(name) or is_visit_level(name)]
            joined.loc[match.is_other_day, changing] = np.nan
        return joined

    about = by_file(pd.DataFrame({"person": person, "time": times}))
    columns = by_file(_as_text(sheet, table, titles, stated))
    return Joined(
        columns,
        _typed(sheet, titles, stated, columns, by_file),
        list(map(_filled_settings, by_file(settings).to_dict("records"))),
        about["person"],
        match.named,
        about["time"].where(match.is_own_row),
        about["time"].mask(match.is_own_row),
        (*sheet.findings, *match.findings),
        match.parts,
    )


def without_sheet(names: FileNames, order: DateOrder | None) -> Joined:
    """What the names alone say: the day and, given a pattern or BIDS names, the person."""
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
            raise PhonaraError(
                f"{option('file_pattern')} fits none of {listing(names.shown, 3)}. Check it."
            )
        columns["person"] = pd.Series(
            {index: each.person for index, each in ids.items()}, dtype="str"
        )
        findings = matching_findings(columns["person"].dropna(), names, [option("file_pattern")])
    elif ids := subjects(names):
        columns["person"] = pd.Series({at: each.person for at, each in ids.items()}, dtype="str")
        findings = matching_findings(columns["person"].dropna(), names, ["their sub- parts"])
    named = times_in_names(names, ids, order)
    typed = TypedColumns(columns, dict.fromkeys(columns, Role.PERSON))
    person = columns.get("person", nothing)
    return Joined(
        columns, typed, [{}] * len(files), person, named, nothing, nothing, tuple(findings)
    )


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
        is_reversed = settings[second] <= settings[first].fillna(0)
        refuse(settings.index[is_reversed], second, f"more than {first}")
    return settings


def _filled_settings(row: Mapping[str, float]) -> dict[str, float]:
    filled = {name: cell for name, cell in row.items() if pd.notna(cell)}
    return {name: int(cell) if name == "channel" else cell for name, cell in filled.items()}


def _allowed(setting: str, values: pd.Series) -> tuple[pd.Series, str]:
    if setting == "channel":
        return (values >= 1) & (values % 1 == 0), "a channel's number, from 1"
    if setting.startswith("pitch"):
        low, high = _PITCH_LIMITS_HZ
        return values.between(low, high), f"a number of hertz, from {low} to {high}"
    return values >= 0, "a number of seconds from the start"


def _titles(sheet: Cohort, table: Table, used: set[str | None]) -> dict[str, str | None]:
    """The sheet's columns by their names in the table. None stands for the person's id.

    A name that Phonara uses for a column of its own gets the prefix `sheet_`.
    """
    titles: dict[str, str | None] = {}
    reserved = ["file", "recorded_at", "task", "item", *TASKS_OF_INDEX, AVQI_REASON]
    reserved += [name for task in all_tasks() for name in task.columns]
    taken, column = set(map(plain_name, reserved)), sheet.column(Role.PERSON)
    if sheet.person is not None and column:
        # Under a name that says so, for whatever reads the table next.
        is_clear = person_rank(column) is not None and sheet.person.equals(sheet.table[column])
        titles[column if is_clear else "person"] = None
        used = used | {column} if is_clear else used
    for name in (name for name in table.columns if name in sheet.roles and name not in used):
        titles[f"sheet_{name}" if plain_name(name) in taken or name in titles else name] = name
    return titles


def _as_text(
    sheet: Cohort, table: Table, titles: Mapping[str, str | None], stated: Collection[str]
) -> pd.DataFrame:
    """The cells as typed, but for numbers and dates, which are put in their plain spelling."""
    columns, roles = {}, {}
    for title, name in titles.items():
        if name is None:
            columns[title] = sheet.person
            continue
        written, values = pd.Series(table.columns[name], dtype="str"), sheet.table[name]
        if values.dtype.kind == "f":
            is_plain = pd.to_numeric(written, errors="coerce") == values
            values = written.where(is_plain, values.map("{:.15g}".format, na_action="ignore"))
        is_unread = values.index.isin(sheet.unread.get(name, ()))
        columns[title] = values.astype("str").mask(is_unread, written)
        if name in stated and sheet.roles[name] not in (Role.PERSON, Role.TIME):
            roles[title] = sheet.roles[name]
    if roles:
        columns[ROLES_COLUMN] = json.dumps(roles, ensure_ascii=False)
    return pd.DataFrame(columns, index=sheet.table.index)


def _typed(
    sheet: Cohort,
    titles: Mapping[str, str | None],
    stated: Collection[str],
    text: pd.DataFrame,
    by_file: Callable[[pd.DataFrame], pd.DataFrame],
) -> TypedColumns:
    """A column keeps its role, unless that would pass it off as something that was measured."""
    columns = {title: sheet.table[name] if name else sheet.person for title, name in titles.items()}
    values = by_file(pd.DataFrame(columns, index=sheet.table.index))
    roles, unread, numbers = {}, {}, []
    for title, name in titles.items():
        if name is None:
            roles[title] = Role.PERSON
            continue
        is_ambiguous = title != name or lacks_unit(name)
        if sheet.roles[name] != Role.PERSON and (name in stated or not is_ambiguous):
            roles[title] = sheet.roles[name]
        if name not in stated and (name in sheet.measures or name in sheet.left_out):
            numbers.append(title)
        if cells := text[title][values[title].isna()].dropna().to_dict():
            unread[title] = cells
    left_out = suspect_measures(values, numbers, (), None, from_phonara=True)
    return TypedColumns(values, roles | dict.fromkeys(left_out, Role.OTHER), left_out, unread)
