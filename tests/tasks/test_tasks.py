"""The interface of tasks. Every sound and picture here is simulated."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile
from typer.testing import CliRunner

import phonara
from phonara import PhonaraError, tasks
from phonara.cli.main import app
from phonara.core.measure import plain_name
from phonara.tasks.speech import Segments
from phonara.tasks.task import Options
from phonara.tasks.vowel import Vowel
from phonara.voice.recording import Recording
from phonara.voice.synthesis import synthesise

RATE = 8000
CLAPS = '''
"""Clapping."""

from phonara.core.errors import Rejection
from phonara.core.measure import Measure
from phonara.tasks.speech import Interval, Segments, SpeechTask, Tier


class Claps(SpeechTask):
    name = "claps"
    instructions = "Clap as fast as you can."
    measures = (Measure("clap_rate", "Clap rate", "Hz", "Claps a second", possible=(0, 20)),)
    tiers = (Tier("claps", ("clap",)),)

    def segment(self, signal):
        from phonara.voice.frames import runs

        claps = runs(abs(signal.samples) > 0.05, bridge=signal.rate_hz // 50)
        if len(claps) < 3:
            raise Rejection(f"Too few claps: 3 are needed. {self.instructions}")
        marks = [Interval(a / signal.rate_hz, b / signal.rate_hz, "clap") for a, b in claps]
        return Segments((marks[0].start_s, marks[-1].end_s), {"claps": marks})

    def measure(self, signal, segments):
        starts = [each.start_s for each in segments.tiers["claps"]]
        return {"clap_rate": (len(starts) - 1) / (starts[-1] - starts[0])}


TASK = Claps()
'''


def claps(rate_hz, seconds=3):
    times = np.arange(seconds * RATE) / RATE
    return np.random.default_rng(0).normal(0, 0.15, len(times)) * (times * rate_hz % 1 < 0.2)


@pytest.fixture
def with_claps(add_module):
    def forget():
        for each in vars(tasks).values():
            getattr(each, "cache_clear", lambda: None)()

    add_module("phonara.tasks", CLAPS)
    forget()
    yield
    forget()


def test_a_new_task_is_one_module(with_claps, tmp_path, no_audits):
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return result.stdout

    folder, sheet, table = tmp_path / "claps", tmp_path / "people.csv", tmp_path / "claps.csv"
    folder.mkdir()
    rates = {f"P{k}": 5 - 2 * (k % 2) + k / 50 for k in range(20)}
    for name, rate_hz in rates.items():
        wavfile.write(folder / f"{name}.wav", RATE, claps(rate_hz))
    pd.DataFrame({"id": list(rates), "group": ["HC", "PD"] * 10}).to_csv(sheet, index=False)

    report = ("--report", tmp_path / "r.html")
    run("measure", folder, "--task", "claps", "--people", sheet, "-o", table, "--jobs", 1)
    run("measure", folder / "P0.wav", "--task", "claps", *report, "--jobs", 1)
    assert "Clap rate 5 Hz" in report[1].read_text(encoding="utf-8")
    listed = {each["name"]: each for each in json.loads(run("measures", "--json"))}
    assert (listed["clap_rate"]["set"], listed["clap_rate"]["unit"]) == ("claps", "Hz")

    cohort = phonara.read(table)
    assert cohort.measures == ["clap_rate"]
    assert cohort.measure("clap_rate").title == "Clap rate, Hz"
    found = dict(zip(cohort.person, cohort.table["clap_rate"], strict=True))
    assert found == pytest.approx(rates, rel=0.01)
    assert cohort.conditions().iloc[0].tolist() == ["phonara-claps-1", "telephone", "light or none"]

    quick = {"models": "linear", "folds": 2, "repeats": 1}
    assert phonara.evaluate(cohort, "group", **quick).models["linear"].beats_baseline
    said = phonara.predict(phonara.train(cohort, "group", **quick), [folder / "P3.wav"])
    assert said["prediction"].tolist() == ["PD"]
    few = phonara.measure(claps(0.5), rate=RATE, task="claps").table
    assert few["reason"][0].startswith("Too few claps")


def test_a_span_in_the_sheet_limits_where_a_task_looks(with_claps):
    sheet = pd.DataFrame({"id": ["a"], "span_start_s": [3.0]})
    both = {"a": np.r_[claps(2), claps(5)]}
    row = phonara.measure(both, rate=RATE, task="claps", people=sheet).table.iloc[0]
    assert (row["flags"], row["span_start_s"]) == ("manual", pytest.approx(3, abs=0.01))
    assert row["clap_rate"] == pytest.approx(5, rel=0.01)


def test_segments_given_by_hand_go_through_the_same_measure_and_rules():
    low, high = (synthesise(f0_hz=f0, duration_s=1.5, rate_hz=RATE).samples for f0 in (110, 220))
    sound, task = Recording(np.r_[low, np.zeros(RATE), high], RATE), Vowel(Options(classic=True))
    assert task.measure_recording(sound)["reason"].startswith("Two voices")
    rows = [
        task.measure_recording(sound, segments=Segments(span))
        for span in ((2.7, 3.8), (1.6, 2.4), (3, 9))
    ]
    assert (round(rows[0]["f0_mean"]), rows[0]["flags"]) == (220, "manual")
    assert rows[0]["hnr"] == task.measure(sound, Segments((2.7, 3.8)))["hnr"]
    assert [row["reason"].partition(":")[0] for row in rows[1:]] == ["Silence", "Bad span"]


def test_an_unknown_task_is_told_the_known_ones():
    with pytest.raises(PhonaraError, match=r"no task 'vowl'.*vowel, meander and spiral"):
        phonara.measure(".", task="vowl")


def test_no_two_measures_share_a_name():
    for each in tasks.all_measures():
        assert {tasks.find_measure(plain_name(n)) for n in (each.name, *each.aliases)} == {each}


@pytest.mark.parametrize(
    ("column", "value", "shown"),
    [
        ("MDVP:Jitter(%)", 0.00681, "0.68%"),
        ("unvoiced_fraction", 0.125, "12.5%"),
        ("hnr", 21.34, "21.3 dB"),
        ("f2_median", 1116.8, "1117 Hz"),
        ("rpde", 0.43475, "0.435"),
        ("her_feature", np.nan, "n/a"),
    ],
)
def test_a_value_is_shown_in_its_measures_unit(column, value, shown):
    assert tasks.describe_column(column).show(value) == shown


def test_finding_the_tasks_imports_nothing_heavy():
    code = "import sys, phonara.tasks as t; t.all_measures(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
