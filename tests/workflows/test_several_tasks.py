"""Several tasks in one recording. Every sound here is simulated, but for ddktor's."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import phonara
from phonara import PhonaraError
from phonara.voice.connected.synthesis import synthesise_speech
from phonara.voice.syllable_synthesis import synthesise_syllables
from phonara.voice.synthesis import synthesise
from phonara.voice.textgrid import GridTier, parse, serialise

RATE = 8000
needs_praat = pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")


@pytest.fixture(scope="module")
def sounds():
    vowel = synthesise(f0_hz=120, duration_s=1.5, rate_hz=RATE).samples
    train = synthesise_syllables(syllable_rate=5, count=10, rate_hz=RATE)[0].samples
    speech = synthesise_speech(pauses_s=[0.3, 0.5], words_a_phrase=2).recording.resampled(RATE)
    return {"a": vowel, "pataka": train, "rainbow": speech.samples, "i": np.zeros(RATE)}


@pytest.fixture
def session(sounds, tmp_path, monkeypatch):
    """Writes v/P1.wav and g/P1.TextGrid, and gives the marks."""
    monkeypatch.chdir(tmp_path)
    Path("v").mkdir(), Path("g").mkdir()

    def write(*items, labels=None, tier="tasks", name="P1", gain=1):
        gap, pieces, marks = np.random.default_rng(0).normal(0, 0.01, 1001), [], []
        for item, label in zip(items, labels or items, strict=True):
            start = sum(map(len, pieces)) + len(gap)
            pieces += [gap, sounds[item]]
            marks.append((start / RATE, (start + len(sounds[item])) / RATE, label))
        whole = gain * np.concatenate([*pieces, gap])
        wavfile.write(f"v/{name}.wav", RATE, whole.astype(np.float32))
        Path(f"g/{name}.TextGrid").write_bytes(
            serialise(len(whole) / RATE, [GridTier(tier, marks)])
        )
        return marks

    return write


def measure(corrections="g", **options):
    return phonara.measure("v", corrections=corrections, classic=True, **options)


def tiers(path):
    return {tier.name: tier.labelled for tier in parse(Path(path).read_bytes()).tiers}


def edit(path, **changed):
    grid = parse(Path(path).read_bytes())
    own = [tier for tier in grid.tiers if tier.name not in changed]
    own += [GridTier(*each) for each in changed.items()]
    Path(path).write_bytes(serialise(grid.end_s, own))


def test_each_part_is_measured_exactly_as_if_it_were_cut_out(session, sounds):
    items = ["a", "pataka", "i", "rainbow", "a"]
    marks = session(*items, labels=["a", "DDK pa-ta-ka", "[i\u02d0]", " Rainbow ", "A 2"])
    table = measure().table
    assert list(table["item"]) == items
    assert list(table["quality"]) == ["ok", "ok", "rejected", "ok", "ok"]
    assert table["flags"].str.contains("manual").all()
    assert tuple(table.loc[2, ["span_start_s", "span_end_s"]]) == marks[2][:2]
    for k in (0, 1, 3):
        row = table.loc[k]
        wavfile.write("cut.wav", RATE, sounds[items[k]].astype(np.float32))
        cut = phonara.measure("cut.wav", task=row["task"], classic=True).table.loc[0]
        times = ["span_start_s", "span_end_s"]
        assert list(row[times] - marks[k][0]) == pytest.approx(list(cut[times]), abs=1e-7)
        same = cut.index.drop(["file", "item", "flags", *times])
        pd.testing.assert_series_equal(row[same], cut[same], check_names=False, check_exact=True)


@pytest.mark.parametrize("tier", ["Task", " TASKS ", "Mary", "span"])
def test_any_one_clear_tier_marks_the_tasks(session, tier):
    session("a", "pataka", tier=tier)
    assert list(measure().table["task"]) == ["vowel", "syllables"]


def test_times_with_decimal_commas_are_refused_and_not_cut_short(session):
    session("a")
    path = Path("g/P1.TextGrid")
    path.write_text(path.read_text().replace("0.125125", "0,125125"))
    assert "decimal commas" in measure().table["reason"][0]


def test_a_textgrid_beside_its_recording_is_passed_over_only_if_it_is_not_given(session):
    session("a")
    shutil.move("g/P1.TextGrid", "v")
    assert [each.code for each in measure("v").findings] == ["tasks"]
    assert [each.code for each in measure(None).findings] == ["passed-over", "unused-textgrids"]


def test_a_single_span_names_the_task_only_if_nothing_else_does(session):
    session("pataka", tier="span")
    assert measure().table["syllable_count"][0] == 10
    assert measure(task="vowel").table["task"][0] == "vowel"


def test_an_unknown_label_is_named_and_never_guessed_at(session):
    marks = session("a", "rainbow", labels=["a", "raeding"])
    result = measure()
    assert list(result.table["quality"]) == ["ok", "rejected"]
    assert "correct its label in g/P1.TextGrid" in result.table["reason"][1]
    assert any("raeding" in each.message for each in result.findings)
    session("a", "rainbow", labels=["a", "raeding"], tier="Mary")
    assert re.match(r"Bad TextGrid.*Mary.*raeding", measure().table["reason"][0])
    edit("g/P1.TextGrid", Mary=marks[:1], John=marks[:1])
    assert "could each mark the tasks" in measure().table["reason"][0]


@needs_praat
def test_the_written_textgrid_goes_through_praat_and_can_be_corrected(session):
    marks = session("a", "pataka", "rainbow", "i")
    first, written = measure(textgrids="out").table, tiers("out/P1.TextGrid")
    assert written["tasks"] == marks
    spans = first[["span_start_s", "span_end_s"]][:3].to_numpy()
    np.testing.assert_allclose([mark[:2] for mark in written["span"]], spans)
    assert len(written["syllables"]) == first["syllable_count"].sum()
    before = Path("out/P1.TextGrid").read_bytes()
    script = 'Read from file: "out/P1.TextGrid"\n{}\nSave as short text file: "out/P1.TextGrid"\n'
    for step, lost in (("", 0), ('Set interval text: 4, 4, ""', 1)):
        Path("s.praat").write_text(script.format(step))
        subprocess.run(["praat", "--no-pref-files", "--run", "s.praat"], check=True, timeout=30)
        again = measure("out", textgrids="out").table
        assert again["syllable_count"][1] == 10 - lost
        pd.testing.assert_frame_equal(again.drop([1] * lost), first.drop([1] * lost))
        assert len(tiers("out/P1.TextGrid")["syllables"]) == len(written["syllables"]) - lost
        if not lost:
            assert Path("out/P1.TextGrid").read_bytes() == before
    assert measure("out").table["syllable_count"][1] == 9


def test_marks_left_as_written_follow_a_changed_task(session):
    marks = session("a", "pataka", labels=["a", "a"])
    edit("g/P1.TextGrid", tasks=[marks[0], (marks[1][0], marks[1][1] - 0.9, "pa")])
    assert measure(textgrids="g").table["syllable_count"][1] < 10
    edit("g/P1.TextGrid", tasks=[marks[0], (*marks[1][:2], "pa")])
    assert measure().table["syllable_count"][1] == 10


def test_tasks_can_be_marked_in_the_textgrid_of_the_whole_file(session):
    marks = session("a", "pataka")
    expected = measure().table
    measure(None, textgrids="out")
    edit("out/P1.TextGrid", tasks=marks)
    pd.testing.assert_frame_equal(measure("out").table, expected)


def test_nothing_that_a_person_marked_is_lost(session):
    marks = session("a")
    own = [GridTier("Mary", marks), GridTier("my bell", [(0.5, 0.5, 'a "click"')], True)]
    Path("g/P1.TextGrid").write_bytes(serialise(marks[0][1] + 1001 / RATE, own))
    measure(textgrids="g")
    kept = tiers("g/P1.TextGrid")
    assert (kept["tasks"], kept["my bell"], len(kept["span"])) == (marks, own[1].marks, 1)
    shutil.copytree("g", "other")
    edit("other/P1.TextGrid", tasks=[(*marks[0][:2], "u")])
    for corrections in (None, "other"):
        assert "kept-textgrids" in [f.code for f in measure(corrections, textgrids="g").findings]
        assert tiers("g/P1.TextGrid") == kept


def test_another_recordings_tasks_are_refused(session):
    session("a", "a")
    measure(textgrids="out")
    session("a", "a", gain=0.5)
    assert measure("out").table["reason"].str.contains("for another recording").all()
    session("a")
    assert measure("out").table["reason"].str.contains("recording lasts").all()


def test_a_sheet_may_list_a_file_once_for_each_task(session):
    marks = session("a", "pataka")
    sheet = pd.DataFrame(marks[::-1], columns=["span_start_s", "span_end_s", "task"])
    sheet = sheet.assign(file="P1.wav", id="P1", note=["second", "first"])
    by_grid, by_sheet = measure().table, measure(None, people=sheet, textgrids="out")
    pd.testing.assert_frame_equal(by_sheet.table[by_grid.columns], by_grid)
    assert list(by_sheet.table["note"]) == ["first", "second"]
    assert {each.level for each in by_sheet.findings} == {"note"}
    pd.testing.assert_frame_equal(measure("out", people=sheet).table, by_sheet.table)
    assert "Bad span" in measure(None, people=sheet.assign(span_end_s=[99, 1.6])).table["reason"][1]
    with pytest.raises(PhonaraError, match=r"spans of P1\.wav that overlap"):
        measure(None, people=sheet.assign(span_start_s=0))


@pytest.mark.slow
def test_a_session_is_one_day_and_resumes(session):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    session("a", "a", "pataka", name="P1_2026-03-01")
    session("a", name="P2_2026-03-02", gain=0.5)
    options = {"file_pattern": "{id}_{date}", "per": "day", "output": "t.csv"}
    with pytest.raises(KeyboardInterrupt):
        measure(progress=interrupt, **options)
    session_grid = "g/P1_2026-03-01.TextGrid"
    edit(session_grid, tasks=tiers(session_grid)["tasks"][1:])
    assert list(measure(**options).table["vowel.takes"]) == [1, 1]
    session("a", "a", "pataka", name="P1_2026-03-01")
    result = measure(**options)
    assert list(result.table["vowel.takes"]) == [2, 1]
    assert list(result.recordings["recorded_at"]) == ["2026-03-01"] * 3 + ["2026-03-02"]


@pytest.mark.slow
def test_a_model_predicts_from_the_marked_tasks(session, no_audits):
    session("a", "pataka")
    measured = measure().table
    row, noise = measured.loc[[1] * 12].reset_index(drop=True), np.linspace(-1, 1, 12)
    table = row.assign(
        id=range(12),
        score=noise + 0.2 * np.cos(np.pi * np.arange(12)),
        syllable_rate=row["syllable_rate"] + noise,
    )
    table = table.assign(file=[f"{name}.wav" for name in "abcdefghijkl"])
    model = phonara.train(
        table, "score", inputs="syllable_rate", models="linear", folds=2, repeats=1
    )
    predicted = phonara.predict(model, "v", corrections="g")["prediction"]
    assert list(predicted) == pytest.approx([np.nan, 0], abs=0.15, nan_ok=True)


@pytest.mark.slow
def test_the_report_draws_and_plays_only_what_was_measured(session):
    session("a", "rainbow", "pataka", labels=["a", "<b>chat", "pa"])
    measure().write_report("r.html", sound=True)
    page = Path("r.html").read_text(encoding="utf-8")
    assert (page.count("data:image/jpeg"), page.count("<audio")) == (2, 2)
    assert "<b>chat" not in page
    assert re.search(r"syllables pa.*\d to .* s", page)


def test_a_long_file_is_told_how_to_mark_its_tasks(sounds, tmp_path):
    samples = np.r_[np.zeros(301 * RATE), sounds["a"]]
    sheet = pd.DataFrame({"file": ["P1"], "id": "P1", "span_start_s": 301, "span_end_s": 302.5})
    [reason] = phonara.measure(samples, rate=RATE).table["reason"]
    assert re.match(r"Too long: the limit is 5 minutes.*'tasks'.*corrections", reason)
    table = phonara.measure({"P1": samples}, rate=RATE, people=sheet, classic=True).table
    assert table["f0_mean"][0] == pytest.approx(120, abs=1)


@pytest.mark.slow
def test_the_windows_of_ddktor_give_the_same_on_two_workers(data, tmp_path):
    windows = pd.read_csv(data / "ddktor/files.csv")
    marks = list(windows[["start_s", "end_s", "task"]].itertuples(index=False, name=None))
    for name in "ab":
        shutil.copy(data / "ddktor/ddk_example.flac", tmp_path / f"{name}.flac")
        (tmp_path / f"{name}.TextGrid").write_bytes(serialise(22.313, [GridTier("task", marks)]))
    table = phonara.measure(tmp_path, corrections=tmp_path, jobs=2).table
    by_sheet = phonara.measure(data / "ddktor", people=windows).table
    assert list(table["item"]) == ["pa", "ta", "ka", "pataka"] * 2
    assert list(table["syllable_rate"]) == list(by_sheet["syllable_rate"]) * 2
    assert table["syllable_rate"].between(4, 9).all()
