"""Where a cohort came from, down to each cell."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phonara.core.prose import quoted
from phonara.tables.grid import cell_name


@dataclass(frozen=True, eq=False)
class Part:
    """One of the tables that were pooled or joined."""

    origin: "Origin"
    rows: np.ndarray
    """For each of the cohort's rows, the row in this table, or -1."""
    columns: Mapping[str, str]
    """By the cohort's name for a column, its name in this table."""


@dataclass(frozen=True)
class Origin:
    source: str
    sha256: str
    lines: np.ndarray = field(repr=False)
    positions: Mapping[str, int] = field(repr=False)
    sheet: str | None = None
    dataset: str | None = None
    credit: str | None = None
    carried_from: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    parts: tuple[Part, ...] = field(default=(), repr=False)

    @property
    def datasets(self) -> set[str]:
        """The public data sets that any row came from."""
        own = {self.dataset} if self.dataset else set()
        return own.union(*(part.origin.datasets for part in self.parts))

    def line(self, row: int) -> str:
        for part in (each for each in self.parts if each.rows[row] >= 0):
            return part.origin.line(part.rows[row]) + self._of(part)
        return f"{'row' if self.sheet else 'line'} {self.lines[row]}"

    def place(self, row: int, column: str) -> str:
        """A cell as the user's editor shows it: "cell D2 (column 'age')", or by its line."""
        for part in self.parts:
            if part.rows[row] >= 0 and column in part.columns:
                return part.origin.place(part.rows[row], part.columns[column]) + self._of(part)
        line = self.carried_from.get(column, self.lines)[row]
        if self.sheet is None or column not in self.positions:
            return f"{'row' if self.sheet else 'line'} {line}, column {quoted(column)}"
        return f"cell {cell_name(line, self.positions[column])} (column {quoted(column)})"

    def _of(self, part: Part) -> str:
        is_named = part.origin.parts or part.origin.source == self.source
        return "" if is_named else f" of {part.origin.source}"


def joint_digest(parts: Sequence[Part]) -> str:
    return hashlib.sha256("".join(part.origin.sha256 for part in parts).encode()).hexdigest()
