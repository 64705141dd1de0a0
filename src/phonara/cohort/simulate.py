"""A simulated cohort with a planted truth, for the demo, tests and benchmarks."""

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.tasks import describe_column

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
_ROLES = {
    "person": Role.PERSON,
    "age": Role.AGE,
    "sex": Role.SEX,
    "day": Role.TIME,
    "group": Role.OUTCOME,
    "motor_UPDRS": Role.OUTCOME,
    **dict.fromkeys(VOICE_MEASURES, Role.MEASURE),
}
SCORE_MEAN, SCORE_SD = 30.0, 8.0
_FAMILY_SHARE = 0.5
_TYPICAL, _SPREAD, _FAMILY, DIRECTION = np.array(list(VOICE_MEASURES.values())).T
_CORRELATION = np.where(_FAMILY[:, None] == _FAMILY, _FAMILY_SHARE, 0.0)
np.fill_diagonal(_CORRELATION, 1.0)


def draw_voices(random: np.random.Generator, *shape: int) -> np.ndarray:
    """z-scores of shape (*shape, measures), correlated within each family of measures."""
    return random.normal(size=(*shape, len(VOICE_MEASURES))) @ np.linalg.cholesky(_CORRELATION).T


def measure_columns(z_scores: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure's log-normal values, from z-scores of shape (..., measures)."""
    values = (_TYPICAL * np.exp(_SPREAD * z_scores)).reshape(-1, len(VOICE_MEASURES))
    return {
        name: own.clip(*describe_column(name).possible)
        for name, own in zip(VOICE_MEASURES, values.T, strict=True)
    }


def simulate(
    *,
    people: int = 40,
    recordings: int = 10,
    effect: float = 0.6,
    fingerprint: float = 0.8,
    age_effect: float = 0.0,
    seed: int = 0,
) -> Cohort:
    """Simulate a cohort with a known relation between voice, age and motor UPDRS.

    Parameters
    ----------
    people, recordings : int
        The number of people, and of weekly recordings of each.
    effect, age_effect : float
        The proportions of the score's between-person variance that voice and age explain.
    fingerprint : float
        The proportion of each measure's variance that is between people: its ICC.
    seed : int
        The same seed gives the same cohort.

    Returns
    -------
    Cohort
        Labelled as simulated. ``group`` is PD for the half with the higher true score.

    Examples
    --------
    >>> simulate(people=12, recordings=3).rows
    36
    """
    shares = (effect, age_effect, effect + age_effect, fingerprint)
    if not all(0 <= share <= 1 for share in shares) or min(people, recordings) < 1:
        raise PhonaraError(
            "A simulated cohort needs people, recordings, and shares between 0 and 1; "
            "effect and age_effect may add up to 1 at most."
        )
    random = np.random.default_rng(seed)
    voice = draw_voices(random, people)
    age, unexplained = random.normal(size=(2, people))
    severity = (
        np.sqrt(effect) * voice @ DIRECTION / np.sqrt(DIRECTION @ _CORRELATION @ DIRECTION)
        + np.sqrt(age_effect) * age
        + np.sqrt(1 - effect - age_effect) * unexplained
    )

    who = np.repeat(np.arange(people), recordings)
    within = draw_voices(random, len(who))
    z_scores = np.sqrt(fingerprint) * voice[who] + np.sqrt(1 - fingerprint) * within
    score = SCORE_MEAN + SCORE_SD * severity[who] + random.normal(scale=1.5, size=len(who))
    about = {
        "person": [f"SIM{number + 1:03}" for number in who],
        "simulated": "yes",
        "age": np.clip(66 + 8 * age, 30, 95).round()[who],
        "sex": random.choice(["F", "M"], size=people)[who],
        "day": np.tile(7 * np.arange(recordings), people),
        "group": np.where(severity > 0, "PD", "HC")[who],
        "motor_UPDRS": np.clip(score, 0, 108).round(1),
    }
    table = pd.DataFrame(about | measure_columns(z_scores))
    return Cohort.from_frame(table, _ROLES, source="simulated cohort")
