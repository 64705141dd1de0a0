"""Phonation time, against simulated vowels of known length."""

import numpy as np
import pytest

import phonara
from phonara.tasks.vowel import TASK as VOWEL
from phonara.voice.phonation import is_cut_off, phonation
from phonara.voice.recording import Recording
from phonara.voice.synthesis import synthesise

RATE = 8000


def vowel(seconds, **options):
    return synthesise(duration_s=seconds, rate_hz=RATE, **options).samples


def hiss(seconds, level=3e-4):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE))


def framed(*parts):
    return Recording(np.concatenate([hiss(0.5), *parts, hiss(0.5)]), RATE)


FADING = vowel(6) * np.logspace(0, -1.5, 6 * RATE)
WORD = vowel(0.25, f0_hz=160, formants_hz=(280, 2300, 3000))


@pytest.mark.parametrize(
    ("parts", "span", "expected"),
    [
        ([FADING], (1, 2), (0.5, 6.5)),
        ([vowel(1), hiss(0.2), vowel(2), hiss(0.15), vowel(1)], (2, 3), (0.5, 4.85)),
        ([vowel(2), hiss(0.8, 0.15), vowel(1)], (1, 2), (0.5, 4.3)),
        ([vowel(2), hiss(0.6, 0.01), vowel(3)], (1, 2), (0.5, 2.5)),
        ([vowel(2), hiss(0.6, 0.01), vowel(3)], (1.5, 5), (3.1, 6.1)),
        ([WORD, hiss(0.15), vowel(2), hiss(0.15), WORD], (1, 2), (0.9, 2.9)),
        ([vowel(2), hiss(0.15), vowel(0.5, f0_hz=190), hiss(0.1), vowel(0.3)], (1, 2), (0.5, 2.5)),
    ],
    ids=["fading", "breaks", "aphonia", "breath", "span across a breath", "words", "a prompt"],
)
def test_it_runs_from_the_first_voicing_to_the_last_on_one_breath(parts, span, expected):
    sound = framed(*parts)
    assert phonation(sound, span) == pytest.approx(expected, abs=0.05)
    assert not is_cut_off(sound, phonation(sound, span))


@pytest.mark.parametrize("kept", [(0, 2), (1, 3)])
def test_a_vowel_that_the_file_cuts_off_is_flagged(kept):
    row = VOWEL.measure_recording(framed(vowel(2)).part(*kept))
    assert row["flags"] == "phonation-cut-off"
    assert row["phonation_time_s"] == pytest.approx(1.5, abs=0.05)


def test_a_model_learns_from_it_only_when_it_is_named(no_audits):
    table = phonara.simulate(people=30, recordings=1).table
    table["phonation_time_s"] = np.where(table["group"] == "PD", 5, 9) + table.index / 100

    def inputs(chosen):
        model = phonara.train(table, "group", inputs=chosen, models="linear", repeats=1)
        return {each.name for each in model.card.inputs}

    assert "phonation_time_s" not in inputs(None) | inputs("vowel")
    assert {"phonation_time_s", "hnr"} <= inputs("vowel,*phonation_time_s")
