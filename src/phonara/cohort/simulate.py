"""A simulated cohort with a planted truth, for the demo, tests and benchmarks."""

import numpy as np
import pandas as pd

from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError

# name: (typical value, spread of its logarithm, family, how it moves with the disease)
VOICE_MEASURES = {
    "jitter_local": (0.005, 0.40, 0, 1),
    "jitter_abs": (3.5e-5, 0.45, 0, 0),
    "jitter_rap": (0.0023, 0.45, 0, 1),
    "jitter_ppq5": (0.0025, 0.42, 0, 0),
    "shimmer_local": (0.028, 0.38, 1, 1),
    "shimmer_db": (0.25, 0.38, 1, 0),
    "shimmer_apq3": (0.014, 0.40, 1, 0),
    "shimmer_apq11": (0.023, 0.36, 1, 1),
    "nhr": (0.018, 0.50, 2, 0),
    "hnr": (22.0, 0.13, 2, -1),
    "rpde": (0.50, 0.12, 3, 0),
    "dfa": (0.65, 0.06, 4, 0),
    "ppe": (0.20, 0.25, 5, 1),
}
ROLES = {
    "person": Role.PERSON,
    "age": Role.AGE,
    "sex": Role.SEX,
    "day": Role.TIME,
    "group": Role.OUTCOME,
    "motor_UPDRS": Role.OUTCOME,
    **dict.fromkeys(VOICE_MEASURES, Role.MEASURE),
}
_SCORE_MEAN, _SCORE_SD = 30.0, 8.0
_FAMILY_SHARE = 0.5


def _correlation() -> np.ndarray:
    family = np.array([each[2] for each in VOICE_MEASURES.values()])
    correlation = np.where(family[:, None] == family, _FAMILY_SHARE, 0.0)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def mixing_matrix() -> np.ndarray:
    """Turns independent draws into ones that are correlated within each family of measures."""
    return np.linalg.cholesky(_correlation()).T


def simulate_table(
    *,
    people: int = 40,
    recordings: int = 10,
    effect: float = 0.6,
    fingerprint: float = 0.8,
    age_effect: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """The table of `phonara.simulate`, which describes the parameters."""
    shares = (effect, age_effect, effect + age_effect, fingerprint)
    if not all(0 <= share <= 1 for share in shares) or min(people, recordings) < 1:
        raise PhonaraError(
            "A simulated cohort needs people, recordings, and shares between 0 and 1; "
            "effect and age_effect may add up to 1 at most."
        )
    random = np.random.default_rng(seed)
    typical, spread, _, direction = np.array(list(VOICE_MEASURES.values())).T
    correlation, mixing = _correlation(), mixing_matrix()

    voice = random.normal(size=(people, len(typical))) @ mixing
    age, unexplained = random.normal(size=(2, people))
    severity = (
        np.sqrt(effect) * voice @ direction / np.sqrt(direction @ correlation @ direction)
        + np.sqrt(age_effect) * age
        + np.sqrt(1 - effect - age_effect) * unexplained
    )

    who = np.repeat(np.arange(people), recordings)
    within = random.normal(size=(len(who), len(typical))) @ mixing
    z_scores = np.sqrt(fingerprint) * voice[who] + np.sqrt(1 - fingerprint) * within
    score = _SCORE_MEAN + _SCORE_SD * severity[who] + random.normal(scale=1.5, size=len(who))
    about = {
        "person": [f"SIM{number + 1:03}" for number in who],
        "simulated": "yes",
        "age": np.clip(66 + 8 * age, 30, 95).round()[who],
        "sex": random.choice(["F", "M"], size=people)[who],
        "day": np.tile(7 * np.arange(recordings), people),
        "group": np.where(severity > 0, "PD", "HC")[who],
        "motor_UPDRS": np.clip(score, 0, 108).round(1),
    }
    measures = typical * np.exp(spread * z_scores)
    return pd.DataFrame(about | dict(zip(VOICE_MEASURES, measures.T, strict=True)))
