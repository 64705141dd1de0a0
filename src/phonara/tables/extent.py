"""The used range of a workbook's sheets, found before it is opened.

Calamine keeps every cell up to the last filled one in memory, so one stray space in the bottom row
costs gigabytes, and an allocation that fails there ends the process.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import PurePosixPath
from typing import IO
from xml.etree.ElementTree import iterparse
from xml.parsers import expat
from zipfile import ZipFile

from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.tables.grid import MAX_CELLS, MAX_COLUMNS, cell_name

_CHEAP_CELLS = 3_000_000
_SPARSEST = 100
_REFERENCE = re.compile(r"([A-Za-z]{1,7})(\d{1,10})")
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)


@dataclass
class _Extent:
    """One sheet's filled cells. Lines and columns count from 1."""

    place: str
    line: int = 0
    column: int = 0
    filled: int = 0
    height: int = 0
    width: int = 0

    def fill(self, cells: int = 1) -> None:
        """Take in the present cell, which may end a block of several."""
        self.filled += cells
        if self.line <= self.height and self.column <= self.width:
            return
        self.height, self.width = max(self.height, self.line), max(self.width, self.column)
        affordable = min(MAX_CELLS, max(_CHEAP_CELLS, _SPARSEST * self.filled))
        if self.height * self.width > affordable or self.width > MAX_COLUMNS:
            raise PhonaraError(
                f"{self.place}: cell {cell_name(self.line, max(self.column, 1) - 1)} is not empty, "
                f"which makes the sheet too large: {self.height:,} rows by {self.width:,} columns. "
                "Delete the rows and columns beyond the table, or copy the table to a new file."
            )


def check_extents(archive: ZipFile, source: str, sheet: str | None) -> None:
    """Refuse a zipped workbook if a sheet that would be loaded has too large a used range."""
    titles = _sheet_titles(archive)
    for part in archive.namelist():
        path = PurePosixPath(part.casefold())
        title, is_shown = titles.get(path.name, (None, True))
        is_read = title.casefold() == sheet.casefold() if title and sheet else is_shown
        extent = _Extent(f"{source}, sheet {quoted(title)}" if title else source)
        if part == "content.xml":
            _scan_ods(archive.open(part), source)
        elif is_read and (title or path.parent.name == "worksheets"):
            (_scan_xlsb if path.suffix == ".bin" else _scan_xlsx)(archive.open(part), extent)


def uncalculated_cells(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula that an xlsx sheet holds without its result."""
    titles, found = _sheet_titles(archive), []
    for part in archive.namelist():
        is_sheet = titles.get(PurePosixPath(part.casefold()).name, ("",))[0] == sheet
        if not (is_sheet and re.search(rb"[<:]f[ >]", archive.read(part))):
            continue
        for _, each in iterparse(archive.open(part)):
            if each.find("{*}f") is not None and (at := _REFERENCE.fullmatch(each.get("r", ""))):
                # A formula may rightly give empty text.
                if not each.findtext("{*}v") and each.get("t") != "str":
                    found.append((int(at[2]) - 1, _column_number(at[1]) - 1))
            elif each.tag.endswith("row"):
                each.clear()
    return found


def _column_number(letters: str) -> int:
    return reduce(lambda total, letter: 26 * total + ord(letter) - ord("A") + 1, letters.upper(), 0)


def _each_element(stream: IO[bytes], take: Callable[[str, dict[str, str]], None]) -> None:
    """Call `take` with each element's name, less its prefix, and its attributes."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, about: take(tag.rpartition(":")[2], about)
    with stream:
        parser.ParseFile(stream)


def _sheet_titles(archive: ZipFile) -> dict[str, tuple[str, bool]]:
    """By the name of an xlsx sheet's part, its title and whether it is visible."""
    sheets: dict[str, tuple[str, bool]] = {}
    titles: dict[str, tuple[str, bool]] = {}

    def take(tag: str, about: dict[str, str]) -> None:
        if tag == "sheet":
            key = next((value for name, value in about.items() if name.endswith(":id")), "")
            sheets[key] = about.get("name", ""), about.get("state", "visible") == "visible"
        elif tag == "Relationship" and about.get("Id") in sheets:
            titles[PurePosixPath(about.get("Target", "").casefold()).name] = sheets[about["Id"]]

    for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        if part in archive.namelist():
            _each_element(archive.open(part), take)
    return titles


def _scan_xlsx(stream: IO[bytes], extent: _Extent) -> None:
    def take(tag: str, about: dict[str, str]) -> None:
        if tag in ("v", "is"):
            extent.fill()
        elif tag == "row":
            extent.line, extent.column = _whole(about.get("r"), extent.line + 1), 0
        elif tag == "c" and (reference := _REFERENCE.fullmatch(about.get("r", ""))):
            extent.line, extent.column = int(reference[2]), _column_number(reference[1])
        elif tag == "c":
            extent.column += 1

    _each_element(stream, take)


def _scan_ods(stream: IO[bytes], source: str) -> None:
    """Every sheet, since calamine loads them all. A row or a cell may stand for many."""
    extent, rows = _Extent(source), 1

    def take(tag: str, about: dict[str, str]) -> None:
        nonlocal extent, rows
        if tag == "table":
            extent = _Extent(f"{source}, sheet {quoted(about.get('table:name', ''))}")
        elif tag == "table-row":
            rows = _whole(about.get("table:number-rows-repeated"), 1)
            extent.line, extent.column = extent.line + rows, 0
        elif tag in ("table-cell", "covered-table-cell"):
            columns = _whole(about.get("table:number-columns-repeated"), 1)
            extent.column += columns
            if any(name.startswith("office:") or name == "table:formula" for name in about):
                extent.fill(rows * columns)

    _each_element(stream, take)


def _scan_xlsb(stream: IO[bytes], extent: _Extent) -> None:
    """Each record is a type, a length and a body. A row's or a cell's opens with its index."""

    def number() -> int | None:
        value = 0
        for shift in range(0, 28, 7):
            if not (byte := stream.read(1)):
                return None
            value |= (byte[0] & 0x7F) << shift
            if byte[0] < 0x80:
                break
        return value

    with stream:
        while (kind := number()) is not None:
            index = int.from_bytes(stream.read(number() or 0)[:4], "little")
            if kind == _XLSB_ROW:
                extent.line = index + 1
            elif kind in _XLSB_VALUES:
                extent.column = index + 1
                extent.fill()


def _whole(text: str | None, otherwise: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 20 else otherwise
