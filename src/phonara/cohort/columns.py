"""Giving a column of text cells its type: numbers, dates, labels or people."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd

from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import Role
from phonara.cohort.vocabulary import spaced
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import quoted
from phonara.tables.dates import (
    AmbiguousDateError,
    dates_from_numbers,
    looks_like_date,
    read_dates,
)
from phonara.tables.layout import Table
from phonara.tables.numbers import (
    MISSING,
    AmbiguousNumberError,
    decimal_mark,
    is_number,
    read_numbers,
    spell,
)

_SAMPLE = 200
_SEXES = {
    **dict.fromkeys(["f", "female", "woman", "w", "weiblich", "femme", "mujer", "fem"], "female"),
    **dict.fromkeys(["m", "male", "man", "männlich", "homme", "hombre", "masc"], "male"),
}


@dataclass
class ColumnReader:
    """Types the columns of one table, and remembers what it could not read."""

    table: Table
    options: ReadOptions
    unread: dict[str, dict[int, str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._missing = MISSING | {word.strip().casefold() for word in self.options.missing}
        self._mark = self.options.decimal or self._file_mark()

    def read(self, name: str, role: Role | None) -> pd.Series:
        cells = self.table.columns[name]
        if role in (Role.PERSON, Role.FILE):
            return self.labels(cells)
        known = list(islice(filter(self._is_known, _spread(cells)), _SAMPLE))
        numbers = sum(map(is_number, known))
        dates = sum(map(looks_like_date, known))
        must_be_number = role in (Role.MEASURE, Role.AGE)
        if dates * 2 > len(known) and not must_be_number and (role == Role.TIME or not numbers):
            return self._dates(name, cells)
        if not (must_be_number or numbers * 2 > len(known) or (dates and numbers) or not known):
            # As a diagnosis or a grade, "none" is an answer.
            return self.labels(cells, keep="none" if role == Role.OUTCOME else "")
        values = self._numbers(name, cells)
        is_date = role == Role.TIME or (role == Role.OTHER and "date" in spaced(name).split())
        times = dates_from_numbers(values) if is_date else None
        return pd.Series(values) if times is None else times

    def labels(self, cells: list[str], keep: str = "") -> pd.Series:
        """Text in which 1.0 is 1, and each label has its commonest spelling in any letter case."""
        spelling: dict[str, str] = {}
        label: dict[str, str | None] = {}
        for cell, _ in Counter(cells).most_common():
            text = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", " ".join(cell.split()))
            key = label_key(text)
            is_label = self._is_known(text) or (key == keep != "")
            label[cell] = spelling.setdefault(key, text) if is_label else None
        return pd.Series([label[cell] for cell in cells], dtype="str")

    def _is_known(self, cell: str) -> bool:
        return cell.casefold() not in self._missing

    def _file_mark(self) -> str | None:
        rows = max(20, 20_000 // len(self.table.columns))
        cells = (cell for column in self.table.columns.values() for cell in _spread(column)[:rows])
        # Spreadsheets part cells with semicolons just where the comma is the decimal mark.
        return decimal_mark(cells) or ("." if self.table.separator == "," else None)

    def _numbers(self, name: str, cells: list[str]) -> np.ndarray:
        try:
            values = read_numbers(cells, self._mark)
        except AmbiguousNumberError as doubt:
            cell = doubt.args[0]
            if "," not in cell and self.table.separator != ";":
                values = read_numbers(cells, ".")
            else:
                raise PhonaraError(
                    f"{self.table.source}, line {self.table.lines[cells.index(cell)]}, column "
                    f"{quoted(name)}: {quoted(cell)} could have decimals or be in the thousands. "
                    "Say which with --decimal point or --decimal comma."
                ) from None
        self._remember_unread(name, cells, np.isnan(values))
        codes = [
            n.values.get(self._mark or ".") for word in self.options.missing if (n := spell(word))
        ]
        return np.where(
            np.isin(values, [code for code in codes if code is not None]), np.nan, values
        )

    def _dates(self, name: str, cells: list[str]) -> pd.Series:
        try:
            times = read_dates(cells, self.options.dates)
        except AmbiguousDateError as doubt:
            self.findings.append(
                Finding(
                    "ambiguous-dates",
                    f"Column {quoted(name)} was not read as dates: {quoted(doubt.args[0])} could "
                    "have the day or the month first. Say which with --dates dmy or --dates mdy.",
                )
            )
            return self.labels(cells)
        self._remember_unread(name, cells, times.isna().to_numpy())
        return times

    def _remember_unread(self, name: str, cells: list[str], empty: np.ndarray) -> None:
        rows = np.flatnonzero(empty).tolist()
        if unread := {row: cells[row] for row in rows if self._is_known(cells[row])}:
            self.unread[name] = unread


def label_key(text: str) -> str:
    """What two spellings of one label or id have in common."""
    key = unicodedata.normalize("NFKC", text).strip().casefold()
    return key.rstrip(".") or key


def as_labels(column: pd.Series) -> pd.Series:
    """Any column as text, with 1.0 written 1."""
    if column.dtype.kind != "f":
        return column.astype("str")
    return column.map("{:.12g}".format, na_action="ignore").astype("str")


def read_sex(column: pd.Series, codes: dict[str, str]) -> pd.Series:
    """'female' and 'male' where the words or `codes` say so; any other label as it is."""
    labels = as_labels(column)
    keys = {label: label_key(label) for label in labels.dropna().unique()}
    words = _SEXES | codes
    if "h" in keys.values():  # hombre and mujer, or homme and femme
        words |= {"h": "male", "m": "male" if "f" in keys.values() else "female"}
    return labels.map({label: words.get(key, key) for label, key in keys.items()}).astype("str")


def _spread(cells: list[str]) -> list[str]:
    """Cells from the whole length of a column, so that a sample is not its top alone."""
    return cells[:: max(1, len(cells) // _SAMPLE)] + cells[:_SAMPLE]
