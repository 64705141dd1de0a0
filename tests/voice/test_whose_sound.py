"""The span is the speaker's vowel. All sound here is simulated, but for the tests of `data`."""

import io
import re
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from phonara.tasks.task import Options
from phonara.tasks.vowel import Vowel
from phonara.voice.decode import decode
from phonara.voice.encode import encode
from phonara.voice.recording import Recording
from phonara.voice.synthesis import synthesise

RATE = 8000
WOMAN, EE, OO = (850, 1220, 2800), (270, 2300, 3000), (300, 870, 2250)
HEALTHY = {"f0_hz": 130, "jitter": 0.006, "shimmer": 0.04, "hnr_db": 22}
HOARSE = {"f0_hz": 115, "jitter": 0.015, "shimmer": 0.08, "hnr_db": 12, "seed": 1}


def at(db, sound):
    """Against the usual level of a vowel."""
    return sound / sound.std() * 10 ** ((db - 26) / 20)


@cache
def vowel(db=0, **settings):
    return at(db, synthesise(**{"duration_s": 2, "rate_hz": RATE} | settings).samples)


def pause(seconds=0.5):
    return np.zeros(round(seconds * RATE))


def hiss(db, like, seed=0):
    return at(db, np.random.default_rng(seed).normal(size=len(like)))


def buzz(db, like, hertz, harmonics=range(1, 5), drift=0):
    seconds = np.arange(len(like)) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * (1 + drift * np.sin(seconds))) / RATE
    return at(db, sum(np.sin(k * phase + k * k) / np.sqrt(k) for k in harmonics))


def measured(sound, room_db=-50, **overrides):
    heard = sound if room_db is None else sound + hiss(room_db, sound, seed=9)
    return Vowel(Options(**overrides, classic=True)).measure_recording(Recording(heard, RATE))


def cause(row):
    return row.get("reason", "ok").partition(":")[0]


def assert_figures_of(row, alone, hnr_db=1):
    reference = measured(alone)
    assert cause(row) == "ok"
    assert row["f0_mean"] == pytest.approx(reference["f0_mean"], rel=0.005)
    assert row["jitter_local"] == pytest.approx(reference["jitter_local"], rel=0.15)
    assert row["hnr"] == pytest.approx(reference["hnr"], abs=hnr_db)


MAINS = [
    (120, range(1, 5), 0),
    (100, range(1, 21), 0),
    (49.9, range(1, 16, 2), 0),
    (60.1, range(1, 26), 0.0005),
    (100, range(5, 13), 0.0003),
    (180, (1, 2, 3), 0),
]


@pytest.mark.parametrize("mains", MAINS, ids=str)
@pytest.mark.parametrize(("before_s", "after_s"), [(5, 0.5), (0.3, 4)])
def test_buzz_that_outlasts_the_vowel_is_not_measured(mains, before_s, after_s):
    sound = np.r_[pause(before_s), vowel(**HEALTHY), pause(after_s)]
    row = measured(sound + buzz(-25, sound, *mains))
    assert_figures_of(row, vowel(**HEALTHY), hnr_db=2.5)
    assert before_s < row["span_start_s"] < row["span_end_s"] < before_s + 2


@pytest.mark.parametrize("mains", MAINS, ids=str)
@pytest.mark.parametrize("room_db", [None, -20])
def test_buzz_alone_is_not_a_voice(mains, room_db):
    assert cause(measured(buzz(0, pause(4), *mains), room_db)) == "Not a voice"


@pytest.mark.parametrize("codec", [("mp3", "libmp3lame", 64), ("webm", "libopus", 24)], ids=str)
def test_buzz_is_known_through_a_codec(save, codec):
    def through(sound):
        file = save(encode(Recording(sound, RATE).resampled(48_000), *codec))
        return Vowel(Options(classic=True)).measure_file(file)

    sound = np.r_[pause(4), vowel(**HEALTHY), pause()]
    assert through(sound + buzz(-22, sound, 120))["f0_mean"] == pytest.approx(130, rel=0.005)
    assert cause(through(buzz(0, sound, 120))) == "Not a voice"


@pytest.mark.parametrize("mains", MAINS, ids=str)
@pytest.mark.parametrize(("db", "gap_s", "order"), [(0, 0.2, 1), (-10, 0, 1), (-5, 0.2, -1)])
def test_buzz_that_is_absent_during_the_vowel_does_not_count(mains, db, gap_s, order):
    parts = [buzz(db, pause(3), *mains), pause(gap_s), vowel(**HEALTHY)][::order]
    start_s = 3.1 + gap_s if order == 1 else 0.1
    found = measured(np.concatenate(parts))
    chosen = measured(np.concatenate(parts), span_start_s=start_s, span_end_s=start_s + 1.8)
    assert_figures_of(found, vowel(**HEALTHY))
    assert (found["flags"], chosen["flags"]) == (None, "manual")


def test_a_fan_that_stops_is_not_blamed_for_a_hoarse_voice():
    row = measured(np.r_[hiss(-5, pause(3)), vowel(**HOARSE)])
    assert_figures_of(row, vowel(**HOARSE))
    assert "noise_db" not in row


def test_buzz_that_stops_within_the_vowel_counts():
    sound = np.r_[pause(3), vowel(**HEALTHY)]
    sound[: 4 * RATE] += buzz(-15, pause(4), 50, range(1, 21))
    assert "background-noise" in measured(sound)["flags"]


@pytest.mark.parametrize("hertz", [50, 60])
@pytest.mark.parametrize("pause_s", [0, 0.5])
def test_hum_under_the_vowel_is_flagged_or_rejected(hertz, pause_s):
    sound = np.r_[pause(pause_s), vowel(**HEALTHY), pause(pause_s)]
    faint, heard, loud = (measured(sound + buzz(db, sound, hertz, (1, 3))) for db in (-35, -15, -8))
    assert (faint["flags"], "background-noise" in heard["flags"]) == (None, True)
    assert heard["level_db"] - heard["noise_db"] == pytest.approx(15, abs=1.5)
    assert loud["reason"].startswith("Noise: a mains hum")


@pytest.mark.parametrize(
    "voice",
    [
        {"f0_hz": 120, "jitter": 0.0005, "shimmer": 0.005, "hnr_db": 45},
        {"f0_hz": 100, "jitter": 0.001},
        {"f0_hz": 60},
        {"f0_hz": 120, "subharmonic": 0.3},
        {"f0_hz": 120, "formants_hz": EE},
        {"f0_hz": 200, "formants_hz": OO},
    ],
    ids=str,
)
def test_a_monotone_at_the_pitch_of_the_mains_is_a_voice(voice):
    row = measured(np.r_[pause(), vowel(**voice), pause()])
    assert row["f0_mean"] == pytest.approx(voice["f0_hz"], rel=0.005)
    assert "background-noise" not in (row["flags"] or "")


@pytest.mark.parametrize(
    "examiner",
    [
        {"f0_hz": 215, "formants_hz": WOMAN, "duration_s": 3, "db": 6},
        {"f0_hz": 230, "formants_hz": WOMAN, "duration_s": 1.2, "db": -10},
        {"f0_hz": 135, "duration_s": 3, "db": 20},
        {"f0_hz": 90},
    ],
    ids=str,
)
@pytest.mark.parametrize("gap_s", [0, 0.2, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_an_examiners_vowel_is_a_second_voice(examiner, gap_s, order):
    parts = [vowel(**examiner), pause(gap_s), vowel(**HOARSE)][::order]
    assert cause(measured(np.r_[pause(), *parts, pause()])) == "Two voices"


def test_the_examiner_is_not_measured_for_a_patient_who_is_too_rough():
    patient = vowel(f0_hz=105, jitter=0.05, shimmer=0.15, hnr_db=-2, duration_s=2.5)
    assert cause(measured(np.r_[vowel(f0_hz=215), pause(), patient])) == "Two voices"


@pytest.mark.parametrize("voice", [HEALTHY, HOARSE], ids=["healthy", "hoarse"])
@pytest.mark.parametrize(("duration_s", "db"), [(0.45, 0), (0.6, -15), (0.75, 0)])
@pytest.mark.parametrize("order", [1, -1])
def test_the_examiner_is_not_measured_for_a_patient_who_manages_little(
    voice, duration_s, db, order
):
    patient = vowel(db, **voice, duration_s=duration_s)
    parts = [vowel(f0_hz=210, formants_hz=WOMAN), pause(), patient][::order]
    assert cause(measured(np.r_[pause(), *parts, pause()])) == "Two voices"


@pytest.mark.parametrize(("gap_s", "hnr_db"), [(0.2, 22), (0.5, 4)])
def test_a_brief_second_voice_may_be_rough_or_follow_at_once(gap_s, hnr_db):
    patient = vowel(f0_hz=130, jitter=0.02, hnr_db=hnr_db, duration_s=0.7)
    assert cause(measured(np.r_[vowel(f0_hz=210), pause(gap_s), patient, pause()])) == "Two voices"


SHORT_SOUNDS = {
    "okay": lambda: np.r_[
        vowel(f0_hz=180, formants_hz=(500, 850, 2400), duration_s=0.2),
        hiss(-15, pause(0.08)),
        vowel(f0_hz=95, formants_hz=(480, 1900, 2500), duration_s=0.45),
    ],
    "a falling ah": lambda: vowel(f0_hz=190, pitch_tremor=0.25, tremor_hz=1.5, duration_s=0.65),
    "mm": lambda: vowel(f0_hz=95, formants_hz=(250, 1300, 2500), duration_s=0.6),
    "a cough": lambda: (
        vowel(8, f0_hz=250, jitter=0.1, hnr_db=-3, duration_s=0.6)
        * np.geomspace(1, 0.1, len(pause(0.6)))
    ),
    "a beep": lambda: buzz(0, pause(0.6), 880, [1]),
}


@pytest.mark.parametrize("name", SHORT_SOUNDS)
@pytest.mark.parametrize("order", [1, -1])
def test_a_word_or_a_cough_is_no_other_vowel(name, order):
    parts = [SHORT_SOUNDS[name](), pause(), vowel(**HEALTHY)][::order]
    row = measured(np.r_[pause(), *parts, pause()])
    assert (cause(row), row["flags"]) == ("ok", None)


@pytest.mark.parametrize(
    "other",
    [{"f0_hz": 112}, {"f0_hz": 150, "hnr_db": 22}, {"f0_hz": 112, "duration_s": 0.6, "db": -20}],
    ids=str,
)
def test_a_vowel_that_is_passed_over_is_flagged_unless_the_sheet_chose(other):
    sound = np.r_[vowel(**HEALTHY, duration_s=2.5), pause(), vowel(**other)]
    assert measured(sound)["flags"] == "other-vowel"
    assert measured(sound, span_end_s=2.4)["flags"] == "manual"


@pytest.mark.parametrize("f0_hz", [100, 130])
@pytest.mark.parametrize("hnr_db", [-6, -3, 0, 8])
def test_two_voices_are_given_no_pitch_that_was_not_followed(f0_hz, hnr_db):
    patient = vowel(f0_hz=f0_hz, jitter=0.03, shimmer=0.12, hnr_db=hnr_db, duration_s=3)
    reason = measured(np.r_[vowel(f0_hz=210), pause(), patient])["reason"]
    examiners, *patients = map(int, re.findall(r"(\d+) Hz", reason))
    assert examiners == 210
    assert patients == [pytest.approx(f0_hz, rel=0.05)] or (hnr_db <= 0 and "unclear" in reason)


def test_the_sheet_chooses_between_two_voices():
    sound = np.r_[vowel(f0_hz=215, duration_s=3), pause(1), vowel(**HOARSE)]
    assert "215 Hz from 0.0 to 3.0 s" in measured(sound)["reason"]
    assert_figures_of(measured(sound, span_start_s=4.1, span_end_s=5.9), vowel(**HOARSE))


@pytest.mark.parametrize("voice", [HEALTHY, HOARSE], ids=["healthy", "hoarse"])
@pytest.mark.parametrize(("higher", "db"), [(1, 0), (1.1, 5), (0.9, -15)])
def test_one_speakers_repeated_vowel_is_one_reading(voice, higher, db):
    again = vowel(db, **voice | {"f0_hz": voice["f0_hz"] * higher, "duration_s": 1.4, "seed": 2})
    assert_figures_of(measured(np.r_[again, pause(), vowel(**voice)]), vowel(**voice))


def test_many_short_vowels_are_not_speech():
    assert_figures_of(measured(np.tile(np.r_[vowel(**HEALTHY), pause()], 10)), vowel(**HEALTHY))


DISORDERED = {
    "a break of pitch": lambda: np.r_[vowel()[:-240], vowel(f0_hz=165, duration_s=1)[240:]],
    "roughness sets in": lambda: np.r_[vowel(f0_hz=125)[:-240], vowel(**HOARSE)[240:]],
    "a deep tremor": lambda: vowel(pitch_tremor=0.15, loudness_tremor=0.8, duration_s=4),
    "a wandering pitch": lambda: vowel(pitch_tremor=0.15, tremor_hz=0.4, duration_s=4),
    "a loud breath in": lambda: np.r_[
        vowel(-8, hnr_db=-30, duration_s=1.4), pause(0.2), vowel(**HEALTHY)
    ],
}


@pytest.mark.parametrize("name", DISORDERED)
def test_a_disordered_voice_is_not_two(name):
    assert cause(measured(np.r_[pause(), DISORDERED[name](), pause()])) == "ok"


@pytest.mark.parametrize("jitter", [0.03, 0.1, 0.2])
@pytest.mark.parametrize("hnr_db", [-4, 2, 10])
@pytest.mark.parametrize("pause_s", [0, 0.6])
def test_a_very_rough_vowel_is_measured_or_called_so(jitter, hnr_db, pause_s):
    voice = vowel(jitter=jitter, shimmer=0.3, hnr_db=hnr_db, loudness_tremor=0.5, pitch_tremor=0.06)
    row = measured(np.r_[pause(pause_s), voice, pause(pause_s)], room_db=None)
    assert cause(row) in ("ok", "Too rough to measure")


def test_a_faded_tail_is_left_out():
    voice = vowel(**HEALTHY | {"duration_s": 12})
    fade_db = np.interp(np.arange(len(voice)) / RATE, [2.5, 4], [0, -23])
    row = measured(voice * 10 ** (fade_db / 20))
    assert row["span_start_s"] < 0.2 < 2.5 < row["span_end_s"] < 3.6


NOISES = {
    "hiss": lambda like: hiss(0, like),
    "pink": lambda like: np.fft.irfft(
        np.fft.rfft(hiss(0, like)) / np.sqrt(np.fft.rfftfreq(len(like), 1 / RATE) + 10)
    ),
}


@pytest.mark.parametrize(
    ("noise", "shut", "hold_s"),
    [("hiss", 0, 0), ("hiss", 0.01, 0), ("hiss", 0, 0.15), ("pink", 0, 0), ("pink", 0, 0.15)],
)
def test_a_noise_gate_hides_no_noise(noise, shut, hold_s):
    sound = np.r_[pause(), vowel(**HEALTHY), pause()]
    gate = np.full(len(sound), float(shut))
    gate[RATE // 2 : round((2.5 + hold_s) * RATE)] = 1
    noisy, quiet = (sound + at(db, NOISES[noise](sound)) for db in (-6, -40))
    assert cause(measured(noisy, None)) == cause(measured(noisy * gate, None)) == "Noise"
    row = measured(quiet * gate, None)
    assert (row["flags"], row.get("noise_db", 0) > -120) == (None, True)


def of_channels(save, *channels, **overrides):
    heard = [each + hiss(-50, each, seed) for seed, each in enumerate(channels)]
    wavfile.write(file := io.BytesIO(), RATE, np.column_stack(heard).astype("f4"))
    return Vowel(Options(**overrides, classic=True)).measure_file(save(file.getvalue()))


MICROPHONE = np.r_[pause(), vowel(**HEALTHY), pause()]
# The same pulses, with no mouth and no breath.
GLOTTOGRAPH = signal.lfilter(
    [1], [1, -0.95], np.r_[pause(), vowel(**HEALTHY | {"formants_hz": (), "hnr_db": 60}), pause()]
)


@pytest.mark.parametrize(
    "channels",
    [
        (MICROPHONE, at(6, GLOTTOGRAPH)),
        (at(-10, GLOTTOGRAPH), MICROPHONE),
        (0 * MICROPHONE, at(6, GLOTTOGRAPH), MICROPHONE, MICROPHONE / 2),
        (MICROPHONE, np.r_[pause(), vowel(f0_hz=215), pause()]),
    ],
    ids=["louder glottograph", "quieter glottograph", "among four", "examiner's microphone"],
)
def test_two_unlike_channels_are_a_question(save, channels):
    row = of_channels(save, *channels)
    assert (cause(row), "channel=N" in row["reason"]) == ("Two channels", True)
    number = 1 + [each is MICROPHONE for each in channels].index(True)
    assert_figures_of(of_channels(save, *channels, channel=number), MICROPHONE)


@pytest.mark.parametrize(
    "other",
    [
        -MICROPHONE / 2,
        0.8 * np.roll(MICROPHONE, 37),
        0.4 * (MICROPHONE + 0.4 * np.roll(MICROPHONE, 90)),
        at(-40, np.diff(MICROPHONE, prepend=0)),
        hiss(6, MICROPHONE),
        buzz(6, MICROPHONE, 100),
        buzz(6, MICROPHONE, 440, [1]),
    ],
    ids=["inverted", "delayed", "further off", "crosstalk", "hiss", "buzz", "beep"],
)
def test_a_copy_or_a_channel_with_no_voice_is_no_question(save, other):
    row = of_channels(save, other, MICROPHONE)
    assert_figures_of(row, MICROPHONE)
    assert row["channel"] == 2


@pytest.mark.parametrize("person", ["HC06", "HC08"])
def test_a_real_faded_vowel_is_measured_at_its_strong_opening(data, person):
    row = Vowel(Options(classic=True)).measure_file(data / f"italian/{person}_2017_a1.flac")
    assert (row["span_end_s"] < 5, row["level_db"] > -36) == (True, True)


def test_real_hum_is_flagged_though_the_pauses_are_silent(data):
    assert "background-noise" in Vowel().measure_file(data / "italian/HC14_2017_a1.flac")["flags"]


def real(path):
    samples = decode(path).resampled(RATE).samples[: 3 * RATE]
    return at(0, samples * signal.windows.tukey(len(samples), 0.02))


@pytest.mark.slow
def test_most_real_speakers_are_told_apart_and_two_takes_of_one_are_not(data):
    def share_of_two(pairs):
        rows = [measured(np.r_[real(one), pause(0.8), real(other)]) for one, other in pairs]
        return np.mean([cause(row) == "Two voices" for row in rows])

    seconds = sorted((data / "italian").glob("*_a2.flac"))
    assert share_of_two(pairwise(sorted((data / "minsk-als").glob("*.flac")))) > 0.85
    assert (
        share_of_two((each.with_name(each.name.replace("a2", "a1")), each) for each in seconds)
        < 0.1
    )
