"""A participant sheet: who made each recording, and what the user has decided about it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from phonara.cohort.build import build_cohort
from phonara.cohort.cohort import Cohort
from phonara.cohort.matching import people_by_name, rows_by_file
from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import Role, person_rank
from phonara.cohort.tables.layout import Table
from phonara.errors import Finding, PhonaraError
from phonara.prose import count, count_people, listing, quoted
from phonara.voice.glossary import plain_name

_SETTINGS = {
    "span_start_s": "spanstart(s|sec)?|start(s|sec)",
    "span_end_s": "spanend(s|sec)?|end(s|sec)",
    "pitch_floor_hz": "(pitch|f0)floor(hz)?",
    "pitch_ceiling_hz": "(pitch|f0)ceiling(hz)?",
}
_PITCH_LIMITS_HZ = (30, 2000)


@dataclass(frozen=True, eq=False)
class Joined:
    """Each frame has a row for each file, empty where the sheet has none."""

    columns: pd.DataFrame
    settings: pd.DataFrame
    recorded_at: pd.Series
    findings: tuple[Finding, ...]


def join_sheet(
    table: Table,
    options: ReadOptions,
    paths: Sequence[PurePath],
    names: Sequence[PurePath],
    reserved: Collection[str],
) -> Joined:
    """Join by the sheet's file column, else by id. `names` are the paths as the user knows them.

    A column whose name is `reserved` gets the prefix `sheet_`.
    """
    sheet = build_cohort(table, options)
    file_column = _file_column(sheet, paths)
    if file_column is None and sheet.person is None:
        raise PhonaraError(
            f"{table.source} has no column of ids or of file names. Name one with --person COLUMN "
            "or --role COLUMN=file."
        )
    rows = _match(sheet, file_column, paths, names)
    overriding = _setting_columns(sheet)
    settings = _settings(sheet, overriding)
    time = sheet.column(Role.TIME)
    is_dated = time is not None and sheet.table[time].dtype.kind == "M"
    recorded_at = sheet.table[time].astype("str") if is_dated else pd.Series(dtype="str")
    used = {file_column, *overriding.values(), "recorded_at" if is_dated else None}
    passing = _passing_columns(sheet, table, used, reserved)

    def by_file(frame: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
        return frame.reindex(rows).reset_index(drop=True)

    findings = (*sheet.findings, *_unmatched(sheet, file_column, rows, names))
    return Joined(by_file(passing), by_file(settings), by_file(recorded_at), findings)


def _file_column(sheet: Cohort, paths: Sequence[PurePath]) -> str | None:
    """The column named as one, or else any other text that names the files."""
    if column := sheet.column(Role.FILE):
        return column
    for name in sheet.columns(Role.OTHER):
        cells = sheet.table[name].dropna()
        if cells.dtype == "str" and 2 * len(rows_by_file(paths, cells.to_dict())) > min(
            len(cells), len(paths)
        ):
            return name
    return None


def _match(
    sheet: Cohort, file_column: str | None, paths: Sequence[PurePath], names: Sequence[PurePath]
) -> list[int]:
    """Each file's row, or -1."""
    distinct = sheet.table.drop_duplicates()
    named = distinct[file_column].dropna() if file_column else pd.Series(dtype="str")
    rows = rows_by_file(paths, named.to_dict())
    if sheet.person is not None:
        unnamed = sheet.person[distinct.index.difference(named.index)].dropna()
        rows_of = unnamed.groupby(unnamed).groups
        for index, person in people_by_name(names, list(sheet.person.dropna().unique())).items():
            if index not in rows and person in rows_of:
                rows[index] = list(rows_of[person])
    for index, its_rows in rows.items():
        if len(its_rows) > 1:
            raise PhonaraError(
                f"{sheet.origin.source}: {listing(map(sheet.origin.line, its_rows))} differ, and "
                f"each could describe {names[index]}. Give each recording one row, and its name in "
                "a column called file."
            )
    return [rows[index][0] if index in rows else -1 for index in range(len(paths))]


def _setting_columns(sheet: Cohort) -> dict[str, str]:
    return {
        setting: name
        for setting, pattern in _SETTINGS.items()
        for name in sheet.roles
        if re.fullmatch(pattern, plain_name(name))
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
        low, high = _PITCH_LIMITS_HZ if setting.startswith("pitch") else (0, np.inf)
        wrong = sheet.table[column].notna() & ~settings[setting].between(low, high)
        wanted = f"hertz, from {low} to {high}" if low else "seconds from the start"
        refuse(
            [*sheet.unread.get(column, ()), *wrong.index[wrong]], setting, f"a number of {wanted}"
        )
    for first, second in (list(_SETTINGS)[:2], list(_SETTINGS)[2:]):
        refuse(
            settings.index[settings[second] <= settings[first].fillna(0)],
            second,
            f"more than {first}",
        )
    return settings


def _passing_columns(
    sheet: Cohort, table: Table, used: set[str | None], reserved: Collection[str]
) -> pd.DataFrame:
    """The cells as typed, but for numbers and dates, which are put in their plain spelling."""
    passing, taken = {}, {plain_name(name) for name in reserved}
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
        passing[f"sheet_{name}" if clashes else name] = values.astype("str").mask(
            is_unread, written
        )
    return pd.DataFrame(passing, index=sheet.table.index)


def _unmatched(
    sheet: Cohort, file_column: str | None, rows: Sequence[int], names: Sequence[PurePath]
) -> list[Finding]:
    findings = []
    if files := [str(name) for name, row in zip(names, rows, strict=True) if row < 0]:
        every = listing(files, len(files))
        message = f"{count(len(files), 'file')} that the sheet does not clearly name: {every}."
        findings.append(Finding("unmatched-files", message))
    unused = ~sheet.table.index.isin(rows) & ~sheet.table.duplicated()
    if sheet.person is not None:
        recorded = sheet.person[[row for row in rows if row >= 0]]
        if people := list(sheet.person[~sheet.person.isin(recorded)].dropna().unique()):
            message = (
                f"{count_people(len(people))} with no recording: {listing(people, len(people))}."
            )
            findings.append(Finding("unmatched-people", message))
    if file_column and (absent := list(sheet.table.loc[unused, file_column].dropna())):
        message = (
            f"{count(len(absent), 'name')} in {quoted(file_column)} that fit no file, or several: "
            f"{listing(absent, len(absent))}."
        )
        findings.append(Finding("unmatched-rows", message))
    return findings
