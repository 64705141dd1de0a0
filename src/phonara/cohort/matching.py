"""Which row of a participant sheet each file belongs to, and what is left over."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import PurePath

import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import label_key
from phonara.cohort.names.files import FileNames, WrittenId
from phonara.cohort.names.ids import ids_in_names
from phonara.cohort.names.recorded import NamedTimes, times_in_names
from phonara.cohort.names.roster import Roster
from phonara.cohort.names.rows import rows_by_file
from phonara.cohort.roles import Role
from phonara.cohort.sessions import find_sessions
from phonara.cohort.vocabulary import CASE_WORDS, CONTROL_WORDS
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import count, count_people, listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.tables.dates import DateOrder

_EXAMPLES = 3
_GROUP = re.compile(
    rf"(?<![^\W\d_])(?:(?P<case>{CASE_WORDS})|(?P<control>{CONTROL_WORDS}))(?![^\W\d_])"
)


@dataclass(frozen=True, eq=False)
class Match:
    """Each series has an entry for each file."""

    rows: pd.Series
    """-1 for a file that is nobody's."""
    is_own_row: pd.Series
    """Whether the row is of this file or its day, and not of its person in general."""
    is_other_day: pd.Series
    """Whether the row is one of the person's visits, and the file is of none of them."""
    file_column: str | None
    named: NamedTimes
    findings: tuple[Finding, ...]
    parts: Mapping[int, int]
    """How many rows there are of each file that has several, each with a span of its own."""


@dataclass(frozen=True, eq=False)
class Known:
    """What earlier sheets said of each file."""

    person: pd.Series
    time: pd.Series
    words: pd.Series


def match_files(
    sheet: Cohort,
    days: pd.Series,
    paths: Sequence[PurePath],
    names: FileNames,
    order: DateOrder | None,
    spans: pd.DataFrame,
    part: int = 0,
    known: Known | None = None,
) -> Match:
    """By the sheet's file column; else by the id in the name, and then by its session.

    Where rows give one file several `spans`, `part` chooses among them in order of time.
    """
    source, column = sheet.origin.source, _file_column(sheet, paths)
    if column is None and sheet.person is None:
        raise PhonaraError(
            f"{source} has no column of ids or of file names. Name one with "
            f"{option('person', 'COLUMN')} or {option('roles', {'COLUMN': 'file'})}."
        )
    distinct = sheet.table.drop_duplicates()
    listed = distinct[column].dropna() if column else pd.Series(dtype="str")
    rows = rows_by_file(paths, listed.to_dict())
    by_file, parts = set(rows), _parts(sheet, rows, spans, names)
    rows |= {index: [own[min(part, len(own) - 1)]] for index, own in parts.items()}

    person = sheet.ids.dropna()
    unlisted = person[person.index.isin(distinct.index.difference(listed.index))]
    needs_ids = len(unlisted) and len(rows) < len(paths)
    roster, ids = Roster(person.unique()), {}
    owned = known.person.dropna() if known else pd.Series(dtype="str")
    if needs_ids:
        ids = _known_ids(owned, names, roster) if len(owned) else ids_in_names(names, roster)
    named = times_in_names(names, ids, order)
    rows_of = unlisted.groupby(unlisted).groups
    ids = {
        index: each for index, each in ids.items() if index not in rows and each.person in rows_of
    }
    sessions = {}
    if ids:
        _check_ids_are_filled_in(sheet, listed.index)
        own = {index: list(rows_of[each.person]) for index, each in ids.items()}
        texts = {index: "/".join(names.around(index, each.span)) for index, each in ids.items()}
        _check_groups_agree(sheet, own, texts, names)
        times = known.time.fillna(named.times) if known else named.times
        if known:
            texts = {index: text + known.words[index] for index, text in texts.items()}
        sessions = find_sessions(sheet, days, own, texts, times.str[:10])
    rows |= {index: each.rows for index, each in sessions.items()}
    by_day = {index for index, each in sessions.items() if each.is_own}
    other_day = {index for index, each in sessions.items() if each.is_other}

    _check_one_row_each(sheet, rows, names, named)
    if not rows:
        raise PhonaraError(_nothing_matches(sheet, column, names))
    files = pd.RangeIndex(len(paths))
    chosen = pd.Series([rows[index][0] if index in rows else -1 for index in files])
    ways = [f"the column {quoted(column)}"] if by_file else []
    if len(rows) > len(by_file) and len(owned):
        ways.append("the ids in the other sheet")
    elif len(rows) > len(by_file):
        ways.append(option("file_pattern") if "id" in names.fields else "the ids in their names")
    owners = chosen[chosen >= 0].map(person)
    findings = [
        *matching_findings(owners, names, ways),
        *_unmatched_findings(sheet, column, pd.Series([*chosen, *chain(*parts.values())])),
    ]
    if other_day:
        message = (
            f"The sheet has no row for the day or visit of {count(len(other_day), 'file')}, so "
            "they get no ratings, and nothing that changes within a person: "
            f"{listing(names.shown[index] for index in sorted(other_day))}."
        )
        findings.append(Finding("unmatched-days", message))
    is_own, is_other = (pd.Series(files.isin(each)) for each in (by_file | by_day, other_day))
    counts = {index: len(own) for index, own in parts.items()}
    return Match(chosen, is_own, is_other, column, named, tuple(findings), counts)


def _parts(
    sheet: Cohort, rows: Mapping[int, list[int]], spans: pd.DataFrame, names: FileNames
) -> dict[int, list[int]]:
    """The rows, in order of time, of each file that is listed once for each task in it."""
    parts = {}
    for index, own in rows.items():
        if len(own) > 1 and spans.loc[own].notna().all(axis=None):
            parts[index] = sorted(own, key=lambda row: spans.iloc[:, 0][row])
            for pair in pairwise(parts[index]):
                if spans.iloc[:, 0][pair[1]] < spans.iloc[:, 1][pair[0]]:
                    raise PhonaraError(
                        f"{sheet.origin.source}: {listing(map(sheet.origin.line, pair))} give "
                        f"spans of {names.shown[index]} that overlap. Give each task its own time."
                    )
    return parts


def _known_ids(owners: pd.Series, names: FileNames, roster: Roster) -> dict[int, WrittenId]:
    ids = {}
    for index, owner in owners.map(label_key).items():
        bare = owner.removeprefix("sub-")
        if who := roster.find(owner) or roster.find(bare) or roster.find(f"sub-{bare}"):
            start = names.keys[index].find(owner)
            span = (start, start + len(owner)) if start >= 0 else (names.shared, names.shared)
            ids[index] = WrittenId(who, span)
    return ids


def _file_column(sheet: Cohort, paths: Sequence[PurePath]) -> str | None:
    """The column named as one, or else any other text that names the files."""
    if column := sheet.column(Role.FILE):
        return column
    for name in sheet.columns(Role.OTHER):
        cells = sheet.table[name].dropna()
        half = min(len(cells), len(paths)) / 2
        if cells.dtype == "str" and len(rows_by_file(paths, cells.to_dict())) > half:
            return name
    return None


def _check_ids_are_filled_in(sheet: Cohort, listed: pd.Index) -> None:
    """Else a person's first row would pass for their only one."""
    about = sheet.table[[*sheet.columns(Role.OUTCOME), *sheet.columns(Role.TIME)]]
    is_nameless = sheet.ids.isna() & about.notna().any(axis=1) & ~about.index.isin(listed)
    if lines := [sheet.origin.line(row) for row in about.index[is_nameless]]:
        raise PhonaraError(
            f"{sheet.origin.source} has a date or an outcome but no id in {listing(lines)}. If "
            "each id is written once, or in merged cells, write it in every row. Otherwise remove "
            "those rows."
        )


def _check_groups_agree(
    sheet: Cohort, rows_of: dict[int, list[int]], texts: dict[int, str], names: FileNames
) -> None:
    """HC05 is not the patient 5, where patients and controls are numbered apart."""
    named = {index: group for index, text in texts.items() if (group := _group_in(text))}
    if len(set(named.values())) < 2:
        return
    for column in sheet.columns(Role.OUTCOME):
        cells = sheet.table[column].dropna().astype("str").to_dict()
        for index, group in named.items():
            cell = cells.get(row := rows_of[index][0], "")
            if _group_in(cell.casefold()) not in (None, group):
                raise PhonaraError(
                    f"{sheet.origin.source}, {sheet.origin.place(row, column)}: the id of "
                    f"{names.shown[index]} is there, but with the group {quoted(cell)}. Give the "
                    "sheet the whole ids, or a column called file; or correct the name or the cell."
                )


def _group_in(text: str) -> str | None:
    groups = {each.lastgroup for each in _GROUP.finditer(text)}
    return groups.pop() if len(groups) == 1 else None


def _check_one_row_each(
    sheet: Cohort, rows: dict[int, list[int]], names: FileNames, named: NamedTimes
) -> None:
    for index, its_rows in rows.items():
        if len(its_rows) > 1:
            remedy = (
                f"Its name reads as two days: give {option('dates', 'dmy')} or mdy."
                if index in named.unclear
                else "Give each recording one row, and its name in a column called file; or put "
                "what tells the rows apart, such as the date, visit2 or off, in the files' names. "
                "For several tasks in one recording, give each row span_start_s and span_end_s."
            )
            raise PhonaraError(
                f"{sheet.origin.source}: {listing(map(sheet.origin.line, its_rows))} differ, and "
                f"each could describe {names.shown[index]}. {remedy}"
            )


def _nothing_matches(sheet: Cohort, column: str | None, names: FileNames) -> str:
    cells = sheet.table[column] if column else sheet.ids
    remedy = (
        f"Check the column {quoted(column)}."
        if column
        else f"Name the column of ids with {option('person', 'COLUMN')}, or say where the id "
        f"stands in the names, as in {option('file_pattern', 'rec_{id}_*')}."
    )
    return (
        f"{sheet.origin.source} fits none of the files: it has "
        f"{quoted_list(cells.dropna().unique(), _EXAMPLES)}, and they are called "
        f"{listing(names.shown, _EXAMPLES)}. {remedy}"
    )


def matching_findings(owners: pd.Series, names: FileNames, ways: Sequence[str]) -> list[Finding]:
    """How files were matched, and which were not. `owners` has an entry for each that was."""
    message = f"{len(owners):,} of {count(len(names.shown), 'file')} matched by {listing(ways)}"
    if len(who := owners.dropna().drop_duplicates()):
        spread = who.iloc[sorted({0, len(who) // 2, len(who) - 1})]
        examples = listing(f"{names.shown[index]} is {each}'s" for index, each in spread.items())
        message += f", to {count_people(len(who))}: {examples}"
    return [Finding("matched", f"{message}.", "note"), *unmatched_files(owners, names)]


def unmatched_files(owners: pd.Series, names: FileNames) -> list[Finding]:
    files = [name for index, name in enumerate(names.shown) if index not in owners.index]
    message = f"{count(len(files), 'file')} matched to nobody: {listing(files, len(files))}."
    return [Finding("unmatched-files", message)] if files else []


def _unmatched_findings(sheet: Cohort, column: str | None, rows: pd.Series) -> list[Finding]:
    findings = []
    ids = sheet.ids
    if people := list(ids[~ids.isin(ids[rows[rows >= 0]])].dropna().unique()):
        message = f"{count_people(len(people))} with no recording: {listing(people, len(people))}."
        findings.append(Finding("unmatched-people", message))
    unused = ~sheet.table.index.isin(rows) & ~sheet.table.duplicated()
    if column and (absent := list(sheet.table.loc[unused, column].dropna())):
        message = (
            f"{count(len(absent), 'name')} in {quoted(column)} that fit no file, or several: "
            f"{listing(absent, len(absent))}."
        )
        findings.append(Finding("unmatched-rows", message))
    return findings
