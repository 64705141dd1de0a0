"""Peak memory and processor time for 30 minutes of 48 kHz stereo. It needs Linux.

    python benchmarks/long_recordings.py FOLDER [wav] [flac] [m4a] [-- more options of measure]

The sound is one italian-speech speaker's tasks over and over, with a quieter and noisy copy in the
second channel. It is kept in FOLDER. The monologue is that speaker's reading, repeated.
"""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

import av
import numpy as np
import pandas as pd

from phonara.voice.decode import decode
from phonara.voice.textgrid import GridTier, serialise

DATA = Path(os.environ["PHONARA_DATA"]) / "italian-speech"
RATE, LENGTH_S = 48_000, 1799
CODECS = {"wav": "pcm_s16le", "flac": "flac", "m4a": "aac"}
TAKES = ("i2", "u2", "pa1", "ta1", "phrases1", "reading1")


def record(path, takes):
    """Write the sound, and a TextGrid of its tasks."""
    files = {take: DATA / take[:-1] / f"HC01_2017_{take}.flac" for take in takes}
    sounds = {take: decode(file).resampled(RATE).samples for take, file in files.items()}
    random, at, marks = np.random.default_rng(0), 0, []
    with av.open(str(path), "w") as output:
        stream = output.add_stream(CODECS[path.suffix[1:]], rate=RATE, layout="stereo")
        for take in cycle(takes):
            if not len(sound := sounds[take][: LENGTH_S * RATE - at]):
                break
            both = np.array([sound, 0.5 * sound + random.normal(0, 1e-4, len(sound))], np.float32)
            frame = av.AudioFrame.from_ndarray(both, format="fltp", layout="stereo")
            frame.sample_rate, frame.pts = RATE, at
            output.mux(stream.encode(frame))
            marks.append((at / RATE, (at := at + len(sound)) / RATE, take))
        output.mux(stream.encode(None))
    path.with_suffix(".TextGrid").write_bytes(serialise(LENGTH_S, [GridTier("tasks", marks)]))


def run(name, path, *options):
    table = path.with_suffix(".csv")
    command = [sys.executable, "-m", "phonara", "measure", path, "--jobs", "1", "-o", table]
    child = subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0, child.args
    rows, seconds = pd.read_csv(table, dtype=str), used.ru_utime + used.ru_stime
    outcome = rows["reason"].fillna("ok").str.partition(":")[0].value_counts().to_dict()
    print(f"{path.suffix:6}{name:10}{seconds:5.0f} s{used.ru_maxrss / 1024:6.0f} MB", outcome)


if __name__ == "__main__":
    folder, *words = sys.argv[1:]
    more = words[words.index("--") + 1 :] if "--" in words else []
    for suffix in [word for word in words if word in CODECS] or CODECS:
        session, talk = (Path(folder, suffix, name, f"P1.{suffix}") for name in ("tasks", "talk"))
        for path, takes in ((session, TAKES), (talk, TAKES[-1:])):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                # A child's peak would count from this process's own.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(record, path, takes).result()
        run("session", session, "--corrections", session.parent, *more)
        for task in ("monologue", "vowel", "syllables"):
            run(task, talk, "--task", task, *more)
