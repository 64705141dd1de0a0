from pathlib import PurePosixPath

import pytest

from phonara.cohort.matching import people_by_name, rows_by_file


def paths(names):
    return [PurePosixPath(name) for name in names]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["P1", "P10"], {"P1_a.wav": "P1", "p10-a.wav": "P10", "P100.wav": None}),
        (
            ["PD01", "HC01"],
            {"PD01a.wav": "PD01", "2017_HC01_a2.wav": "HC01", "PD01/HC01.wav": None},
        ),
        (["S 2", "S 3"], {"S 2/week 1/a.wav": "S 2", "s03/a.wav": "S 3"}),
        (
            ["1", "2", "7"],
            {"007_1.wav": "7", "002_1.wav": "2", "001_2.wav": "1", "099_1.wav": None},
        ),
        (["1", "2", "3"], {"1/2.wav": "1", "2/1.wav": "2", "3/1.wav": "3", "3/2.wav": "3"}),
        (["1", "2", "21"], {"PD1.wav": None, "HC1.wav": None, "PD2.wav": "2", "HC21.wav": "21"}),
        (["7", "007"], {"7_a.wav": "7", "007_a.wav": "007", "07_a.wav": None}),
        (["1-1", "1-12", "11-2"], {"1-1_a.wav": "1-1", "1-12.wav": "1-12", "11-2.wav": "11-2"}),
    ],
)
def test_an_id_is_found_in_a_name_or_else_not_guessed(ids, expected):
    found = people_by_name(paths(expected), ids)
    assert {name: found.get(index) for index, name in enumerate(expected)} == expected


def test_a_row_may_name_its_file_in_many_ways_but_not_ambiguously():
    files = paths(
        ["/d/PD/a.wav", "/d/HC/a.wav", "/d/b.WAV", "/d/c.1.flac", "/d/PD/e.wav", "/d/HC/e.wav"]
    )
    named = {0: "C:\\study\\hc\\A.wav", 1: "PD/a.wav", 2: "b.wav", 3: "c.1", 4: "e.wav"}
    assert rows_by_file(files, named) == {1: [0], 0: [1], 2: [2], 3: [3]}


def test_a_row_for_an_absent_file_does_not_take_its_namesake_in_another_folder():
    assert rows_by_file(paths(["/d/P1/a.wav", "/d/P2/b.wav"]), {0: "P2/a.wav", 1: "P2/b.wav"}) == {
        1: [1]
    }
