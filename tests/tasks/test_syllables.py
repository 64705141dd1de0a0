"""Syllable repetition. The sounds are simulated, unless a test asks for `data`."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import phonara
from phonara.tasks.speech import Interval, Segments
from phonara.tasks.syllables import TASK
from phonara.voice.decode import decode
from phonara.voice.recording import Recording
from phonara.voice.syllable_synthesis import synthesise_syllables
from phonara.voice.synthesis import synthesise

RATE = 16_000


def train(**settings):
    return synthesise_syllables(**settings)[0].samples


def measure(*parts):
    return TASK.measure_recording(Recording(np.concatenate(parts), RATE))


def by_hand(starts, length_s=0.1):
    marks = [Interval(each, each + length_s, "syllable") for each in starts]
    segments = Segments((0.3, 5.0), {"syllables": marks})
    return TASK.measure_recording(Recording(train(count=30), RATE), segments=segments)


def words(count):
    random, parts = np.random.default_rng(0), []
    for _ in range(count):
        formants_hz = random.uniform((270, 850, 2400), (800, 2300, 3100))
        settings = {"f0_hz": random.uniform(170, 250), "duration_s": random.uniform(0.08, 0.3)}
        vowel = synthesise(formants_hz=formants_hz, rate_hz=RATE, **settings)
        parts += [vowel.samples, np.zeros(random.integers(300, 2000))]
    return np.concatenate(parts)


def gated(samples):
    return samples * np.tile(
        np.r_[np.zeros(1600), signal.windows.tukey(1600)], len(samples) // 3200
    )


@pytest.mark.parametrize("f0_hz", [85, 220])
@pytest.mark.parametrize("rate", [0.6, 2, 5, 9])
def test_each_onset_is_found_in_a_fading_train_with_a_breath(rate, f0_hz):
    sound, onsets = synthesise_syllables(
        syllable_rate=rate, count=16, f0_hz=f0_hz, decay_db_per_s=-1.2 * rate, breaths_after=[5]
    )
    marks = TASK.segment(sound).tiers["syllables"]
    assert [each.start_s for each in marks] == pytest.approx(onsets, abs=0.015)
    row, intervals = TASK.measure_recording(sound), np.delete(np.diff(onsets), 4)
    assert row["syllable_rate"] == pytest.approx(1 / np.median(intervals), rel=0.02)
    assert row["syllable_interval_cv"] < 0.06
    assert row["loudness_decay_db_per_s"] == pytest.approx(-1.2 * rate, rel=0.1)
    assert row["vowel_duration_s"] == pytest.approx(min(0.55 / rate, 0.3), abs=0.02)
    assert "breaths" in row["flags"]


def test_a_train_that_speeds_up_has_a_negative_acceleration():
    assert measure(train(acceleration=-20))["syllable_acceleration"] == pytest.approx(-20, abs=3)


@pytest.mark.parametrize("vot_s", [0.015, 0.06])
def test_the_voice_onset_time_is_the_planted_one(vot_s):
    row = measure(train(syllable_rate=4, vot_s=vot_s))
    assert row["vot_s"] == pytest.approx(vot_s, abs=0.005)
    assert row["burst_fraction"] > 0.9


def test_there_is_no_voice_onset_time_where_noise_hides_the_bursts():
    sound = train()
    band = signal.butter(6, 2000, "highpass", fs=RATE, output="sos")
    row = measure(
        sound + signal.sosfilt(band, np.random.default_rng(0).normal(0, 0.05, len(sound)))
    )
    assert (row["syllable_count"], row["vot_s"]) == (24, None)


def test_a_very_breathy_voice_is_no_whisper():
    assert measure(train(syllable_rate=3, hnr_db=0))["syllable_count"] == 24


def test_slow_soft_uneven_and_breathy_repetition_is_measured_and_flagged():
    row = measure(train(syllable_rate=1.5, count=20, interval_cv=0.3, hnr_db=5) / 50)
    assert row["syllable_count"] == 20
    assert {"slow", "soft", "uneven"} <= set(row["flags"].split())
    assert measure(train())["flags"] is None


def test_the_measures_follow_marks_made_by_hand():
    intervals = [0.2] * 4 + [1.5] + [0.25] * 4
    row = by_hand(0.4 + np.r_[0, np.cumsum(intervals)])
    expected = {
        "syllable_count": 10,
        "syllable_rate": 1 / 0.225,
        "syllable_interval_cv": 0.025 * np.sqrt(8 / 7) / 0.225,
        "syllable_acceleration": 25,
        "vowel_duration_s": 0.1,
        "speech_s": 1.0,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert "manual" in row["flags"]


def test_the_rate_needs_four_syllables_and_the_variation_eight():
    rows = {count: measure(train(count=count)) for count in (3, 4, 7, 8)}
    assert rows[3]["reason"].startswith("Too few syllables: 3")
    assert by_hand([])["reason"].startswith("Too few syllables: 0")
    assert rows[4]["syllable_rate"] == pytest.approx(6, rel=0.05)
    for name in ("syllable_interval_cv", "syllable_acceleration"):
        assert rows[7][name] is None
        assert np.isfinite(rows[8][name])


def test_words_around_the_train_are_left_out():
    alone, around = measure(train()), measure(words(7), train(), words(3))
    assert (around["syllable_count"], around["flags"]) == (24, "other-speech")
    assert around["speech_s"] == pytest.approx(alone["speech_s"], abs=0.03)


def test_a_short_demonstration_is_left_out_and_a_long_one_is_a_question():
    examiner = {"f0_hz": 210, "formants_hz": (850, 1400, 2900)}
    assert measure(train(count=3, **examiner), train())["syllable_count"] == 24
    assert measure(train(count=12, **examiner), train())["reason"].startswith("Two voices")


def test_speech_that_goes_on_through_the_train_is_rejected_unless_it_is_faint():
    sound = train(syllable_rate=1.5, count=14)
    television = np.resize(words(30), len(sound))
    assert measure(sound + television / 6)["reason"].startswith("Two voices")
    assert measure(sound + television / 100)["syllable_count"] == 14


def test_another_voice_that_runs_into_the_train_is_rejected():
    assert measure(train()[: -RATE + 1500], words(8))["reason"].startswith("Two voices")


def test_trains_of_one_syllable_are_pooled_with_a_flag():
    row = measure(train(count=12), np.zeros(RATE), train(count=12, seed=1))
    assert (row["syllable_count"], row["flags"]) == (24, "several-trains breaths")


def test_the_background_is_that_of_the_pauses():
    sound = train()
    row = measure(sound + np.random.default_rng(0).normal(0, 10 ** (-55 / 20), len(sound)))
    assert row["noise_db"] == pytest.approx(-55, abs=1)


def whisper():
    noise = np.random.default_rng(0).normal(0, 0.1, 4 * RATE)
    return gated(
        sum(signal.lfilter(*signal.iirpeak(hz, 8, RATE), noise) for hz in (730, 1090, 2440))
    )


@pytest.mark.parametrize(
    ("sound", "said"),
    [
        (lambda: synthesise(rate_hz=RATE).samples, "held vowel"),
        (lambda: synthesise(rate_hz=RATE, loudness_tremor=0.4).samples, "held vowel"),
        (lambda: words(40), "sounds like speech"),
        (lambda: np.zeros(RATE), "Silence"),
        (lambda: np.random.default_rng(0).normal(0, 0.1, 3 * RATE), "Noise"),
        (whisper, "do not whisper"),
        (lambda: train(syllable_rate=3, hnr_db=-40), "do not whisper"),
        (lambda: gated(0.3 * np.sin(np.arange(3 * RATE) * 0.2)), "beep"),
    ],
)
def test_the_wrong_task_is_told_what_it_sounds_like_and_what_to_do(sound, said):
    row = measure(sound())
    assert said in row["reason"]
    assert row["reason"].endswith(TASK.instructions)
    assert "syllable_count" not in row


def test_the_task_is_known_by_its_name():
    row = phonara.measure(train(rate_hz=44_100), rate=44_100, task="syllables").table.iloc[0]
    assert (row["syllable_count"], row["recipe"]) == (24, "phonara-syllables-1")


def test_real_fast_syllables_are_counted_as_on_their_spectrogram(data):
    sound = decode(data / "ddktor/ddk_example.flac")
    windows = pd.read_csv(data / "ddktor/files.csv").itertuples()
    rows = [TASK.measure_recording(sound.part(each.start_s, each.end_s)) for each in windows]
    assert [row["syllable_count"] for row in rows] == [15, 15, 15, 30]
    assert TASK.measure_recording(sound)["reason"].startswith("Several tasks")


@pytest.mark.parametrize("name", ["PD08_2017", "PD13_2017", "PD14_2016"])
def test_a_patients_uneven_rough_or_falling_syllables_are_measured(name, data):
    assert TASK.measure_file(data / f"italian-speech/ta/{name}_ta1.flac")["quality"] == "ok"
