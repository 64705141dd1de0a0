"""Checking and correcting in Praat. Every sound here is simulated."""

import base64
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call
from scipy.io import wavfile
from typer.testing import CliRunner

import phonara
from phonara import PhonaraError
from phonara.cli.main import app
from phonara.voice.syllable_synthesis import synthesise_syllables
from phonara.voice.synthesis import synthesise
from phonara.voice.textgrid import parse

RATE = 8000
LOW, HIGH = (synthesise(f0_hz=f0, duration_s=1.5, rate_hz=RATE).samples for f0 in (110, 220))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, samples=LOW):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(tmp_path / name, RATE, samples)

    return save


def measure(paths="v", **options):
    return phonara.measure(paths, classic=True, **options)


def mark_span(path, start_s, end_s, form="Save as text file"):
    grid = parselmouth.read(str(path))
    call(grid, "Remove tier", 1)
    call(grid, "Insert interval tier", 1, "Span ")
    for time_s in (start_s, end_s):
        call(grid, "Insert boundary", 1, time_s)
    call(grid, "Set interval text", 1, 2, "ɐː")
    call(grid, form, str(path))


def written(folder):
    return sorted(each.relative_to(folder).as_posix() for each in folder.rglob("*.TextGrid"))


def test_only_an_edited_textgrid_changes_its_row(here, tmp_path):
    here("v/one/a.wav"), here("v/two/a.wav", HIGH)
    first = measure(textgrids="g").table
    assert written(tmp_path / "g") == ["one/a.TextGrid", "two/a.TextGrid"]
    mark_span(tmp_path / "g/one/a.TextGrid", *first.loc[0, ["span_start_s", "span_end_s"]])
    pd.testing.assert_frame_equal(measure(corrections="g").table, first, check_exact=True)

    mark_span(tmp_path / "g/two/a.TextGrid", 0.4, 1.2)
    sheet = pd.DataFrame(
        {"file": ["two/a.wav"], "id": "P1", "span_start_s": 0.4, "span_end_s": 1.2}
    )
    by_sheet = measure(people=sheet).table[first.columns]
    pd.testing.assert_frame_equal(measure(corrections="g").table, by_sheet, check_exact=True)
    assert by_sheet["flags"].fillna("").tolist() == ["", "manual"]

    alone = measure("v/two/a.wav", corrections="g")
    assert alone.table["span_start_s"][0] == 0.4
    assert alone.findings == ()
    (tmp_path / "g/two/a.TextGrid").unlink()
    assert measure("v/two", corrections="g").findings == ()
    shutil.copy("g/one/a.TextGrid", "g/one/b.TextGrid")
    [stray] = measure("v/two", corrections="g").findings
    assert "1 TextGrid of no recording here, so unused: one/b.TextGrid" in stray.message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["Save as text file", "Save as short text file"])
def test_each_form_of_textgrid_is_read(here, tmp_path, form, encoding):
    here("v/a.wav"), (tmp_path / "g").mkdir()
    path = tmp_path / "g/a.textgrid"
    parselmouth.TextGrid(0, 1.5, ["span", "notes"], ["notes"]).save(str(path))
    mark_span(path, 0.4, 1.2, form)
    path.write_text(path.read_text(encoding="utf-16"), encoding=encoding, newline="\r\n")
    assert measure(corrections="g").table["span_end_s"][0] == 1.2


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
@pytest.mark.parametrize("form", ["text", "short text"])
def test_a_textgrid_goes_through_praat_and_comes_back_unchanged(here, tmp_path, form):
    here("v/a.wav"), here("v/b.wav", np.r_[LOW, np.zeros(RATE), HIGH]), (tmp_path / "p").mkdir()
    first = measure(textgrids="g").table
    steps = 'Read from file: "g/{0}.TextGrid"\nSave as {1} file: "p/{0}.TextGrid"\n'
    (tmp_path / "s.praat").write_text("".join(steps.format(name, form) for name in "ab"))
    subprocess.run(["praat", "--no-pref-files", "--run", "s.praat"], check=True, timeout=30)
    again = measure(corrections="p", textgrids="p").table
    pd.testing.assert_frame_equal(again, first, check_exact=True)
    for name in ("a.TextGrid", "b.TextGrid"):  # they were known for unedited, and so replaced
        assert (tmp_path / "p" / name).read_bytes() == (tmp_path / "g" / name).read_bytes()


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_syllables_corrected_in_praat_change_the_measures_and_the_report(here, tmp_path):
    sound, onsets = synthesise_syllables(syllable_rate=4, count=12, interval_cv=0, rate_hz=RATE)
    here("v/a.wav", sound.samples), here("v/b.wav", sound.samples)
    first = measure(task="syllables", textgrids="g").table
    (tmp_path / "s.praat").write_text(
        """
        Read from file: "g/a.TextGrid"
        Replace interval texts: 2, 0, 0, "syllable", "Pa", "Literals"
        Save as short text file: "g/a.TextGrid"
        Read from file: "g/b.TextGrid"
        for k to 6
            Set interval text: 2, 4 * k, ""
        endfor
        Save as text file: "g/b.TextGrid"
        """
    )
    subprocess.run(["praat", "--no-pref-files", "--run", "s.praat"], check=True, timeout=30)
    result = measure(task="syllables", corrections="g")
    pd.testing.assert_series_equal(result.table.loc[0], first.loc[0], check_exact=True)
    row = result.table.loc[1]
    assert (row["syllable_count"], "manual" in row["flags"]) == (6, True)
    assert row["syllable_rate"] == pytest.approx(1 / (onsets[2] - onsets[0]), rel=0.01)
    result.write_report("r.html")
    pictures = re.findall(r'data:image/jpeg[^"]+', (tmp_path / "r.html").read_text("utf-8"))
    assert len(set(pictures)) == 2  # one sound, and one span, with other marks


def test_a_rejected_recording_shows_why_and_can_be_rescued(here, tmp_path):
    here("v/a.wav", np.r_[LOW, np.zeros(RATE), HIGH]), (tmp_path / "v/empty.wav").touch()
    reason = measure(textgrids="g").table["reason"][0]
    assert written(tmp_path / "g") == ["a.TextGrid"]
    grid = parselmouth.read("g/a.TextGrid")
    heard = [call(grid, "Get label of interval", 2, place) for place in (2, 4)]
    assert heard == ["110 Hz", "220 Hz"]
    assert reason in call(grid, "Get label of interval", 3, 1)
    mark_span(tmp_path / "g/a.TextGrid", 2.7, 3.8)
    row = measure(corrections="g").table.iloc[0]
    assert (round(row["f0_mean"]), row["flags"]) == (220, "manual")


def test_an_edited_textgrid_is_never_overwritten(here, tmp_path):
    here("v/a.wav"), here("v/b.wav")
    measure(textgrids="g", corrections="g")
    mark_span(path := tmp_path / "g/a.TextGrid", 0.4, 1.2)
    edited, stale = path.read_bytes(), (tmp_path / "g/b.TextGrid").read_bytes()
    here("v/b.wav", HIGH)
    result = measure(textgrids="g")
    assert "1 edited TextGrid neither used nor replaced: g/a.T" in result.findings[-1].message
    assert (tmp_path / "g/b.TextGrid").read_bytes() != stale
    result = measure(textgrids="g", corrections=tmp_path / "g")
    assert (result.table["flags"][0], result.findings) == ("manual", ())
    measure(textgrids="copy", corrections="g")
    assert path.read_bytes() == (tmp_path / "copy/a.TextGrid").read_bytes() == edited


def test_a_resumed_run_notices_a_changed_textgrid(here, tmp_path):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    here("v/a.wav"), here("v/b.wav", HIGH)
    measure(textgrids="g")
    with pytest.raises(KeyboardInterrupt):
        measure(corrections="g", output="t.csv", progress=interrupt)
    assert "a.wav" in (tmp_path / "t.csv.resume").read_text()
    mark_span(tmp_path / "g/a.TextGrid", 0.4, 1.2)
    assert measure(corrections="g", output="t.csv").table["span_start_s"][0] == 0.4


def test_another_recordings_textgrid_rejects_only_its_row(here, tmp_path):
    here("v/a.wav"), here("v/b.wav", HIGH / 2), here("v/c.wav", LOW[:-1000]), here("v/d.wav")
    measure("v/a.wav", textgrids="g")
    for name in "bc":
        shutil.copy("g/a.TextGrid", f"g/{name}.TextGrid")
    (tmp_path / "g/d.TextGrid").write_text("start,end\n1,2\n")
    reasons = measure(corrections="g").table["reason"]
    assert pd.isna(reasons[0])
    assert reasons[1].startswith("Bad TextGrid: g/b.TextGrid: it was written for another rec")
    assert "to 1.50 s, and the recording lasts 1.38 s" in reasons[2]
    assert "Praat cannot read it" in reasons[3]


def test_names_stay_apart_and_inside_the_folder(here, tmp_path):
    here("v/s/a.wav"), here("v/s/a.flac"), here("w/a.wav")
    measure(["v", "w"], textgrids="g")
    assert written(tmp_path / "g") == ["v/s/a.flac.TextGrid", "v/s/a.wav.TextGrid", "w/a.TextGrid"]
    measure({"../up": LOW, "P01.2": LOW}, rate=RATE, textgrids="h")
    assert written(tmp_path / "h") == ["P01.2.TextGrid", "_./up.TextGrid"]
    shutil.move("g/w/a.TextGrid", "g")
    with pytest.raises(PhonaraError, match="could be of 3 recordings"):
        measure(["v", "w"], corrections="g")
    with pytest.raises(PhonaraError, match="h has no TextGrid of these recordings, only P01"):
        measure(corrections="h")
    with pytest.raises(PhonaraError, match="no folder nowhere"):
        measure(corrections="nowhere")


def test_the_report_keeps_a_textgrids_text_as_text_and_has_sound_only_if_asked(here, tmp_path):
    def report(*more):
        command = "measure v --classic --jobs 1 --corrections g --report r.html"
        assert CliRunner().invoke(app, [*command.split(), *more]).exit_code == 0
        return (tmp_path / "r.html").read_text(encoding="utf-8")

    here("v/a.wav"), (tmp_path / "g").mkdir()
    parselmouth.TextGrid(0, 1.5, ["<b>mine"], []).save("g/a.TextGrid")
    page = report()
    assert "&lt;b&gt;mine" in page
    assert not re.search("<b>mine|<audio|media-src", page)
    [sound] = re.findall(r'data:audio/mpeg;base64,([^"]+)', page := report("--report-sound"))
    assert "media-src data:" in page
    (tmp_path / "played.mp3").write_bytes(base64.b64decode(sound))
    assert measure("played.mp3").table["f0_mean"][0] == pytest.approx(110, abs=1)


def test_a_rejected_voice_that_fills_its_file_gets_a_textgrid(here, tmp_path):
    here("v/a.wav")
    assert measure(task="reading", textgrids="m").table["quality"].tolist() == ["rejected"]
    heard = next(
        t for t in parse((tmp_path / "m/a.TextGrid").read_bytes()).tiers if t.name == "heard"
    )
    assert heard.labelled[0][0] == pytest.approx(0, abs=0.02)


def test_the_marks_of_one_task_never_pass_for_anothers(here, tmp_path):
    here("v/a.wav", synthesise_syllables(rate_hz=RATE)[0].samples)
    measure(task="syllables", textgrids="m")
    mark_span(tmp_path / "m/a.TextGrid", 0.3, 1.9)
    assert "'syllables' of another task" in measure(corrections="m").table["reason"][0]
