"""Several participant sheets as one: say, a sheet of files and a sheet of people."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TypeAlias

import pandas as pd

from phonara.cohort.build import cohort_and_cells
from phonara.cohort.columns import label_key
from phonara.cohort.lookup import match_columns
from phonara.cohort.matching import Known, unmatched_files
from phonara.cohort.names import bids
from phonara.cohort.names.files import FileNames
from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import ROLES_COLUMN, SINGLE_ROLES, Role
from phonara.cohort.sessions import session_words
from phonara.cohort.sheet import Joined, TypedColumns, join_sheet, without_sheet
from phonara.cohort.stated import check_named_columns
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.core.prose import quoted

Sheet: TypeAlias = PathLike | pd.DataFrame
Sheets: TypeAlias = Sheet | Sequence[Sheet] | None


def as_sheets(people: Sheets) -> list[Sheet]:
    if people is None:
        return []
    return (
        list(people) if isinstance(people, Sequence) and not isinstance(people, str) else [people]
    )


def join_sheets(
    sheets: Sequence[Sheet],
    options: ReadOptions,
    paths: Sequence[PurePath],
    names: FileNames,
    part: int = 0,
) -> Joined:
    """A sheet of files goes first, since it tells the others whose each file is.

    Of a file that is listed with several spans, the row of that `part` is joined.
    """
    if not sheets:
        return _with_sessions(without_sheet(names, options.dates), names)
    own = replace(options, where_present=len(sheets) > 1)
    read = [cohort_and_cells(each, own, "the sheet") for each in sheets]
    if len(sheets) > 1:
        check_named_columns(options, [sheet for sheet, _ in read])
    first, *others = sorted(read, key=lambda each: each[0].column(Role.FILE) is None)
    joined = join_sheet(*first, own, paths, names, part)
    for sheet, cells in others:
        known = Known(joined.person, joined.time_of_file, session_words(joined.typed.values))
        further = join_sheet(sheet, cells, own, paths, names, part, known)
        joined = _merged(joined, further, sheet.origin.source, names)
        if sheet.column(Role.FILE):  # each sheet of files may list only some of them
            owners = joined.person.dropna()
            left = unmatched_files(owners, names) if len(owners) else []
            kept = (each for each in joined.findings if each.code != "unmatched-files")
            joined = replace(joined, findings=(*kept, *left))
    return _with_sessions(joined, names)


def _with_sessions(joined: Joined, names: FileNames) -> Joined:
    """The `ses-` part of BIDS names tells visits apart where no date does."""
    if not (sessions := bids.sessions(names)):
        return joined
    title = "bids_session" if match_columns(["session"], joined.columns) else "session"
    return replace(joined, columns=joined.columns.assign(**{title: pd.Series(sessions)}))


def _merged(first: Joined, second: Joined, source: str, names: FileNames) -> Joined:
    """A column that both have is filled from either, and must agree where both fill it."""

    def either(name: str, ours: pd.Series, theirs: pd.Series) -> pd.Series:
        plain = [each.astype("str").map(label_key, na_action="ignore") for each in (ours, theirs)]
        differs = ours.notna() & theirs.notna() & (plain[0] != plain[1])
        for index in ours.index[differs]:
            raise PhonaraError(
                f"{source} gives {names.shown[index]} the {quoted(name)} {quoted(theirs[index])}, "
                f"and another sheet {quoted(ours[index])}. Correct one, or rename the column."
            )
        return ours.combine_first(theirs) if ours.notna().any() else theirs

    def combined(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
        both = {name: either(name, ours[name], theirs[name]) for name in theirs if name in ours}
        return ours.assign(**dict(theirs.items()) | both)

    by_role = {role: name for name, role in first.typed.roles.items() if role in SINGLE_ROLES}
    titles = {own: name for name, own in match_columns(first.columns, second.columns).items()}
    if Role.PERSON in by_role:
        people = (name for name, role in second.typed.roles.items() if role == Role.PERSON)
        titles |= dict.fromkeys(people, by_role[Role.PERSON])
    # One sheet may write 007 and the other 7.
    own_id = (
        {by_role[Role.PERSON]: first.person.fillna(second.person)} if Role.PERSON in by_role else {}
    )
    text, values = (
        each.rename(columns=titles).assign(**own_id)
        for each in (second.columns, second.typed.values)
    )
    ours, theirs = (
        each.drop(columns=ROLES_COLUMN, errors="ignore") for each in (first.columns, text)
    )
    columns, stated = combined(ours, theirs), _stated(text) | _stated(first.columns)
    if stated:
        columns[ROLES_COLUMN] = json.dumps(stated, ensure_ascii=False)
    roles = {
        titles.get(name, name): role
        for name, role in second.typed.roles.items()
        if role == Role.TIME or role not in by_role
    }
    typed = TypedColumns(
        combined(first.typed.values, values),
        {**first.typed.roles, **roles, **first.typed.roles},
        {**second.typed.left_out, **first.typed.left_out},
        {titles.get(name, name): cells for name, cells in second.typed.unread.items()}
        | dict(first.typed.unread),
    )
    settings = combined(
        *(pd.DataFrame(list(each.settings), dtype=object) for each in (first, second))
    )
    return Joined(
        columns,
        typed,
        [row.dropna().to_dict() for _, row in settings.iterrows()],
        first.person.fillna(second.person),
        first.named if first.person.notna().any() else second.named,
        first.time_of_file.fillna(second.time_of_file),
        first.time_of_person.fillna(second.time_of_person),
        tuple(dict.fromkeys((*first.findings, *second.findings))),
        {**second.parts, **first.parts},
    )


def _stated(columns: pd.DataFrame) -> dict[str, str]:
    cells = columns[ROLES_COLUMN].dropna() if ROLES_COLUMN in columns else []
    return dict(json.loads(next(iter(cells), "{}")))
