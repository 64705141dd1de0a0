"""Whose file it is, and of which day, from names alone."""

import random
import re
import shlex
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

import pandas as pd
import pytest

from phonara import PhonaraError
from phonara.cohort.names.files import FileNames
from phonara.cohort.names.ids import ids_in_names
from phonara.cohort.names.recorded import resolve_times, times_in_names
from phonara.cohort.names.roster import Roster
from phonara.cohort.names.rows import rows_by_file

FEW, MANY = ["1", "2", "3"], [str(number) for number in range(1, 21)]


def owners(names, ids, pattern=None, given=()):
    found = ids_in_names(FileNames.of(list(names), given, pattern), Roster(ids))
    return {name: found[at].person if at in found else None for at, name in enumerate(names)}


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["P1", "P10"], {"P1_a.wav": "P1", "p10-a.wav": "P10", "P100.wav": None}),
        (["PD01", "HC01"], {"PD01a.wav": "PD01", "2017_HC01_a2.wav": "HC01"}),
        (["S 2", "S 3"], {"S 2/week 1/a.wav": "S 2", "s03/a.wav": "S 3"}),
        (["7", "007"], {"7_a.wav": "7", "007_a.wav": "007", "07_a.wav": None}),
        (["1-1", "1-12", "11-2"], {"1-1_a.wav": "1-1", "1-12.wav": "1-12", "11-2.wav": "11-2"}),
        (["Zoë", "AB"], {"zoë_1.wav": "Zoë", "AB/2.wav": "AB", "ABC.wav": None}),
        (["Zoe\u0308", "Weiß"], {"Zoë_1.wav": "Zoe\u0308", "Weiß_1.wav": "Weiß"}),
        (["P1", "P2"], {"P01_03_2025.wav": "P1", "P02_01_03.wav": "P2"}),
        (["20110512", "20120101"], {"20110512_2025-03-04.wav": "20110512"}),
        (["064F", "72E"], {"AH_064F_7AB034C9-72E4-438B-A9B3-AD7FDA1596C5.wav": "064F"}),
        (FEW, {"P1_2025-03-02.wav": "1", "P1_2025-03-03.wav": "1", "P2_2025-03-01.wav": "2"}),
        (FEW, {"visit1/1.wav": "1", "visit1/2.wav": "2", "visit2/1.wav": "1"}),
        (FEW, {"2025/03/01/P2.wav": "2", "2025/03/02/P9.wav": None}),
        (MANY, {"1-03-04-25.wav": None, "2-03-04-12.wav": None}),
        (FEW, {"3 March 2025 at 02.01.03 2 (1).wav": "2"}),
        (FEW, {"1_16k_2nd.wav": "1", "2_16k_1st.wav": "2"}),
        (FEW, {"1_take2.wav": "1", "9_take2.wav": None, "New Recording 3.m4a": None}),
        (FEW, {"P1_2.wav": "1", "P2_3.wav": "2", "P9_1.wav": None}),
        (FEW, {"1_a2.wav": "1", "2_a1.wav": "2"}),
        (FEW, {"01.wav": "1", "02.wav": "2", "02b.wav": "2", "noise_3.wav": None}),
        (FEW, {"PD1.wav": "1", "HC2.wav": "2", "ALS3.wav": "3"}),
        (MANY, {f"{who:03}_{take}.wav": str(who) for who in range(1, 19) for take in (1, 2)}),
        (MANY, {f"{task}/{who}.wav": str(who) for who in range(1, 19) for task in ("on", "off")}),
        (["1030", "1145"], {"2025-03-04_1030.wav": "1030", "2025-03-04_1145.wav": "1145"}),
        (["1030"], {f"ab_2025-03-04_{time}.wav": None for time in ("1030", "1145", "0915")}),
    ],
)
def test_an_id_is_found_where_one_reading_is_clear(ids, expected):
    assert owners(expected, ids) == expected


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (FEW, ["1/2.wav", "2/1.wav", "3/1.wav", "3/3.wav"]),
        (FEW, ["1_1.wav", "1_2.wav", "2_1.wav", "2_2.wav"]),
        (FEW, ["PD1.wav", "HC1.wav", "PD2.wav"]),
        (FEW, ["PD/1.wav", "HC/1.wav", "PD/2.wav", "PD/3.wav"]),
        (FEW, ["101_1.wav", "101_2.wav", "102_1.wav", "102_2.wav"]),
        (MANY, [f"{who}/{take}.wav" for who in ("ab", "cd") for take in (1, 2, 3)]),
        (MANY, [f"{who}_{week}.wav" for who in (1, 2) for week in range(1, 21)]),
        (["PD01", "HC01"], ["PD01/HC01.wav", "HC01/HC01.wav"]),
        (FEW, ["rec_1_1.wav", "rec_1_2.wav", "rec_2_1.wav"]),
        (FEW, ["2025/03/1_1.wav", "2025/03/1_2.wav", "2025/03/2_1.wav"]),
        (MANY, [f"{number + 1}_{number // 2 + 1}.wav" for number in range(18)]),
        (["S1", "S2"], ["S1_s1.wav", "S3_s1.wav"]),
    ],
)
def test_two_readings_are_a_question(ids, names):
    with pytest.raises(PhonaraError, match="file_pattern="):
        owners(names, ids)


def test_each_pattern_that_a_question_offers_gives_its_reading():
    names = ["x/1/b_2.wav", "x/2/b_1.wav", "x/3/b_3.wav"]
    with pytest.raises(PhonaraError) as asked:
        owners(names, FEW)
    offers = re.findall(r"file_pattern=(\S+) gives it to (\d)", str(asked.value))
    assert [person for _, person in offers] == ["1", "2"]
    for pattern, person in offers:
        assert owners(names, FEW, shlex.split(pattern)[0])[names[0]] == person


def test_the_folder_given_counts_only_if_it_is_named_as_an_id(tmp_path):
    for name in ("study2", "2"):
        (tmp_path / name).mkdir()
    assert owners(["3.wav"], FEW, given=[tmp_path / "study2"]) == {"3.wav": "3"}
    assert owners(["a.wav"], FEW, given=[tmp_path / "2"]) == {"a.wav": "2"}
    assert owners(["/1/x2/3.wav"], FEW, given=[Path("/1/x2/3.wav")]) == {"/1/x2/3.wav": "3"}
    with pytest.raises(PhonaraError, match="two ways"):
        owners(["1.wav", "3.wav"], FEW, given=[tmp_path / "2"])


@pytest.mark.parametrize(
    "pattern", ["*_P{id}_*", "{take}_p{person}_{date}.wav", r"_P(\d+)_", r"(\d)_P(?P<id>\d+)"]
)
def test_a_pattern_may_be_written_in_several_ways(pattern):
    assert owners(["x/1_P02_2025-03-01.flac"], FEW, pattern) == {"x/1_P02_2025-03-01.flac": "2"}


@pytest.mark.parametrize("pattern", ["P*", "P(", "{id}_{id}", "*" * 20 + "{id}"])
def test_a_pattern_without_one_id_is_refused(pattern):
    with pytest.raises(PhonaraError, match="cannot be used"):
        owners(["P1.wav"], FEW, pattern)


DATES = ["%Y-%m-%d", "%Y%m%d", "%Y_%m_%d", "%d.%m.%Y", "%d-%m-%y", "%m-%d-%Y", "%d%b%Y", "%Y/%m/%d"]
CLOCKS = ["", "", "_%H-%M-%S", "T%H%M%S", " %H.%M", "_%H%M", "_%Hh%M"]
TAKES = ["{}", "{:02}", "take{}", "take {}", "visit_{}", "ses-{:02}", "a{}", "V{}", "({})", "day{}"]
IDS = ["{}", "{:02}", "{:03}", "P{}", "S{:02}", "sub-{:02}", "PD{:03}", "Patient {}", "rec_{}"]


def made_up_study(rng):
    """Names with their true owners, and the ids in the sheet."""
    size, first = rng.choice([2, 3, 5, 12, 31]), rng.choice([1, 1, 1, 101])
    form, clock = rng.choice(IDS), rng.choice(DATES) + rng.choice(CLOCKS)
    listed = {n: form.format(n) for n in range(first, first + size)}
    if rng.random() < 0.6:
        listed = {number: str(number) for number in listed}
    absent = rng.sample(sorted(listed), rng.choice([0, 1, size // 2]))
    recorded = [n for n in range(first, first + size + rng.choice([0, 0, 1])) if n not in absent]
    parts = ["id", *rng.sample(["date", "take", "word"], rng.randint(0, 3))]
    rng.shuffle(parts)
    gaps, take = [rng.choice("__ /") for _ in parts[1:]], rng.choice(TAKES)
    takes = rng.choice([1, 2, 3, 12, 40]) if {"date", "take"} & {*parts} else 1
    word, truth = rng.choice(["vowel", "a", "16k", "on", "mic2"]), {}
    for number in recorded:
        for k in range(1, takes + 1):
            when = datetime(2025, 1, 1) + timedelta(k + number, rng.randrange(86_400))
            text = {"id": form.format(number), "take": take.format(k), "word": word}
            text["date"] = when.strftime(clock)
            name = "".join(text[part] + gap for part, gap in zip(parts, [*gaps, ""], strict=True))
            truth[f"{name}.wav"] = listed.get(number)
    return truth, list(listed.values())


def test_no_file_of_a_made_up_layout_gets_another_person():
    rng, outcomes = random.Random(0), []
    for _ in range(400):
        truth, ids = made_up_study(rng)
        try:
            found = owners(truth, ids)
        except PhonaraError:
            outcomes.append("asked")
            continue
        assert {name: who for name, who in found.items() if who not in (None, truth[name])} == {}
        outcomes.append("all" if found == truth else "some")
    assert outcomes.count("all") > 300


def paths(names):
    return [PurePosixPath(name) for name in names]


def test_a_row_may_name_its_file_in_many_ways_but_not_ambiguously():
    files = paths(
        ["/d/PD/a.wav", "/d/HC/a.wav", "/d/b.WAV", "/d/c.1.flac", "/d/PD/e.wav", "/d/HC/e.wav"]
    )
    named = {0: "C:\\study\\hc\\A.wav", 1: "PD/a.wav", 2: "old/b.wav", 3: "c.1", 4: "e.wav"}
    assert rows_by_file(files, named) == {1: [0], 0: [1], 2: [2], 3: [3]}


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (["/d/P1/a.wav", "/d/P2/b.wav"], ["P2/a.wav", "P2/b.wav"]),
        (["/d/P1/a.wav", "/d/P1/b.wav"], ["P2/a.wav", "P1/b.wav"]),
        (["/d/P9/a.wav", "/d/P1/b.wav"], ["P2/a.wav", "P1/b.wav", "P3/a.wav"]),
    ],
)
def test_a_row_for_an_absent_file_does_not_take_its_namesake_in_another_folder(files, named):
    assert rows_by_file(paths(files), dict(enumerate(named))) == {1: [1]}


def dated(names, tags=None, of_file=None, of_person=None, order=None, pattern=None):
    def series(values):
        return pd.Series(values, index=range(len(names)), dtype="str")

    files = FileNames.of(names, pattern=pattern)
    times, findings = resolve_times(
        files,
        times_in_names(files, {}, order),
        *map(series, (tags, of_file, of_person, "someone")),
    )
    return times.fillna("").tolist(), [finding.code for finding in findings]


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("20110512_2025-03-04.wav", "2025-03-04"),
        ("2025-03-04_20110512.wav", "2025-03-04"),
        ("P1_20250304_143005.wav", "2025-03-04 14:30:05"),
        ("P1_20250304143005.wav", "2025-03-04 14:30:05"),
        ("WhatsApp Audio 2025-03-04 at 2.30.05 PM.opus", "2025-03-04 14:30:05"),
        ("1_2_2025-03-04.wav", "2025-03-04"),
        ("P1_14.03.2025.wav", "2025-03-14"),
        ("P1_03-14-2025.wav", "2025-03-14"),
        ("P1_4Mar2025.wav", "2025-03-04"),
        ("P1 March 4, 2025.wav", "2025-03-04"),
        ("2025/03/04/P1.wav", "2025-03-04"),
        ("copied 2025-06-01/P1_2025-03-04.wav", "2025-03-04"),
        ("P1_2025-02-30.wav", ""),
        ("P20250304.wav", ""),
    ],
)
def test_a_name_gives_its_date(name, time):
    assert dated([name]) == ([time], [])


def test_a_name_that_reads_as_two_days_gives_none_until_it_is_settled():
    for name in ("P1_04-03-2025.wav", "P1_2025-03-04_2025-06-01.wav", "P1_14-03-25.wav"):
        assert dated([name], tags="2025-07-01") == ([""], ["unclear-dates"])
    assert dated(["P1_04-03-2025.wav"], order="mdy")[0] == ["2025-04-03"]
    assert dated(["P1_14-03-25.wav"], order="dmy")[0] == ["2025-03-14"]
    assert dated(["P1_04-03-2025.wav", "P1_25-03-2025.wav"])[0] == ["2025-03-04", "2025-03-25"]
    assert dated(["1950-01-02_2025-06-01.wav"], pattern="*_{date}")[0] == ["2025-06-01"]


def test_a_name_comes_before_a_tag_and_a_files_row_before_both():
    name, disagree = ["P1_2025-03-04.m4a"], ["dates-disagree"]
    for tag in ("2000-01-01 00:00:00", "2025-09-09 10:00:00"):
        assert dated(name, tag) == (["2025-03-04"], disagree)
    assert dated(name, "2025-03-04 10:00:00") == (["2025-03-04 10:00:00"], [])
    assert dated(name, "2025-03-05 01:00:00") == (["2025-03-04"], [])  # the tag is in UTC
    assert dated(name, of_file="2025-03-09") == (["2025-03-09"], disagree)
    assert dated(["P1.m4a"], "2000-01-01 00:00:00") == ([""], [])


def test_a_persons_row_dates_one_session_only():
    day = "2019-05-20"
    assert dated(["P1_a1.wav", "P1_a2.wav"], of_person=day)[0] == [day, day]
    assert dated(["P1_2025-03-04.wav", "P1.wav"], of_person=day) == (["2025-03-04", ""], [])
    assert dated(["P1_visit1.wav", "P1_visit2.wav"], of_person=day)[0] == ["", ""]
    tags = ["2025-03-04 10:00:00", "2025-06-04 10:00:00"]
    assert dated(["P1_a.m4a", "P1_b.m4a"], tags, of_person=day)[0] == tags
