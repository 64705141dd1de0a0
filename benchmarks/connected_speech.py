"""Reading and the monologue against planted and recorded truths: docs/connected-speech.md.

python benchmarks/connected_speech.py [--development] [PART ...]

The recipe was set on the development speakers, and is reported on the others. The parts are pauses,
syllables, pitch, rooms, wrong_task, other_voices, groups and speed.
"""

import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from degradations import in_room
from scipy import signal
from sklearn.metrics import roc_auc_score

from phonara.core.errors import Rejection
from phonara.tasks.reading import Reading
from phonara.tasks.task import Options
from phonara.validate.reliability import agreement_icc
from phonara.voice.decode import decode
from phonara.voice.frames import runs
from phonara.voice.praat import as_sound
from phonara.voice.recording import Recording

DATA, RATE = Path(os.environ["PHONARA_DATA"]), 16_000
DEVELOPMENT = "--development" in sys.argv
TASK = Reading(Options(classic=True))
NAMES = [each.name for each in TASK.measures if each.name in TASK.columns]


def files(folder, *tasks, everyone=False):
    table = pd.read_csv(DATA / folder / "files.csv")
    table["path"] = [DATA / folder / each for each in table["file"]]
    if tasks:
        table = table[table["task"].isin(tasks)]
    if everyone:
        return table
    is_development = table["id"].str.fullmatch(r"(HC|PD|YC)\d[13579]|S1054|rl")
    return table[is_development == DEVELOPMENT]


@cache
def sound(path):
    return decode(path).resampled(RATE).samples


def measure(samples, rate=RATE):
    return TASK.measure_recording(Recording(samples, rate))


@cache
def clean(path):
    return measure(sound(path))


def spliced(samples, random):
    """Stretches that Praat's intensity shows to have no pause, with the room's sound between."""
    intensity = as_sound(Recording(samples, RATE)).to_intensity(200, 0.005)
    level, at = intensity.values[0], (intensity.xs() * RATE).astype(int)
    stretches = runs(level > np.quantile(level, 0.95) - 20, least=60)
    blocks = Recording(samples, RATE).blocks(RATE // 5)
    room = min((each for each in blocks if each.std() > 0), key=np.std)
    pieces, pauses = [np.resize(room, RATE // 2)], []
    for start, end in stretches:
        pieces.append(samples[at[start] : at[end - 1]])
        length_s, start_s = 0.05 * 40 ** random.uniform(), sum(map(len, pieces)) / RATE
        pieces.append(np.resize(np.r_[room, room[::-1]], round(length_s * RATE)))
        pauses.append((start_s, start_s + length_s))
    return np.concatenate(pieces), np.array(pauses[:-1])


def pauses():
    random = np.random.default_rng(int(DEVELOPMENT))
    made = [spliced(sound(each), random) for each in files("italian-speech", "phrases")["path"]]
    for name, hear in (("as recorded", lambda samples, _: samples), ("in rooms", in_room)):
        errors_s, found_count = [], 0
        for number, (samples, planted) in enumerate(made):
            try:
                marks = TASK.segment(Recording(hear(samples, number), RATE)).tiers["pauses"]
            except Rejection as rejection:
                print(f"  Its pauses count as missed: {rejection}")
                continue
            found = np.array([each[:2] for each in marks if each.label == "pause"])
            found_count += len(found)
            for start, end in planted:
                shared = np.minimum(found[:, 1], end) - np.maximum(found[:, 0], start)
                joint = np.maximum(found[:, 1], end) - np.minimum(found[:, 0], start)
                if (shared / joint).max() > 0.5:
                    errors_s.append(np.ptp(found[np.argmax(shared / joint)]) - (end - start))
        count = sum(len(planted) for _, planted in made)
        print(
            f"Pauses {name}: F-score {2 * len(errors_s) / (count + found_count):.3f} of {count} "
            f"({found_count} found); median error of length {1000 * np.median(errors_s):+.0f} ms"
        )


def syllables():
    table = files("autovot")
    counts = pd.Series([clean(each).get("syllable_count") for each in table["path"]], table.index)
    errors = counts.astype(float).fillna(0) / table["syllables"] - 1
    print(
        f"Syllables: mean absolute error {errors.abs().mean():.1%}, bias {errors.mean():+.1%}, in "
        f"{len(table)} sentences; {counts.isna().sum()} rejected, which count as wholly wrong"
    )


def pitch():
    table = files("fda-pitch")
    for first in (0, 10):
        sounds, times_s, truths = [], [], []
        for path in table["path"][first : first + 10]:
            truths.append(np.loadtxt(path.with_suffix(".f0ref")))
            times_s.append(sum(map(len, sounds)) / RATE + 0.015 * np.arange(len(truths[-1])))
            sounds.append(sound(path))
        recording, truth = Recording(np.concatenate(sounds), RATE), np.concatenate(truths)
        at_s, f0_hz = TASK.pitch(recording, TASK.segment(recording))
        ratios = np.interp(np.concatenate(times_s), at_s, f0_hz)[truth > 0] / truth[truth > 0]
        kept, row = ratios[~np.isnan(ratios)], TASK.measure_recording(recording)
        voiced_s = 0.015 * np.diff(runs(truth > 0, least=2)).mean()
        print(
            f"Pitch: gross errors {(abs(kept - 1) > 0.2).mean():.2%} of the "
            f"{len(kept) / len(ratios):.0%} of voiced frames that count; f0_sd_st "
            f"{row['f0_sd_st']:.2f} against {12 * np.log2(truth[truth > 0]).std():.2f}; "
            f"voiced_duration_s {row['voiced_duration_s']:.3f} against {voiced_s:.3f}"
        )


def rooms():
    paths = list(files("italian-speech", "phrases")["path"].repeat(3))
    before = pd.DataFrame(map(clean, paths))
    after = pd.DataFrame(measure(in_room(sound(each), k)) for k, each in enumerate(paths))
    both = (before["quality"] == "ok") & (after["quality"] == "ok")
    print(f"Rooms: {both.sum()} of {len(paths)} pairs measured")
    for name in NAMES:
        known = before[name].notna() & after[name].notna()
        first, second = before[name][known], after[name][known]
        bias = (second - first).mean() / first.mean()
        icc = agreement_icc(np.c_[first, second]).value
        print(f"  {name}: ICC {icc:.2f}, bias {bias:+.0%}, of {known.sum()}")


def tally(name, rows):
    said = [row["reason"][:52] if "reason" in row else row["flags"] or "ok" for row in rows]
    print(f"{name}: {pd.Series(said).value_counts().to_dict()}")


def whispered(samples, random):
    """Noise under the speech's own spectral envelope."""
    transform = signal.ShortTimeFFT(signal.windows.hann(320, sym=False), 80, RATE)
    cepstra = np.fft.irfft(np.log(abs(transform.stft(samples)) + 1e-9), axis=0)
    cepstra[24:-23] = 0
    noise = transform.stft(random.normal(size=len(samples)))
    whisper = transform.istft(noise * np.exp(np.fft.rfft(cepstra, axis=0).real), k1=len(samples))
    return signal.lfilter([1, -0.95], 1, whisper) / 10


def wrong_task():
    tally("Held vowels", map(clean, files("italian-speech", "i", "u")["path"]))
    tally("Syllable trains", map(clean, files("italian-speech", "pa", "ta")["path"]))
    fast = files("ddktor", everyone=True)[["path", "start_s", "end_s"]].to_numpy()
    tally(
        "Fast trains", (measure(Recording(sound(p), RATE).part(a, b).samples) for p, a, b in fast)
    )
    noises = files("rooms-noise", everyone=True).query("kind == 'noise'")
    tally("Noises", map(clean, noises["path"]))
    random, speech = np.random.default_rng(0), files("italian-speech", "phrases")["path"]
    tally("Whispers", (measure(whispered(sound(each)[: 10 * RATE], random)) for each in speech))


def other_voices():
    """Each speaker with one of the other sex, who interrupts or talks throughout."""
    people = pd.read_csv(DATA / "italian-speech/people.csv")
    table = files("italian-speech", "phrases").merge(people, on="id")
    women, men = (list(part["path"]) for _, part in table.groupby("sex"))
    pairs = [*zip(women, men, strict=False), *zip(men, women, strict=False)]
    before = pd.DataFrame(clean(own) for own, _ in pairs)
    mixes = {
        "Interrupted for 5 s": lambda own, other: np.r_[own, other[: 5 * RATE], own],
        "Taking equal turns": lambda own, other: np.r_[own, other],
        "A voice 25 dB down": lambda own, other: own + np.resize(other, len(own)) / 17.8,
        "A voice 15 dB down": lambda own, other: own + np.resize(other, len(own)) / 5.6,
    }
    for name, mix in mixes.items():
        rows = [
            measure(mix(sound(own), sound(other) * sound(own).std() / sound(other).std()))
            for own, other in pairs
        ]
        tally(
            name, ({"reason": "Two voices"} if "Two" in str(r.get("reason")) else r for r in rows)
        )
        names = ["f0_sd_st", "speech_rate", "pause_fraction"]
        changes = (pd.DataFrame(rows).reindex(columns=names) / before[names] - 1).abs()
        print(f"  median and largest change: {changes.agg(['median', 'max']).round(2).to_dict()}")


def groups():
    table = files("italian-speech", "phrases", "reading", everyone=not DEVELOPMENT)
    table = table[["id", "task", "path"]].join(pd.DataFrame(map(clean, table["path"]), table.index))
    table["is_patient"] = table["id"].str.startswith("PD")
    for (task, is_patient), part in table.groupby(["task", "is_patient"]):
        tally(f"{task}, {'patients' if is_patient else 'controls'}", map(clean, part["path"]))
    if DEVELOPMENT:
        return
    names = [*NAMES, "noise_db", "level_db"]
    people = table[table["task"] == "phrases"].groupby("id")[[*names, "is_patient"]].mean()
    print(f"Phrases of {people['is_patient'].value_counts().to_dict()} people, by is_patient")
    random = np.random.default_rng(0)
    for name in names:
        controls, patients = (part.dropna() for _, part in people.groupby("is_patient")[name])
        truth = np.r_[np.zeros(len(controls)), np.ones(len(patients))]
        draws = (
            np.r_[*(random.choice(g, len(g)) for g in (controls, patients))] for _ in range(500)
        )
        low, high = np.quantile([roc_auc_score(truth, each) for each in draws], [0.025, 0.975])
        print(
            f"  {name}: medians {controls.median():.3g}, {patients.median():.3g}; AUC of higher in "
            f"patients {roc_auc_score(truth, np.r_[controls, patients]):.2f} ({low:.2f}-{high:.2f})"
        )


def speed():
    samples = sound(files("italian-speech", "reading")["path"].iloc[0])
    for name, task in (("Without cpps", TASK), ("With cpps", Reading())):
        start = time.process_time()
        task.measure_recording(Recording(samples, RATE))
        print(f"{name}: {(time.process_time() - start) * 60 * RATE / len(samples):.2f} s a minute")


if __name__ == "__main__":
    for part in (pauses, syllables, pitch, rooms, wrong_task, other_voices, groups, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1 + DEVELOPMENT:
            part()
            sys.stdout.flush()
