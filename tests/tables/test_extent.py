import io
import struct
import zipfile

import openpyxl
import pytest

import phonara
from phonara import PhonaraError


def zipped(parts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def xlsx(stray=None, formatted=None, hidden=False):
    book = openpyxl.Workbook()
    book.active.title = "data"
    for row in [["id", "hnr"], *([f"P{n}", 15.5 + n] for n in range(12))]:
        book.active.append(row)
    notes = book.create_sheet("notes")
    notes.sheet_state = "hidden" if hidden else "visible"
    if stray:
        notes[stray] = " "
    if formatted:
        book.active[formatted].number_format = "0.00"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def ods(rows):
    head = 'office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x"'
    body = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<{head}><office:body>{body}</office:spreadsheet></office:body>"
            "</office:document-content>",
        }
    )


def ods_rows(rows, columns, value=None):
    held = "" if value is None else f'office:value-type="float" office:value="{value}"'
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" {held}/>'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


XLSB_SHEET = struct.pack("<BBI", 0, 4, 1_048_575) + struct.pack("<BBIId", 5, 16, 93, 0, 1.5)
FAR = {
    "sheet 'notes': cell CP1048576": xlsx("CP1048576"),
    "sheet 'notes': cell XFD500": xlsx("XFD500"),
    "sheet 'S': cell BL1048576": ods(ods_rows(1_048_576, 64, 1)),
    "sheet 'S': cell T900002": ods(ods_rows(1, 2, 1) + ods_rows(900_000, 1) + ods_rows(1, 20, 1)),
    "table.csv: cell CP1048576": zipped({"xl/worksheets/sheet1.bin": XLSB_SHEET}),
}


@pytest.mark.parametrize("place", FAR)
def test_a_far_cell_is_named_before_the_workbook_is_loaded(save, monkeypatch, place):
    monkeypatch.setattr("phonara.tables.workbook.CalamineWorkbook", None)
    with pytest.raises(PhonaraError, match=f"{place} is not empty"):
        phonara.read(save(FAR[place]))


def test_what_is_near_or_empty_or_in_a_sheet_not_read_does_no_harm(save):
    assert phonara.read(save(xlsx("D5000", formatted="CP1048576"))).rows == 12
    assert phonara.read(save(xlsx("CP1048576", hidden=True))).rows == 12
    assert phonara.read(save(xlsx("CP1048576")), sheet="DATA").rows == 12
    assert phonara.read(save(ods(ods_rows(12, 2, 1.5) + ods_rows(1_048_000, 1024)))).rows == 12
