"""Simulated people who record weekly and are scored every quarter."""

import numpy as np
import pandas as pd

from phonara.cohort.simulate import DIRECTION, draw_voices, measure_columns
from phonara.core.errors import PhonaraError

_WEEKS_BETWEEN_VISITS = 13
_WITHIN_SHARE = 0.2


def simulate_course(
    *,
    people: int = 40,
    weeks: int = 40,
    progression: float = 1.0,
    follows: float = 1.0,
    new_device: float = 0.0,
    start: str = "2026-01-05",
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate weekly recordings, with a motor UPDRS score every 13 weeks.

    Parameters
    ----------
    people, weeks : int
        The size of the study.
    progression : float
        At 1 the true score is a random walk that gains 3 points a year, with an SD of 4 points a
        quarter. At 0 everyone is stable.
    follows : float
        At 1 the affected measures move by one within-person SD for every 4 points.
    new_device : float
        The proportion of people who change phone half way.
    start : str
        The date of the first recording.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        One row a recording, labelled as simulated.

    Examples
    --------
    >>> int(simulate_course(people=2, weeks=27)["motor_UPDRS"].count())
    6
    """
    if min(people, weeks) < 1 or min(progression, follows) < 0 or not 0 <= new_device <= 1:
        raise PhonaraError("A simulated course needs people and weeks, and no setting below 0.")
    random = np.random.default_rng([seed, 5])
    steps = random.normal(3 / 52, 4 / np.sqrt(13), size=(people, weeks)) * (np.arange(weeks) > 0)
    change = progression * steps.cumsum(axis=1)
    score = (
        random.normal(28, 7, size=(people, 1)) + change + random.normal(0, 1.5, size=change.shape)
    )

    between, within = draw_voices(random, people, 1), draw_voices(random, people, weeks)
    has_changed = (random.random((people, 1)) < new_device) & (np.arange(weeks) >= weeks // 2)
    within += follows * change[..., None] / 4 * DIRECTION
    within += has_changed[..., None] * random.normal(0, 4, size=between.shape)
    z_scores = np.sqrt(1 - _WITHIN_SHARE) * between + np.sqrt(_WITHIN_SHARE) * within

    week = np.tile(np.arange(weeks), people)
    about = {
        "person": np.repeat([f"SIM{number + 1:03}" for number in range(people)], weeks),
        "simulated": "yes",
        "age": random.normal(66, 8, people).clip(30, 95).round().repeat(weeks),
        "sex": random.choice(["F", "M"], people).repeat(weeks),
        "date": pd.Timestamp(start) + pd.to_timedelta(7 * week, "D"),
        "device": np.where(has_changed.ravel(), "second phone", "first phone"),
        "motor_UPDRS": np.where(
            week % _WEEKS_BETWEEN_VISITS, np.nan, score.ravel().clip(0, 108).round()
        ),
    }
    return pd.DataFrame(about | measure_columns(z_scores))
