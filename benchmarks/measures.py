"""The classic measures beside their peers, on two cores, and over a large batch (Linux).

    python benchmarks/measures.py [speed] [cores] [memory]

The usual script opens each whole file in Parselmouth for Praat's measures at 75 to 600 Hz, and
gives it at the recipe's 25 kHz to pyrpde and antropy.
It is warmed up first, as Phonara is.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from timing import once, report, timed

import phonara
from phonara.core.collection import find_recordings
from phonara.voice.decode import decode
from phonara.voice.encode import encode
from phonara.voice.nonlinear import rpde
from phonara.voice.synthesis import synthesise


def usual_script(path):
    import antropy
    import parselmouth
    import pyrpde
    from parselmouth.praat import call

    sound = parselmouth.Sound(path)
    pitch = sound.to_pitch_cc(pitch_floor=75, pitch_ceiling=600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    samples = sound.resample(25_000).values[0]
    samples /= np.abs(samples).max()
    pyrpde.rpde(samples.astype(np.float32), dim=4, tau=50, epsilon=0.2, tmax=1000, parallel=False)
    antropy.detrended_fluctuation(samples)
    return call(pitch, "Get mean", 0, 0, "Hertz")


def minsk():
    return [each.path for each in find_recordings([Path(os.environ["PHONARA_DATA"]) / "minsk-als"])]


def speed():
    """Every fourth file, pinned to one core, since Praat starts threads of its own."""
    import opensmile
    import pyrpde

    files, cores = minsk()[::4], os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    usual_script(files[0]), smile.process_file(files[0])
    ours = timed(lambda: phonara.measure(files, classic=True).table["f0_mean"], 1)
    theirs = once(lambda: [usual_script(file) for file in files])
    report(
        "Classic measures",
        ours,
        "the usual script",
        theirs,
        (ours.answer / theirs.answer - 1).abs().median(),
        0.01,
    )

    median_pitch = "F0semitoneFrom27.5Hz_sma3nz_percentile50.0"
    theirs = once(
        lambda: [27.5 * 2 ** (smile.process_file(file)[median_pitch].item() / 12) for file in files]
    )
    report(
        "Classic measures",
        ours,
        "openSMILE's eGeMAPS",
        theirs,
        (ours.answer / theirs.answer - 1).abs().median(),
        0.01,
    )

    windows = [decode(Path(file)).resampled(25_000).samples[25_000:40_000] for file in files]
    windows = [((each - each.mean()) / np.abs(each - each.mean()).max()) for each in windows]
    settings = {"dim": 4, "tau": 50, "epsilon": 0.2, "tmax": 1000, "parallel": False}
    ours = timed(lambda: np.array([rpde(each) for each in windows]))
    theirs = once(lambda: [pyrpde.rpde(each.astype(np.float32), **settings)[0] for each in windows])
    report("RPDE", ours, "pyrpde", theirs, np.abs(ours.answer - theirs.answer).max(), 0.005)
    os.sched_setaffinity(0, cores)


def cores():
    files, allowed = minsk(), sorted(os.sched_getaffinity(0))
    seconds = []
    for jobs in (1, 2):
        os.sched_setaffinity(0, allowed[:jobs])
        phonara.measure(files[:4], classic=True, jobs=jobs)
        seconds.append(once(lambda n=jobs: phonara.measure(files, classic=True, jobs=n)).seconds)
    os.sched_setaffinity(0, allowed)
    print(
        f"two cores: {seconds[1]:.1f} s against {seconds[0]:.1f} s, {seconds[0] / seconds[1]:.2f} "
        "times as fast"
    )


def memory(files=10_000):
    def note(stage, done, total):
        if done in (100, 1000, total // 2, total):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            megabytes = sum(each.memory_info().rss for each in family) / 2**20
            print(
                f"after {done:,} simulated files: {megabytes:.0f} MB, workers included", flush=True
            )

    voices = [encode(synthesise(f0_hz=f0, duration_s=1.1, rate_hz=8000)) for f0 in range(100, 200)]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(files):
            (Path(folder) / f"{number}.wav").write_bytes(voices[number % len(voices)])
        result = phonara.measure(
            folder, output=Path(folder) / "out.csv", classic=True, jobs=2, progress=note
        )
    print(f"{(result.table['quality'] == 'ok').sum():,} measured")


if __name__ == "__main__":
    for part in (speed, cores, memory):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
