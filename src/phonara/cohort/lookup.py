"""Finding columns by a name in any spelling, by an alias, or by a pattern."""

import re
from collections.abc import Iterable

from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import quoted, quoted_list, suggestion
from phonara.tasks import find_measure


def match_columns(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """For each wanted name, the one column of that name, spelled so or another way, if any."""
    wanted, columns = list(wanted), list(columns)
    matched: dict[str, str] = {}
    for key in (str, str.casefold, plain_name, _measure_name):
        taken = set(matched.values())
        by_key: dict[str, list[str]] = {}
        for column in columns:
            if column not in taken:
                by_key.setdefault(key(column), []).append(column)
        for name in wanted:
            if name not in matched and len(by_key.get(key(name), ())) == 1:
                matched[name] = by_key.pop(key(name))[0]
    return matched


def match_pattern(pattern: str, columns: Iterable[str]) -> list[str]:
    """The columns that `emb_*` stands for. Only `*` is special, as many names hold brackets."""
    compiled = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.IGNORECASE)
    return list(filter(compiled.fullmatch, columns))


def find_column(name: str, columns: Iterable[str], source: str) -> str:
    columns = list(columns)
    if found := match_columns([name], columns):
        return found[name]
    raise PhonaraError(
        f"{source} has no column {quoted(name)}.{suggestion(name, columns)} "
        f"Its columns are {quoted_list(columns, most=25)}."
    )


def _measure_name(column: str) -> str:
    measure = find_measure(column)
    return measure.name if measure else plain_name(column)
