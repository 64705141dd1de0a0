"""AVQI and the vowel articulation index. Sounds are simulated, unless a test asks for `data`.

Each expected AVQI is that of the published Praat script, as nkululeko 1.14.1 runs it.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import phonara
from phonara.cohort.days import by_day, for_study
from phonara.voice.connected.synthesis import synthesise_speech
from phonara.voice.decode import decode
from phonara.voice.synthesis import synthesise
from phonara.voice.textgrid import GridTier, serialise

RATE, VAI = 20_000, "vowel_articulation_index"
FORMANTS_HZ = {"a": (730, 1090, 2440), "i": (270, 2290, 3010), "u": (300, 870, 2240)}
CLEAR, HOARSE = 0.751, 5.710
REAL = [
    ("sb", 10, 3, "ALS076", 2.742),
    ("rl", 13, 4, "ALS084", 3.950),
    ("sb", 13, 4, "ALS102", 3.420),
    ("rl", 17, 3, "HC026", 0.218),
    ("sb", 4, 2, "ALS046", 1.594),
]


@cache
def vowel(item="a", hnr_db=30):
    formants_hz = (*FORMANTS_HZ[item], 3500, 4500)
    return synthesise(duration_s=1.4, rate_hz=RATE, hnr_db=hnr_db, formants_hz=formants_hz).samples


@cache
def speech(hnr_db=30):
    samples = synthesise_speech(pauses_s=[0.3], hnr_db=hnr_db).recording.resampled(RATE).samples
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


def measure(*takes, rate=RATE, **options):
    """Each take is a sound and its cells in the sheet."""
    sounds = {f"take{number}": sound for number, (sound, _) in enumerate(takes)}
    rows = [{"file": name, "id": "P1"} | own for name, (_, own) in zip(sounds, takes, strict=True)]
    return phonara.measure(sounds, rate=rate, people=pd.DataFrame(rows), **options)


def pair(hnr_db=30, **cells):
    return (vowel("a", hnr_db), {"task": "a"} | cells), (
        speech(hnr_db),
        {"task": "reading"} | cells,
    )


def real_pair(data, speaker, first, count, voice):
    paths = sorted((data / "fda-pitch").glob(f"{speaker}*.flac"))[first : first + count]
    held = decode(data / f"minsk-als/{voice}_a.flac").resampled(RATE).samples
    return np.concatenate([decode(each).samples for each in paths]), held


@pytest.mark.slow
@pytest.mark.parametrize("case", REAL)
def test_the_avqi_of_real_sound_is_the_published_scripts(case, data):
    said, held = real_pair(data, *case[:-1])
    day = measure((held, {"task": "a"}), (said, {"task": "reading"}), per="day").table
    assert day["avqi"].tolist() == pytest.approx([case[-1]], abs=0.1)


@pytest.fixture(scope="module")
def two_states():
    corners = [(vowel(each), {"task": each, "medication": "on"}) for each in "iu"]
    silence = (np.zeros(RATE), {"task": "a", "medication": "on"})
    return measure(silence, *pair(medication="on"), *corners, *pair(12, medication="off"))


def test_each_state_has_its_own_indices_and_a_saved_table_gives_the_same(two_states, tmp_path):
    days = for_study(two_states.cohort).table
    assert days["medication"].tolist() == ["on", "off"]
    assert days["avqi"].tolist() == pytest.approx([CLEAR, HOARSE], abs=0.02)
    planted = (2290 + 730) / (270 + 300 + 870 + 1090)
    assert days[VAI].tolist() == pytest.approx([planted, np.nan], rel=0.03, nan_ok=True)
    assert days[f"{VAI}_reason"][1].startswith("No formants of /i/ and /u/")

    two_states.table.to_csv(tmp_path / "saved.csv", index=False)
    saved = for_study(phonara.read(tmp_path / "saved.csv"))
    assert {"avqi", VAI} <= set(saved.measures)
    pd.testing.assert_frame_equal(saved.table[["avqi", VAI]], days[["avqi", VAI]])


def test_a_persons_index_is_the_mean_of_whole_days(two_states):
    on = two_states.table.query("medication == 'on'")
    wider = on.assign(corner_f1_hz=on["corner_f1_hz"] * 1.2, avqi=on["avqi"] + 1)
    days = [on, wider, on[on["item"] == "i"].assign(corner_f2_hz=1500.0)]
    table = pd.concat([each.assign(visit=k) for k, each in enumerate(days)], ignore_index=True)
    cohort = phonara.read(table.drop(columns="file"))
    each_day, person = (by_day(cohort, per_person=per).table for per in (False, True))
    assert each_day[VAI].notna().tolist() == [True, True, False]
    assert person[["avqi", VAI]].iloc[0].tolist() == pytest.approx(
        [CLEAR + 0.5, each_day[VAI].mean()], abs=0.02
    )


def test_an_avqi_is_dropped_if_its_vowel_is_later_rejected_or_set_apart(two_states):
    off = two_states.table.query("medication == 'off'")
    rejected = off.assign(quality=["rejected", "ok"])
    assert by_day(phonara.read(rejected)).table["avqi"].isna().all()
    divided = phonara.read(off.assign(room=["x", "y"]))
    assert by_day(divided).table["avqi"].notna().all()
    assert by_day(divided, apart=["room"]).table["avqi"].isna().all()


def test_people_and_days_are_never_joined():
    held, said = pair()
    takes = [
        (held[0], held[1] | {"date": "2026-01-05"}),
        (said[0], said[1] | {"date": "2026-01-06"}),
        (speech(12), said[1] | {"date": "2026-01-05", "id": "P2"}),
    ]
    table = measure(*takes).table
    assert table["avqi"].isna().all()
    assert table["avqi_reason"][1:].str.startswith("No usable /a/").all()


def test_sound_that_has_been_through_16_khz_has_a_reason_and_no_avqi():
    narrow = synthesise(duration_s=1.4, rate_hz=16_000).resampled(44_100).samples
    said = synthesise_speech(pauses_s=[0.3]).recording.resampled(44_100).samples
    day = measure((narrow, {"task": "a"}), (said, {"task": "reading"}), rate=44_100, per="day")
    assert day.table["avqi"].isna().all()
    assert "up to 8,000 Hz" in day.table["avqi_reason"][0]


@pytest.mark.slow
@pytest.mark.parametrize("silence_s", [0, 300])
def test_marks_are_followed_in_a_session_of_any_length(silence_s, tmp_path):
    """A hoarse vowel lies beyond the vowel's span, and hoarse speech is marked as another's."""
    gap = np.zeros(RATE // 2)
    parts = [vowel(), gap, vowel("a", 12), speech(12), speech(), np.zeros(silence_s * RATE)]
    ends = np.cumsum([len(each) / RATE for each in parts]).tolist()
    wavfile.write(tmp_path / "P1.wav", RATE, np.concatenate(parts).astype(np.float32))
    tiers = {
        "tasks": [(0, ends[2], "a"), (ends[2], ends[5], "reading")],
        "span": [(0, ends[0], "span"), (ends[2], ends[4], "span")],
        "pauses": [(ends[2], ends[3], "other")],
        "syllables": [
            (at, at + 0.1, "syllable") for at in np.arange(ends[3] + 0.5, ends[4] - 0.5, 0.3)
        ],
    }
    grid = [GridTier(name, marks) for name, marks in tiers.items()]
    (tmp_path / "P1.TextGrid").write_bytes(serialise(ends[-1], grid))
    table = phonara.measure(tmp_path / "P1.wav", corrections=tmp_path).table
    assert table["avqi"].tolist() == pytest.approx([np.nan, CLEAR], abs=0.1, nan_ok=True)


def many(table, people=24):
    random = np.random.default_rng(0)
    rows = pd.concat(
        [table.assign(id=f"P{k}", group=["HC", "PD"][k % 2]) for k in range(people)],
        ignore_index=True,
    ).drop(columns=["file", "medication"])
    for name in ("avqi", "corner_f1_hz", "hnr", "cpps"):
        rows[name] *= random.normal(1, 0.1, len(rows))
    return rows


@pytest.mark.slow
@pytest.mark.parametrize("inputs", [None, "avqi"])
def test_a_model_gets_the_same_indices_from_files(two_states, inputs, tmp_path, no_audits):
    on = two_states.table.query("medication == 'on' and quality == 'ok'")
    model = phonara.train(many(on), "group", inputs=inputs, models="linear", repeats=1)
    names = {each.name for each in model.card.inputs}
    assert names & {"avqi", VAI} == ({inputs} if inputs else {"avqi", VAI})
    for name, sound in {"task-reading": speech(), **{f"task-{v}": vowel(v) for v in "aiu"}}.items():
        wavfile.write(tmp_path / f"sub-1_{name}.wav", RATE, sound)
    said, expected = (phonara.predict(model, each, extrapolate=True) for each in (tmp_path, on))
    assert said["note"].fillna("").tolist() == [""]
    assert said["probability"].tolist() == pytest.approx(expected["probability"].tolist(), abs=1e-3)


def test_an_index_that_only_some_rows_have_is_no_default_input(two_states, no_audits):
    table = many(two_states.table.query("medication == 'on' and quality == 'ok'"))
    table.loc[table["group"] == "HC", "avqi"] = np.nan
    model = phonara.train(table, "group", models="linear", repeats=1)
    assert {each.name for each in model.card.inputs} & {"avqi", VAI} == {VAI}


def test_swapped_vowels_give_a_reason_and_no_index():
    takes = [(vowel(said), {"task": stated}) for said, stated in ("aa", "iu", "ui")]
    day = measure(*takes, per="day").table.iloc[0]
    assert np.isnan(day[VAI]) and "/i/ and /u/" in day[f"{VAI}_reason"]
    assert "unlike-its-item" in day["vowel.i.flags"]


def test_a_day_has_its_longest_phonation():
    day = measure((vowel(), {}), (vowel()[:RATE], {}), per="day").table
    assert day["vowel.phonation_time_s"][0] == pytest.approx(1.4, abs=0.03)
