"""Simulated people who record at home and are scored every quarter."""

import numpy as np
import pandas as pd

from phonara.cohort.simulate import DIRECTION, draw_voices, measure_columns
from phonara.core.errors import PhonaraError

_DAYS_BETWEEN_VISITS = 91
_OFF_POINTS = 12
_WITHIN_SHARE = 0.2


def simulate_course(
    *,
    people: int = 40,
    weeks: int = 40,
    progression: float = 1.0,
    follows: float = 1.0,
    new_device: float = 0.0,
    days_between: int = 7,
    off: float = 0.0,
    autocorrelation: float = 0.0,
    start: str = "2026-01-05",
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate regular recordings, with a motor UPDRS score every 13 weeks.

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
    days_between : int
        From one recording to the next.
    off : float
        The proportion of days that are off medication, and 12 points worse. Above 0, the table
        has a column ``medication``.
    autocorrelation : float
        Of the day-to-day variation, from one recording to the next.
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
    shares = new_device, off, autocorrelation
    if (
        min(people, weeks, days_between) < 1
        or min(progression, follows, *shares) < 0
        or max(shares) > 1
    ):
        raise PhonaraError(
            "A simulated course needs people and weeks, no setting below 0, and no proportion "
            "above 1."
        )
    random, day = np.random.default_rng([seed, 5]), np.arange(0, 7 * weeks, days_between)
    times, gap_weeks = len(day), days_between / 7
    steps = random.normal(3 / 52 * gap_weeks, 4 / np.sqrt(13 / gap_weeks), size=(people, times))
    is_off = np.random.default_rng([seed, 6]).random((people, times)) < off
    change = progression * (steps * (day > 0)).cumsum(axis=1) + _OFF_POINTS * is_off
    score = (
        random.normal(28, 7, size=(people, 1)) + change + random.normal(0, 1.5, size=change.shape)
    )

    between, within = draw_voices(random, people, 1), draw_voices(random, people, times)
    for at in range(1, times):
        within[:, at] *= np.sqrt(1 - autocorrelation**2)
        within[:, at] += autocorrelation * within[:, at - 1]
    has_changed = (random.random((people, 1)) < new_device) & (np.arange(times) >= times // 2)
    within += follows * change[..., None] / 4 * DIRECTION
    within += has_changed[..., None] * random.normal(0, 4, size=between.shape)
    z_scores = np.sqrt(1 - _WITHIN_SHARE) * between + np.sqrt(_WITHIN_SHARE) * within

    day = np.tile(day, people)
    about = {
        "person": np.repeat([f"SIM{number + 1:03}" for number in range(people)], times),
        "simulated": "yes",
        "age": random.normal(66, 8, people).clip(30, 95).round().repeat(times),
        "sex": random.choice(["F", "M"], people).repeat(times),
        "date": pd.Timestamp(start) + pd.to_timedelta(day, "D"),
        "device": np.where(has_changed.ravel(), "second phone", "first phone"),
        "motor_UPDRS": np.where(
            day % _DAYS_BETWEEN_VISITS >= days_between, np.nan, score.ravel().clip(0, 108).round()
        ),
    }
    if off:
        about["medication"] = np.where(is_off.ravel(), "off", "on")
    return pd.DataFrame(about | measure_columns(z_scores))
