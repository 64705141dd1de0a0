"""Simulated people as sound files and a participant sheet."""

from pathlib import Path

import numpy as np
import pandas as pd

from phonara.cohort.simulate import simulate
from phonara.core.files import write_atomically
from phonara.voice.encode import encode
from phonara.voice.synthesis import synthesise

_FORMANTS_HZ = np.array([730, 1150, 2500, 3500, 4500])


def simulate_voices(folder: Path, *, people: int, recordings: int, seed: int = 0) -> pd.DataFrame:
    """Write a WAV for each recording of a simulated cohort, and return the sheet.

    Each voice has the jitter, shimmer, noise and pitch tremor of its row in `simulate`, and a
    pitch and vocal tract that are constant within the person.
    """
    cohort = simulate(people=people, recordings=recordings, effect=0.85, fingerprint=0.9, seed=seed)
    table = cohort.table.astype({"day": int})
    random = np.random.default_rng([seed, 1])
    pitch, tract = random.lognormal(sigma=[[0.1], [0.04]], size=(2, people)).repeat(
        recordings, axis=1
    )
    table["file"] = table["person"] + "_day" + table["day"].astype(str) + ".wav"
    for row in table.itertuples():
        is_female = row.sex == "F"
        voice = synthesise(
            f0_hz=(195 if is_female else 120) * pitch[row.Index],
            duration_s=1.5,
            rate_hz=16_000,
            jitter=row.jitter_local,
            shimmer=row.shimmer_local,
            hnr_db=row.hnr + 8,
            pitch_tremor=row.ppe / 20,
            formants_hz=_FORMANTS_HZ * (1.12 if is_female else 1) * tract[row.Index],
            seed=int(random.integers(2**32)),
        )
        write_atomically(folder / row.file, encode(voice))
    return table[["file", "person", "simulated", "age", "sex", "day", "group", "motor_UPDRS"]]
