"""Which column says who made each recording, and each row's person."""

import re

import pandas as pd

from phonara.cohort.columns import ColumnReader, label_key
from phonara.cohort.conventions import Convention, cells_of
from phonara.cohort.lookup import find_column, match_columns
from phonara.cohort.roles import Role, person_rank
from phonara.core.collection import AUDIO_SUFFIXES
from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import quoted
from phonara.core.spelling import option
from phonara.tables.layout import Table

_YES_NO = {"", "0", "1", "yes", "no", "y", "n", "true", "false", "pd", "hc"}
# What openSMILE writes for a name when it is given none.
_NAMELESS = {"unknown", "noname"}


def file_name_columns(table: Table) -> list[str]:
    """openSMILE's `name` is the recording's, whether or not it was given one."""

    def is_file(cell: str) -> bool:
        return cell in _NAMELESS or cell.lower().endswith(tuple(AUDIO_SUFFIXES))

    return [
        name
        for name, cells in table.columns.items()
        if plain_name(name) == "name" and sum(map(is_file, cells)) > len(cells) / 2
    ]


def choose_person_column(
    table: Table,
    named: dict[str, Role | None],
    stated: dict[str, Role],
    convention: Convention | None,
) -> str | None:
    """Pick the person column, and take the role in `named` from every other candidate."""
    candidates = [name for name, role in named.items() if role == Role.PERSON]
    for name in candidates:
        is_yes_or_no = {label_key(cell) for cell in set(table.columns[name])} <= _YES_NO
        is_diagnosis = is_yes_or_no and plain_name(name) in ("patient", "paciente", "paziente")
        named[name] = Role.OUTCOME if is_diagnosis else Role.OTHER

    def preference(name: str) -> tuple[bool, bool, int, int]:
        # Of two equally likely columns the coarser is safer: it never splits one person's rows.
        distinct = len(set(table.columns[name]))
        return name not in stated, distinct < 3, person_rank(name) or 0, distinct

    filled = (name for name in candidates if name in stated or any(table.columns[name]))
    chosen = min(
        (name for name in filled if named[name] == Role.OTHER), key=preference, default=None
    )
    if convention and Role.PERSON not in stated.values():
        documented = find_column(convention.signature[0], table.columns, table.source)
        chosen = chosen if documented in stated else documented
    if chosen:
        named[chosen] = Role.PERSON
    return chosen


def read_people(
    reader: ColumnReader, column: str | None, convention: Convention | None
) -> pd.Series | None:
    table, options = reader.table, reader.options
    if column is None:
        if options.person_pattern:
            raise PhonaraError(
                f"{option('person_pattern', 'REGEX')} needs {option('person', 'COLUMN')} to say "
                "where to look."
            )
        return None

    cells = table.columns[column]
    if options.person_pattern:
        cells = _ids_by_pattern(table, column, options.person_pattern)
    elif convention and convention.people and match_columns(convention.signature[:1], [column]):
        cells = convention.people(cells_of(table, convention))
    person = reader.labels(cells)
    repeated = person[person.duplicated() & person.notna()]
    if options.one_row_per_person and len(repeated):
        raise PhonaraError(
            f"{table.source}: {option('one_row_per_person', True)} was given, but column "
            f"{quoted(column)} has {quoted(repeated.iloc[0])} on several rows. Leave the option "
            f"out, or add {option('ignore', column)} if that column is not the person."
        )
    return person


def _ids_by_pattern(table: Table, column: str, pattern: str) -> list[str]:
    try:
        compiled = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise PhonaraError(
            f"{option('person_pattern', pattern)} is not a regular expression: {error}."
        ) from None
    ids = []
    for line, cell in zip(table.lines, table.columns[column], strict=True):
        match = compiled.search(cell)
        if cell and not match:
            raise PhonaraError(
                f"{table.source}, line {line}, column {quoted(column)}: the pattern finds no "
                f"id in {quoted(cell)}. Widen the pattern or correct the cell."
            )
        ids.append((match[min(compiled.groups, 1)] or "") if match else "")
    return ids
