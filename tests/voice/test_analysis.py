import re
from dataclasses import replace

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call
from scipy import signal

from phonara.tasks.task import Options
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tasks.vowel import Vowel
from phonara.tasks.vowel_measures import CLASSIC
from phonara.voice.recording import Recording
from phonara.voice.synthesis import synthesise

RATE = 16_000
RANDOM = np.random.default_rng(0)
EE, OO = (270, 2300, 3000, 3600), (300, 870, 2250, 3400)


def vowel(**settings):
    return synthesise(**{"duration_s": 2, "rate_hz": RATE} | settings).samples


def hiss(seconds, level=1.0):
    return level * np.random.default_rng(1).normal(size=round(seconds * RATE))


def measured(*parts, classic=True, **overrides):
    return Vowel(Options(**overrides, classic=classic)).measure_recording(
        Recording(np.concatenate(parts), RATE)
    )


def test_jitter_shimmer_and_hnr_are_those_of_praats_voice_report_on_the_stated_span():
    recording = synthesise(f0_hz=185, duration_s=1.6, jitter=0.008, shimmer=0.05, hnr_db=18)
    row = Vowel(Options(classic=True)).measure_recording(recording)
    whole = parselmouth.Sound(recording.samples, 44_100)
    sound = whole.extract_part(round(row["span_start_s"], 7), round(row["span_end_s"], 7))
    floor, ceiling = row["pitch_floor_hz"], row["pitch_ceiling_hz"]
    pitch = sound.to_pitch_cc(pitch_floor=floor, pitch_ceiling=ceiling)
    objects = [sound, pitch, call([sound, pitch], "To PointProcess (cc)")]
    report = call(objects, "Voice report", 0, 0, floor, ceiling, 1.3, 1.6, 0.03, 0.45)
    printed = {
        "jitter_local": "Jitter (local)", "jitter_rap": "Jitter (rap)", "jitter_ppq5": "Jitter "
        "(ppq5)",
        "shimmer_local": "Shimmer (local)", "shimmer_apq11": "Shimmer (apq11)", "f0_mean": "Mean "
        "pitch",
        "hnr": "Mean harmonics-to-noise ratio", "shimmer_db": "Shimmer (local, dB)",
    }  # fmt: skip
    for name, label in printed.items():
        number, percent = re.search(re.escape(label) + r": ([\d.]+)(%?)", report).groups()
        assert row[name] * (100 if percent else 1) == pytest.approx(float(number), abs=0.00051)


@pytest.mark.parametrize("f0_hz", [58, 85, 125, 220, 340, 520, 760])
@pytest.mark.parametrize(
    "voice", [{}, {"jitter": 0.015, "shimmer": 0.08, "hnr_db": 10}], ids=["clear", "rough"]
)
def test_planted_pitch_is_recovered_from_deep_to_high(f0_hz, voice):
    assert measured(vowel(f0_hz=f0_hz, **voice))["f0_mean"] == pytest.approx(f0_hz, rel=0.01)


def test_a_telephone_that_loses_the_fundamental_does_not_raise_the_pitch():
    band = signal.butter(6, (300, 3400), "bandpass", fs=RATE, output="sos")
    row = measured(signal.sosfilt(band, vowel(f0_hz=95, hnr_db=12)))
    assert row["f0_mean"] == pytest.approx(95, rel=0.01)


@pytest.mark.parametrize(
    ("setting", "planted", "names"),
    [
        ("jitter", [0.002, 0.005, 0.01, 0.02], ["jitter_local", "jitter_rap", "ppe", "rpde"]),
        ("shimmer", [0.02, 0.04, 0.08, 0.16], ["shimmer_local", "shimmer_db", "shimmer_apq5"]),
        ("hnr_db", [5, 12, 19, 26], ["hnr", "cpps"]),
    ],
)
def test_planted_faults_of_the_voice_come_out_in_order_and_near_their_size(setting, planted, names):
    quiet = {"jitter": 0.001, "shimmer": 0.01, "hnr_db": 45}
    rows = [
        measured(vowel(**quiet | {setting: each}), classic="cpps" not in names) for each in planted
    ]
    for name in names:
        assert (np.diff([row[name] for row in rows]) > 0).all()
    assert [row[names[0]] for row in rows] == pytest.approx(planted, rel=0.25)


def test_tremor_formants_and_breaks_are_found():
    samples = vowel(duration_s=3, tremor_hz=5.5, pitch_tremor=0.03)
    row = measured(samples, classic=False)
    assert {each.name for each in VOWEL.measures} <= row.keys()
    assert (row["pitch_tremor_rate"], row["pitch_tremor_depth"]) == pytest.approx(
        (5.5, 0.03), rel=0.06
    )
    assert row["f0_sd_st"] == pytest.approx(12 * np.log2(1.03) / np.sqrt(2), rel=0.1)
    assert [row[f"f{n}_median"] for n in (1, 2, 3)] == pytest.approx([730, 1150, 2500], rel=0.06)
    assert row["voice_breaks"] == 0

    loud = measured(vowel(tremor_hz=4, loudness_tremor=0.3), classic=False)
    assert (loud["loudness_tremor_rate"], loud["loudness_tremor_depth"]) == pytest.approx(
        (4, 0.3), rel=0.06
    )
    for start in (0.9, 1.9):
        samples[round(start * RATE) : round((start + 0.15) * RATE)] = hiss(0.15, 0.003)
    assert measured(samples)["voice_breaks"] == 2


def test_subharmonics_are_flagged_and_do_not_halve_the_pitch():
    row = measured(vowel(f0_hz=150, subharmonic=0.35))
    assert row["f0_mean"] == pytest.approx(150, rel=0.01)
    assert "subharmonics" in row["flags"]
    assert measured(vowel(hnr_db=8))["subharmonic_fraction"] < 0.05


WORD = np.r_[vowel(duration_s=0.2, f0_hz=170, formants_hz=EE), vowel(duration_s=0.25, f0_hz=150)]
BEFORE = {
    "silence": np.zeros(RATE),
    "a breath": np.r_[hiss(0.6, 0.05), hiss(0.2, 0.001)],
    "a word": np.r_[WORD, hiss(0.15, 0.001)],
    "another vowel, with no pause": vowel(duration_s=0.6, formants_hz=EE),
    "a knock": np.r_[hiss(0.01, 8), np.zeros(RATE // 2)],
}


@pytest.mark.parametrize("name", BEFORE)
def test_what_comes_before_the_vowel_is_left_out(name):
    alone, row = measured(vowel()), measured(BEFORE[name], vowel(), np.zeros(5000))
    start = len(BEFORE[name]) / RATE
    assert start < row["span_start_s"] < start + 0.25 < start + 1.75 < row["span_end_s"] < start + 2
    for measure in ("f0_mean", "jitter_local", "shimmer_local", "hnr"):
        assert row[measure] == pytest.approx(alone[measure], rel=0.03)


@pytest.mark.parametrize(
    "change", [lambda x: x / 50, lambda x: -x, lambda x: x / np.abs(x).max(), lambda x: x + 0.3]
)
def test_level_polarity_and_offset_change_nothing(change):
    alone, row = measured(vowel()), measured(change(vowel()))
    for each in CLASSIC:
        assert row[each.name] == pytest.approx(alone[each.name], rel=0.01)


def test_a_long_vowel_is_measured_in_its_middle():
    row = measured(vowel(duration_s=9))
    assert (row["span_start_s"], row["span_end_s"]) == pytest.approx((2.5, 6.5), abs=0.03)


TIME = np.arange(3 * RATE) / RATE
SYLLABLES = [
    vowel(duration_s=0.22, f0_hz=110 + 9 * (n % 4), formants_hz=[EE, OO, (730, 1150, 2500)][n % 3])
    for n in range(14)
]
BAD = {
    "Silence": [np.zeros(3 * RATE), hiss(3, 1e-4), np.full(RATE, 0.2)],
    "Noise": [
        hiss(3, 0.1),
        signal.lfilter([1], [1, -0.98], hiss(3, 0.02)),
        np.pad(vowel(), RATE) + hiss(4, 0.09),
    ],
    "Too short": [vowel(duration_s=0.1), np.pad(vowel(duration_s=0.6), RATE)],
    "Clipped": [
        np.clip(4 * vowel(), -1, 1),
        np.clip(10 * vowel(), -1, 1) / 3,
        signal.resample_poly(np.clip(20 * vowel(rate_hz=24_000), -1, 1), 2, 3),
    ],
    "Not a sustained vowel": [np.concatenate(SYLLABLES), np.tile(np.pad(WORD, 3000), 6)],
    "Not a voice": [
        np.sin(2 * np.pi * 440 * TIME) / 2,
        sum(np.sin(100 * np.pi * n * TIME) / (5 * n) for n in (1, 2, 3)),
    ],
}


@pytest.mark.parametrize(
    ("cause", "index"), [(cause, n) for cause in BAD for n in range(len(BAD[cause]))]
)
def test_a_bad_recording_gets_its_reason_and_no_measures(cause, index):
    row = measured(BAD[cause][index])
    assert (row["quality"], row["reason"].partition(":")[0]) == ("rejected", cause)
    assert not row.keys() & {each.name for each in VOWEL.measures}


def test_a_very_disordered_voice_is_no_bad_recording():
    voice = vowel(jitter=0.03, shimmer=0.15, hnr_db=4, pitch_tremor=0.08, loudness_tremor=0.5)
    assert measured(hiss(1, 0.001), voice)["f0_mean"] == pytest.approx(120, rel=0.03)


def test_a_loud_breath_before_a_hoarse_voice_is_not_a_noisy_room():
    voice = vowel(hnr_db=8)
    assert measured(hiss(0.7, voice.std() / 3), voice)["quality"] == "ok"


def test_a_user_can_choose_the_span_and_the_pitch_range():
    two = (vowel(f0_hz=110, duration_s=3), np.zeros(RATE), vowel(f0_hz=200, duration_s=1))
    assert "span_start_s" in measured(*two)["reason"]
    row = measured(*two, span_start_s=4.1, span_end_s=4.9, pitch_floor_hz=75, pitch_ceiling_hz=600)
    assert (round(row["f0_mean"]), row["span_start_s"], row["pitch_ceiling_hz"]) == (200, 4.1, 600)
    assert row["flags"] == "manual"
    # The sheet may overrule the octave.
    row = measured(vowel(f0_hz=200), pitch_floor_hz=70, pitch_ceiling_hz=140)
    assert (round(row["f0_mean"]), row["flags"]) == (100, "manual")
    assert measured(*two, span_start_s=3.1, span_end_s=3.9)["reason"].startswith("Silence")
    assert measured(*two, span_end_s=9)["reason"].startswith("Bad span")


def test_telephone_sound_is_known_even_after_upsampling():
    wide = synthesise(duration_s=1.5)
    narrow = wide.resampled(8000).resampled(44_100)
    rounded = [
        replace(each, samples=(each.samples * 2**15).round() / 2**15) for each in (wide, narrow)
    ]
    assert [
        Vowel(Options(classic=True)).measure_recording(each)["bandwidth_hz"] for each in rounded
    ] == [
        22_050,
        4000,
    ]
