import datetime
import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phonara
from phonara import PhonaraError
from phonara.core.files import csv_text
from phonara.tables import grid

CLEAN = """subject,sex,date,score,hnr,ppe
007,F,2024-01-31,28.125,21.64,0.16
007,F,2024-02-07,28.5,-1.25,0.11
Müller,M,2024-03-01,11.0,23.047,0.21
Müller,M,2024-03-15,12.25,,0.33
"""
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*each):
    return "\n".join(each) + "\n"


def with_dates(*dates):
    rows = [row.split(",") for row in ROWS]
    return lines(HEADER, *(",".join([*r[:2], d, *r[3:]]) for r, d in zip(rows, dates, strict=True)))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


CELLS = [HEADER.split(",")] + [
    [who, sex, datetime.date.fromisoformat(day), *(float(n) if n else None for n in numbers)]
    for who, sex, day, *numbers in (row.split(",") for row in ROWS)
]
ARFF = lines(
    "% from Weka", "@RELATION voices", "@attribute subject string", "@attribute 'sex' {F,M}",
    '@attribute date date "yyyy-MM-dd"',
    *(f"@attribute {n} numeric" for n in ("score", "hnr", "ppe")),
    "@data", ROWS[0] + " % first", "{0 '007', 2 2024-02-07, 3 28.5, 4 -1.25, 5 0.11}", ROWS[2],
    ROWS[3].replace(",,", ",?,") + ", {2}",
)  # fmt: skip

SAVED = {
    "clean": CLEAN,
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "separator declared": "sep=;\n" + EUROPEAN,
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles": lines("Voice study, spring", "Exported,2024", "", HEADER, *ROWS),
    "padded title": lines("Voice study,,,,,", ",,,,,", HEADER, *ROWS),
    "group header": lines("who,,when,clinic,voice,voice", HEADER, *ROWS),
    "units": lines(HEADER, ",,,points,dB,ratio", *ROWS),
    "units that are dashes": lines(HEADER, ",,-,-,[-],–", *ROWS),
    "comments": lines("# a, b", HEADER, ROWS[0], "# moved, twice", *ROWS[1:], "Made by the clinic"),
    "empty rows": lines(HEADER, "", *ROWS[:2], ",,,,,", *ROWS[2:], "  "),
    "header twice": lines(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "totals": lines(HEADER, *ROWS, "Total,,,79.875,43.4,0.81", "Mean,,,20,14,0.2", "SD,,,9,13,0.1"),
    "trailing separator": lines(HEADER, *(row + "," for row in ROWS)),
    "units in cells": CLEAN.replace("21.64", "21.64 dB").replace("-1.25", "−1.25 dB"),
    "day first": with_dates("31/01/2024", "07/02/2024", "01/03/2024", "15/03/2024"),
    "month first": with_dates("1/31/24", "2/7/24", "3/1/24", "3/15/24"),
    "month names": with_dates("31 Jan 2024", "7-Feb-2024", '"March 1, 2024"', "15 Mar 2024"),
    "spreadsheet days": with_dates("45322", "45329", "45352", "45366"),
    "workbook": workbook(data=CELLS),
    "workbook with a cover": workbook(about=[["Voice study"]], data=[["Title"], [], *CELLS]),
    "ARFF": ARFF,
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(save, content):
    table = phonara.read(save(content, "any.name")).table
    assert list(table) == HEADER.split(",")
    assert table["subject"].tolist() == ["007", "007", "Müller", "Müller"]
    assert table["sex"].tolist() == ["F", "F", "M", "M"]
    assert table["date"].dt.strftime("%m-%d %Y").tolist()[:3] == [
        "01-31 2024",
        "02-07 2024",
        "03-01 2024",
    ]
    np.testing.assert_array_equal(table["score"], [28.125, 28.5, 11, 12.25])
    np.testing.assert_array_equal(table["hnr"], [21.64, -1.25, 23.047, np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        (HEADER, "no rows below"),
        (CLEAN[:-14], "line 5: 3 cells"),
        (CLEAN.replace("28.5", "28,5"), "line 3: 7 cells"),
        (CLEAN.replace("0.16", '"0.16'), "line 2.*never closes"),
        (CLEAN.replace("ppe", "hnr"), "5 and 6 are both named 'hnr'"),
        ("id;a\nx;1,234\ny;2,500\n", "'1,234'.*decimal="),
        ("id;a\nx;1.234\ny;2.500\n", "'1.234'.*decimal="),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + bytes(range(256)), "not a table"),
        (gzip.compress(CLEAN.encode())[:-20], "cut-off gzip"),
        (workbook(data=CELLS)[:-200], "cannot be opened as a workbook"),
        ("@relation x\n@attribute a numeric\n", "no @data"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 30 else "",
)
def test_a_broken_or_ambiguous_table_is_refused_with_its_cause(save, content, cause):
    with pytest.raises(PhonaraError, match=cause):
        phonara.read(save(content))


@pytest.mark.parametrize(("mark", "value"), [(",", 1.234), (".", 1234)])
def test_the_user_settles_an_ambiguous_number(save, mark, value):
    assert phonara.read(save("id;a\nx;1,234\ny;2,500\n"), decimal=mark).table["a"][0] == value


def test_a_slipped_comma_is_not_taken_for_thousands(save):
    cohort = phonara.read(save('id,hnr,pulses\na,21.5,950\nb,"21,640","1,431"\nc,20.25,87\n'))
    assert cohort.unread == {"hnr": {1: "21,640"}}
    assert cohort.table["pulses"].tolist() == [950, 1431, 87]


def test_utf8_is_not_mistaken_for_a_windows_code_page(save):
    rows = (f"SIM{n:03},M,2024-01-20,−4.{n},70.5,said it was fine" for n in range(24))
    table = phonara.read(save(lines("person,sex,visit_date,tilt,weight_kg,comment", *rows))).table
    assert (table["tilt"] <= -4).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "Ångström", "O’Neil", "ÖZTÜRK", "Núñez", "37°", "é"])
def test_one_accented_name_survives_each_encoding(save, name, encoding):
    content = lines("id,hnr", "P1,20.5", f"{name},21.5").encode(encoding)
    assert phonara.read(save(content)).person[1] == name


def test_ambiguous_dates_are_not_guessed(save):
    path = save(with_dates("01/02/2024", "03/02/2024", "04/05/2024", "06/05/2024"))
    assert [finding.code for finding in phonara.read(path).findings] == ["ambiguous-dates"]
    assert phonara.read(path, dates="mdy").table["date"][0] == pd.Timestamp("2024-01-02")
    assert phonara.read(path, dates="dmy").table["date"][0] == pd.Timestamp("2024-02-01")


def test_a_file_with_no_header_keeps_its_first_row(save):
    cohort = phonara.read(save(lines(*ROWS)))
    assert (cohort.rows, cohort.findings[0].code) == (4, "no-header")


def test_a_first_row_of_missing_values_is_data(save):
    assert phonara.read(save(lines(HEADER, "009,F,NA,NA,NA,NA", *ROWS))).rows == 5


def test_text_that_looks_like_a_formula_comes_back_from_our_own_csv(save):
    labels = ["+ve", "-ve", "=1+1", "@home", "'+ve", "'tis", "+ve'"]
    text = csv_text(pd.DataFrame({"id": list("abcdefg"), "+status": labels, "hnr": -1.5}))
    assert not re.search(r"(^|,)[-+=@]\D", text, re.MULTILINE)
    assert phonara.read(save(text)).table["+status"].tolist() == labels


def test_r_row_names_do_not_shift_the_columns(save):
    cohort = phonara.read(save(lines(HEADER, *(f'"{n}",{row}' for n, row in enumerate(ROWS, 1)))))
    assert cohort.table["score"][0] == 28.125


def test_a_sheet_can_be_named(save):
    path = save(workbook(first=CELLS, second=CELLS[:3]))
    assert phonara.read(path, sheet="SECOND").rows == 2
    with pytest.raises(PhonaraError, match="'first' and 'second'"):
        phonara.read(path, sheet="third")


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(grid.MAX_BYTES + 1)
    with pytest.raises(PhonaraError, match="256 MB"):
        phonara.read(tmp_path / "big.csv")


def test_the_limit_holds_for_what_a_file_unpacks_to(save, monkeypatch):
    monkeypatch.setattr(grid, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", CLEAN * 500)
    for content in (packed.getvalue(), gzip.compress(CLEAN.encode() * 500)):
        with pytest.raises(PhonaraError, match="too large"):
            phonara.read(save(content))


@given(
    st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 6)), min_size=2, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (";", "."), ("|", ".")]),
)
def test_numbers_survive_any_separator_and_decimal_mark(tmp_path_factory, values, style):
    path = tmp_path_factory.mktemp("numbers") / "table.csv"
    pd.DataFrame({"id": "a", "x": values, "y": 0.5}).to_csv(
        path, sep=style[0], decimal=style[1], index=False
    )
    assert phonara.read(path).table["x"].tolist() == values


@given(st.text(alphabet='01.,;\t"\n -/:aF#?%e', max_size=60))
def test_any_text_is_read_or_refused_but_never_crashes(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("any") / "table.csv"
    path.write_text("id,date,hnr\n" * (len(text) % 2) + text)
    try:
        assert phonara.inspect(path).as_dict()["rows"] > 0
    except PhonaraError as error:
        assert "table.csv" in str(error)


@pytest.mark.parametrize("cell", ["a;b;c", "1;2;3", "a|b", '"a;b;c"', '"a;b\n;c"'])
@pytest.mark.parametrize("title", ["notes", '"x;y;z"'])
def test_marks_within_a_columns_cells_do_not_separate_them(save, title, cell):
    text = lines(f"{title},age,hnr", *(f"{cell},6{n},2{n}.5" for n in range(4)))
    table = phonara.read(save(text, "table.csv")).table
    assert table[title.strip('"')].tolist() == [cell.strip('"').replace("\n", " ")] * 4
    assert table["hnr"].tolist() == [20.5, 21.5, 22.5, 23.5]
