"""A table with roles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from phonara.cohort.roles import Role
from phonara.core.errors import Finding, PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted, suggestion
from phonara.tables.grid import cell_name
from phonara.tasks import find_measure
from phonara.voice import recipe

_NOT_SIMULATED = ("", "no", "n", "false", "f", "0", "0.0", "real", "nein", "non", "falsch", "faux")


@dataclass(frozen=True)
class Origin:
    """Where a cohort came from, down to each cell."""

    source: str
    sha256: str
    lines: np.ndarray = field(repr=False)
    positions: Mapping[str, int] = field(repr=False)
    sheet: str | None = None
    dataset: str | None = None
    credit: str | None = None
    carried_from: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    def line(self, row: int) -> str:
        return f"{'row' if self.sheet else 'line'} {self.lines[row]}"

    def row_names(self) -> pd.Series:
        """Ids for rows that are each a person."""
        return pd.Series([f"row {row:09}" for row in range(len(self.lines))], dtype="str")

    def place(self, row: int, column: str) -> str:
        """A cell as the user's editor shows it: 'cell D2 (age)' or 'line 2, column 'age''."""
        line = self.carried_from.get(column, self.lines)[row]
        if self.sheet is None or column not in self.positions:
            return f"{'row' if self.sheet else 'line'} {line}, column {quoted(column)}"
        return f"cell {cell_name(line, self.positions[column])} (column {quoted(column)})"


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row a recording, with a role for each column.

    Make one with `phonara.read`, `phonara.load` or `phonara.simulate`.
    """

    table: pd.DataFrame = field(repr=False)
    """Numbers as floats, dates as times, the rest as text."""
    roles: Mapping[str, Role]
    origin: Origin
    person: pd.Series | None = field(repr=False)
    """Each row's person, missing where the cell is empty. None if no column says."""
    sex: pd.Series | None = field(repr=False)
    """'female', 'male', or the table's own codes where their meaning is unknown."""
    person_is_stated: bool = False
    """Whether the user or a data set's documentation, not a guess, said who the people are."""
    left_out: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The columns of numbers that may be measures and were not taken for any, each with why."""
    dated_by: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For a score that was carried from a visit to its recordings, the visit's date column."""
    unread: Mapping[str, Mapping[int, str]] = field(default_factory=dict, repr=False)
    """By column and row, the cells that should have been numbers or dates and were not."""
    recipes: Mapping[str, str] = field(default_factory=dict, repr=False)
    """How a measure was computed, where that is known."""
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.table)

    @property
    def people(self) -> int | None:
        if self.person is None:
            return self.rows if self.person_is_stated else None
        return int(self.person.nunique())

    @property
    def measures(self) -> list[str]:
        return self.columns(Role.MEASURE)

    @property
    def is_simulated(self) -> bool:
        return bool(simulated_rows(self.table).any())

    @property
    def rejected(self) -> np.ndarray:
        """The rows whose `quality` says that the recording could not be measured."""
        column = match_columns(["quality"], self.columns(Role.QUALITY)).get("quality")
        if column is None:
            return np.zeros(self.rows, dtype=bool)
        return (self.table[column].astype("str").str.casefold() == "rejected").to_numpy()

    def conditions(self) -> pd.DataFrame:
        """How each row's measures were made: recipe and, if known, bandwidth and compression."""
        table = self.table.reindex(columns=["recipe", "bandwidth_hz", "kbit_per_s"])
        numbers = (pd.to_numeric(table[name], errors="coerce") for name in table.columns[1:])
        return pd.DataFrame(map(recipe.conditions, table["recipe"], *numbers))

    def columns(self, role: Role) -> list[str]:
        return [name for name, its_role in self.roles.items() if its_role == role]

    def column(self, role: Role) -> str | None:
        return next(iter(self.columns(role)), None)

    def is_numeric(self, column: str) -> bool:
        return bool(self.table[column].dtype.kind == "f")

    def find(self, name: str) -> str:
        """The column that the user means by `name`, in any letter case."""
        return find_column(name, self.roles, self.origin.source)


def simulated_rows(table: pd.DataFrame) -> np.ndarray:
    """The rows whose cell in a column named `simulated` is filled, and does not say no."""
    column = next((name for name in table if plain_name(name) == "simulated"), None)
    if column is None:
        return np.zeros(len(table), dtype=bool)
    words = table[column].astype("str").fillna("").str.strip().str.casefold()
    return ~words.isin(_NOT_SIMULATED).to_numpy()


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


def find_column(name: str, columns: Iterable[str], source: str) -> str:
    columns = list(columns)
    if found := match_columns([name], columns):
        return found[name]
    raise PhonaraError(
        f"{source} has no column {quoted(name)}.{suggestion(name, columns)} "
        f"Its columns are {listing(map(quoted, columns), most=25)}."
    )


def _measure_name(column: str) -> str:
    measure = find_measure(column)
    return measure.name if measure else plain_name(column)
