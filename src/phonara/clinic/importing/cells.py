"""Reading a column as one kind of value, and noting each cell that is not of that kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phonara.cohort.columns import ColumnReader, read_sex
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.tables.dates import dates_from_numbers, read_dates
from phonara.tables.grid import cell_name
from phonara.tables.layout import Table

_LISTED, _DAYS_TO_1910 = 1000, 3654


class BadCell(NamedTuple):
    line: int
    place: str
    column: str
    cell: str
    problem: str


@dataclass
class BadCells:
    """All are counted, and the first of each column and check are listed."""

    table: Table
    rows: set[int] = field(default_factory=set)
    count: int = 0
    listed: list[BadCell] = field(default_factory=list)

    def add(self, column: str, problems: pd.Series) -> None:
        """`problems` is indexed by row, and missing where there is none."""
        found = problems.dropna()
        self.rows.update(found.index)
        self.count += len(found)
        for row, problem in found.head(_LISTED).items():
            line, position = int(self.table.lines[row]), self.table.positions.get(column, 0)
            place = f"cell {cell_name(line, position)}" if self.table.sheet else f"line {line}"
            self.listed.append(
                BadCell(line, place, column, self.table.columns[column][row], problem)
            )

    def mark(self, column: str, is_bad: pd.Series, problem: str) -> None:
        self.add(column, pd.Series(problem, is_bad.index[is_bad.to_numpy(bool)], dtype=object))


def refusals(values: pd.Series, check: Callable[[Any], object]) -> pd.Series:
    """For each value, the message with which `check` refuses it, if it does."""
    messages = {}
    for value in values.dropna().unique():
        try:
            check(value)
        except PhonaraError as error:
            messages[value] = str(error)
    return values.map(messages)


@dataclass
class Cells:
    reader: ColumnReader
    bad: BadCells

    def text(self, name: str) -> pd.Series:
        return self.reader.labels(self.reader.table.columns[name], keep="none")

    def words(self, name: str, read: Callable[[str], Any], problem: str) -> pd.Series:
        """`read` gives None for a word that it does not know."""
        labels = self.text(name)
        values = labels.map({each: read(each) for each in labels.dropna().unique()}.get)
        self.bad.mark(name, labels.notna() & values.isna(), problem)
        return values.astype(object)

    def coded(self, name: str, code: str, meaning: str, opposite: str) -> pd.Series:
        """Of two codes, `code` has `meaning`. A yes counts as 1, and a no as 0."""
        as_number = {"yes": "1", "y": "1", "no": "0", "n": "0"}
        labels = self.text(name).str.casefold().replace(as_number)
        others = labels[labels != code].dropna().mode()
        values = labels.map({code: meaning} | dict.fromkeys(others[:1], opposite))
        self.bad.mark(name, labels.notna() & values.isna(), "This is neither of the two codes.")
        return values

    def numbers(self, name: str) -> pd.Series:
        values = self.reader.read(name, Role.MEASURE)
        unread = pd.Series(self.reader.unread.pop(name, {}), dtype=object)
        self.bad.mark(name, unread.notna(), "This is not a number.")
        return values

    def dates(self, name: str) -> pd.Series:
        """Missing where a cell is no date, which is a fault only where a value needs it."""
        times = self.reader.read(name, Role.TIME)
        for finding in self.reader.findings:
            if finding.code == "ambiguous-dates":
                raise PhonaraError(finding.message)
        if times.dtype.kind != "M":
            times = pd.Series(pd.NaT, times.index)
        return times.astype("datetime64[us]").dt.round("s")

    def birth_years(self, name: str) -> pd.Series:
        labels = self.text(name)
        cells = labels.fillna("").tolist()
        # The year is the same whichever of day and month comes first.
        years = read_dates(cells, "dmy").fillna(read_dates(cells, "mdy")).dt.year.astype(float)
        is_short = ~labels.str.contains(r"\d{4}") & (years > date.today().year)
        years = years.mask(is_short, years - 100)
        numbers = pd.to_numeric(labels, errors="coerce").astype(float)
        years = years.fillna(numbers.where((numbers <= date.today().year) & (numbers % 1 == 0)))
        # A spreadsheet's count of days: births go further back than the dates of a study.
        days = numbers.where(numbers.between(_DAYS_TO_1910, 20_000))
        years = years.fillna(pd.to_datetime(days, unit="D", origin="1899-12-30").dt.year)
        if (serial := dates_from_numbers(np.where(years.isna(), numbers, np.nan))) is not None:
            years = years.fillna(serial.dt.year)
        self.bad.mark(name, labels.notna() & years.isna(), "This is neither a year nor a date.")
        return years

    def sexes(self, name: str, codes: Mapping[str, str]) -> pd.Series:
        words = read_sex(self.text(name), dict(codes))
        is_known = words.isin(["female", "male"])
        is_neither = words.str.fullmatch(r"other|divers\w*|non.?binary|intersex|prefer not.*|[dxu]")
        self.bad.mark(name, words.notna() & ~is_known & ~is_neither, "Write female or male.")
        return words.where(is_known)
