"""How well repeated syllables are found: against planted truth, in rooms, and among other sounds.

    python benchmarks/syllables.py [splices] [files] [rooms] [wrong] [words] [television]
        [vot] [groups]
    python benchmarks/syllables.py --plots FOLDER

The recipe was developed on italian-speech's odd-numbered people, with `--develop`. Without it, the
splices, rooms and words use the even-numbered people and other seeds.
"""

import argparse
import os
import time
from functools import cache
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from degradations import in_room
from scipy import ndimage, signal
from sklearn.metrics import roc_auc_score

from phonara.core.errors import Rejection
from phonara.tasks.syllables import TASK
from phonara.validate.reliability import agreement_icc
from phonara.voice.decode import decode
from phonara.voice.recording import Recording
from phonara.voice.syllable_peaks import find_peaks
from phonara.voice.voice_onset import voice_onset_times

DATA = Path(os.environ["PHONARA_DATA"])
RATE = 16_000


@cache
def sound(file):
    return decode(DATA / file).resampled(RATE).samples


def listed(folder):
    files = pd.read_csv(DATA / folder / "files.csv")
    return files.assign(file=folder + "/" + files["file"])


def italian(*tasks, develop=None):
    files = listed("italian-speech").query("task in @tasks")
    return files if develop is None else files[files["id"].str[2:].astype(int) % 2 == develop]


def ddktor():
    return {
        row.task: sound(row.file)[round(row.start_s * RATE) : round(row.end_s * RATE)]
        for row in listed("ddktor").itertuples()
    }


def measure(samples):
    return TASK.measure_recording(Recording(samples, RATE))


def cut_syllables(samples, drop_db):
    """By one threshold on the plain level, which clean trains allow: not by the task's method."""
    level = 10 * np.log10(ndimage.uniform_filter1d(samples**2, RATE // 50).clip(1e-12))
    runs = ndimage.find_objects(ndimage.label(level > level.max() - drop_db)[0])
    pieces = [samples[run] for (run,) in runs if run.start and run.stop < len(samples)]
    usual = np.median([len(each) for each in pieces if len(each) > 0.06 * RATE])
    return [
        each / np.abs(each).max()
        for each in pieces
        if 0.7 < len(each) / usual < 1.4 and np.abs(each).max() > 0.4 * np.abs(samples).max()
    ]


def splice(pieces, rate, random, varied=False):
    """A train that varies by 4% in time and 1.5 dB in level, fades, and has up to two breaths.

    If `varied`, trains differ as speakers do: by 2 to 15% in time, and by 20% in acceleration.
    """
    count = int(random.integers(max(6, 2 * rate), 6 * rate + 6))
    spread, trend = random.uniform((0.02, -0.2), (0.15, 0.2)) if varied else (0.04, 0)
    beats = random.lognormal(trend * np.linspace(-1, 1, count), spread) / rate
    breaths = random.choice(np.arange(2, count - 2), random.integers(min(3, count // 5)), False)
    steps = beats.copy()
    steps[breaths] += random.uniform(1, 1.6, len(breaths)) * max(0.5, 1 / rate)
    onsets = 0.5 + np.cumsum(steps) - steps
    levels_db = np.linspace(0, -random.uniform(0, 20), count) + random.normal(0, 1.5, count)
    train = random.normal(0, 1e-4, round((steps.sum() + 1) * RATE))
    for onset, beat, level_db in zip(onsets, beats, levels_db, strict=True):
        piece = pieces[random.integers(len(pieces))][: round(0.7 * beat * RATE)].copy()
        fall = len(piece) // 3
        piece[-fall:] *= np.cos(np.linspace(0, np.pi / 2, fall)) ** 2
        train[round(onset * RATE) :][: len(piece)] += 0.3 * piece * 10 ** (level_db / 20)
    band = signal.butter(2, (500, 3000), "bandpass", fs=RATE, output="sos")
    for index in breaths:  # simulated, and about 20 dB under the first syllable
        breath = signal.sosfilt(band, random.normal(0, 0.02, 5600)) * np.hanning(5600)
        train[round((onsets[index] + beats[index]) * RATE) :][:5600] += breath
    return train, count, 1 / np.median(np.delete(beats[:-1], breaths))


def spliced(develop, seed=2, varied=False):
    random = np.random.default_rng(1 if develop else seed)
    sources = [(f, cut_syllables(sound(f), 20)) for f in italian("pa", "ta", develop=develop).file]
    fast = [(k, cut_syllables(each, 17)) for k, each in ddktor().items() if k != "pataka"]
    for name, pieces in sources + 2 * fast:
        for rate in random.choice(np.arange(1, 10), 5, replace=False) if pieces else ():
            yield name, rate, *splice(pieces, rate, random, varied)


def splices(develop):
    rows = []
    trains = spliced(True) if develop else chain(spliced(False, 11), spliced(False, 12))
    for _, rate, train, count, true_rate in trains:
        row = measure(train)
        error = abs(row.get("syllable_rate", np.inf) / true_rate - 1)
        rows.append(
            (rate, row["quality"] == "ok", row.get("syllable_count") == count, error < 0.02)
        )
    table = pd.DataFrame(rows, columns=["rate", "measured", "count exact", "rate within 2%"])
    print(table.groupby("rate").mean().round(3), f"\nall {len(table)} trains:")
    print(table.drop(columns="rate").mean().round(3).to_string())


@cache
def real_rows():
    files = italian("pa", "ta").reset_index(drop=True)
    sounds, start = [sound(each) for each in files.file], time.process_time()
    rows = pd.DataFrame(map(measure, sounds))
    print(f"{(time.process_time() - start) / len(rows):.3f} s a file, decoding aside")
    return rows.assign(id=files["id"], group=files["id"].str[:2], task=files["task"])


def files(develop):
    print(real_rows().groupby(["task", "group"])["quality"].value_counts().to_string())
    for name, samples in ddktor().items():
        row = measure(samples)
        print("ddktor", name, row.get("syllable_count"), row.get("syllable_rate"))


def rooms(develop):
    sets = {
        "self-paced": [sound(each) for each in italian("pa", "ta", develop=develop).file],
        "ddktor": list(ddktor().values()),
        "spliced, 4 to 9 a second": [t[2] for t in spliced(develop, 13, True) if t[1] >= 4][::8],
    }
    for name, trains in sets.items():
        rows = []
        for k, samples in enumerate(trains):
            clean = measure(samples)
            rows += [(clean, measure(in_room(samples, 7 * k + room))) for room in range(7)]
        share = np.mean([heard["quality"] == "ok" for _, heard in rows])
        print(f"{name}: {share:.3f} of {len(rows)} measured")
        for each in TASK.measures:
            pairs = np.array([[row.get(each.name) for row in pair] for pair in rows], float)
            pairs = pairs[np.isfinite(pairs).all(axis=1)]
            icc = agreement_icc(pairs).value or np.nan
            print(f"  {each.name}: ICC {icc:.3f}, bias {np.diff(pairs).mean():+.3f}")


def wrong(develop):
    sets = {task: italian(task).file for task in ("i", "u", "phrases", "reading")}
    sets["sentences"] = [*listed("autovot").file, *listed("fda-pitch").file]
    sets["noises"] = listed("rooms-noise").query("kind == 'noise'").file
    for name, paths in sets.items():
        reasons = [measure(sound(each)).get("reason", "MEASURED")[:50] for each in paths]
        print(name, pd.Series(reasons).value_counts().to_dict())


def words(develop):
    """Another speaker's sentence, as loud as the train, 0.5 s or more before or after it."""
    random, sentences, results = (
        np.random.default_rng(1 if develop else 2),
        listed("fda-pitch").file,
        [],
    )
    trains = [sound(each) for each in italian("pa", "ta", develop=develop).file]
    for train in trains + list(ddktor().values()):
        for order in (1, -1):
            said = sound(random.choice(sentences))
            parts = [said * np.abs(train).max() / np.abs(said).max(), np.zeros(RATE // 2), train]
            count = measure(np.concatenate(parts[::order])).get("syllable_count")
            is_same = count == measure(train).get("syllable_count")
            results.append("rejected" if count is None else "same count" if is_same else "other")
    print(pd.Series(results).value_counts().to_dict())


def television(develop):
    """Another speaker's sentences go on through the train, so many decibels under it."""
    random, sentences = np.random.default_rng(1 if develop else 3), listed("fda-pitch").file
    sets = {
        "self-paced": [sound(each) for each in italian("pa", "ta", develop=develop).file],
        "fast": [*ddktor().values(), *[each[2] for each in spliced(develop) if each[1] >= 4][::6]],
    }
    for (name, trains), under_db in product(sets.items(), (20, 12, 6)):
        results = []
        for train in trains:
            said = np.resize(
                np.concatenate(list(map(sound, random.choice(sentences, 5)))), len(train)
            )
            gain = loudness(train) / loudness(said) * 10 ** (-under_db / 20)
            clean, heard = measure(train), measure(train + gain * said)
            if "reason" in heard or "reason" in clean:
                results.append("rejected")
            elif abs(heard["syllable_rate"] / clean["syllable_rate"] - 1) > 0.05:
                results.append("rate off by 5%")
            else:
                is_same = heard["syllable_count"] == clean["syllable_count"]
                results.append("same count" if is_same else "other count")
        print(name, under_db, pd.Series(results).value_counts().to_dict())


def loudness(samples):
    return np.quantile(ndimage.uniform_filter1d(samples**2, 480), 0.98) ** 0.5


def vot(develop):
    """Of the vowel, as the task marks it, that holds the moment 20 ms after the marked voicing."""
    stops = listed("autovot")
    errors = []
    for row in stops.itertuples():
        said = Recording(sound(row.file), RATE)
        peaks = find_peaks(said)
        index = np.searchsorted(peaks.end_s, row.vot_start_s + row.vot_ms / 1000 + 0.02)
        errors.append(
            1000 * voice_onset_times(said, peaks.start_s, peaks.end_s)[index] - row.vot_ms
        )
    stops = stops.assign(error_ms=errors, found=np.isfinite(errors), close=np.abs(errors) <= 10)
    summary = {"error_ms": "median", "found": "mean", "close": "mean"}
    print(stops.groupby(["id", "stop"]).agg(summary).round(2))
    print(f"{stops['close'].sum()} of {len(stops)} within 10 ms")


def groups(develop):
    """One value a person. The AUC is above 0.5 where patients' values are higher."""
    names = [each.name for each in TASK.measures] + ["level_db", "duration_s"]
    people = real_rows().groupby(["group", "id"])[names].mean()
    for name in names:
        values = people[name].dropna()
        auc = roc_auc_score(values.index.get_level_values("group") == "PD", values)
        medians = values.groupby("group").agg(["median", "size"]).round(3).to_numpy().tolist()
        print(f"{name}: controls, patients {medians}, AUC {auc:.2f}")


def plots(folder):
    from matplotlib.figure import Figure

    np.seterr(divide="ignore")  # digital silence has no level
    trains = {Path(each).stem: sound(each) for each in italian("pa", "ta").file} | ddktor()
    folder.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(trains), 36):
        figure = Figure(figsize=(18, 14))
        for axes, name in zip(figure.subplots(12, 3).flat, list(trains)[first:], strict=False):
            axes.specgram(
                trains[name][::2],
                NFFT=128,
                Fs=RATE / 2,
                noverlap=64,
                cmap="Greys",
                vmin=-110,
            )
            try:
                for mark in TASK.segment(Recording(trains[name], RATE)).tiers["syllables"]:
                    axes.axvspan(mark.start_s, mark.end_s, 0.75, 1, facecolor="red", alpha=0.6)
            except Rejection as rejection:
                name += f": {rejection}"[:50]
            axes.set(yticks=[], xticks=[]), axes.set_title(name, fontsize=9, pad=1)
        figure.subplots_adjust(0.005, 0.005, 0.995, 0.985, 0.02, 0.2)
        figure.savefig(folder / f"marks{first // 36 + 1}.png")


if __name__ == "__main__":
    PARTS = {
        each.__name__: each
        for each in (splices, files, rooms, wrong, words, television, vot, groups)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--plots", type=Path)
    given = parser.parse_args()
    if given.plots:
        plots(given.plots)
    for part in given.parts or (() if given.plots else PARTS):
        print(f"\n# {part}")
        PARTS[part](given.develop)
