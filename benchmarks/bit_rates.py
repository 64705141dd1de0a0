"""What level, silence, stereo, sample rate and lossy codecs do to the measures of real vowels.

    python benchmarks/bit_rates.py

Every other file of minsk-als is saved again in each way, and measured from that file.
"""

import io
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from degradations import DATA, aac, mp3, opus
from scipy.io import wavfile

import phonara
from phonara.core.collection import find_recordings
from phonara.voice.decode import decode
from phonara.voice.encode import encode

MEASURES = ["f0_mean", "jitter_local", "shimmer_local", "hnr"]


def inverted_stereo(voice):
    wavfile.write(
        file := io.BytesIO(), voice.rate_hz, np.outer(voice.samples, [-1, 1]).astype("f4")
    )
    return file.getvalue()


WAYS = {
    "original": encode,
    "half the level": lambda voice: encode(replace(voice, samples=voice.samples / 2)),
    "silence around it": lambda voice: encode(
        replace(voice, samples=np.pad(voice.samples, 33_333))
    ),
    "stereo, one channel inverted": inverted_stereo,
    "16 kHz": lambda voice: encode(voice.resampled(16_000)),
    "8 kHz, µ-law": lambda voice: encode(voice.resampled(8000), "wav", "pcm_mulaw"),
    **{f"MP3, {rate} kbit/s": partial(mp3, kbit_per_s=rate) for rate in (128, 64, 32)},
    **{f"AAC, {rate} kbit/s": partial(aac, kbit_per_s=rate) for rate in (128, 64, 32)},
    **{f"Opus, {rate} kbit/s": partial(opus, kbit_per_s=rate) for rate in (64, 32, 16)},
}


def main():
    found = find_recordings([DATA / "minsk-als"])[::2]
    voices, tables = [decode(Path(each.path)) for each in found], {}
    print("| saved as | measured | F0 | jitter | shimmer | HNR |\n|---|---|---|---|---|---|")
    for name, save in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, voice in enumerate(voices):
                (Path(folder) / f"{number:02}.wav").write_bytes(save(voice))
            tables[name] = phonara.measure(folder, classic=True, jobs=-1).table[MEASURES]
        change: pd.DataFrame = 100 * (tables[name] / tables["original"] - 1)
        cells = [f"{change[m].abs().median():.1f} ({change[m].median():+.1f})" for m in MEASURES]
        print(f"| {name} | {len(change.dropna())} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
