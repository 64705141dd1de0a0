"""The personal model: a state-space model of each person's score, learned from other people.

    score = cohort's level + drift × time + medication + weights · voice change + own level + noise

A person's own level starts at random and then walks at random; each visit updates it by Kalman's
filter. The variances are found by restricted maximum likelihood. So is the spread of the voice's
weights, which therefore shrink to nothing where the voice says nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import optimize, stats

from phonara.tracking.drift import voice_change
from phonara.tracking.timeline import Timeline, Visits
from phonara.validate.conformal import LEVEL

FEWEST_OTHERS = 5
"""People with two visits or more, to learn from."""

_YEAR = 365.25
_MOST_DIRECTIONS = 30
_FIXED_TERMS = 3
_VAGUE = 1e-4


@dataclass(frozen=True, eq=False)
class Course:
    """A person's visits, with how their voice had changed by each."""

    visits: Visits
    change: np.ndarray

    @classmethod
    def of(cls, timeline: Timeline) -> "Course":
        changes = [voice_change(timeline, day) for day in timeline.visits.day]
        return cls(
            timeline.visits, np.reshape(changes, (len(changes), timeline.voice.values.shape[1]))
        )


class Forecast(NamedTuple):
    value: float
    low: float
    high: float


@njit(cache=True)
def _filter(
    columns: np.ndarray, years: np.ndarray, is_first: np.ndarray, level: float, walk: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each row's earlier rows predict of each column, and that prediction's variance.

    Variances are multiples of the noise's.
    """
    predicted, variances = np.zeros_like(columns), np.empty(len(years))
    doubt = level
    for row in range(len(years)):
        if is_first[row]:
            doubt = level
        else:
            gain = doubt / (doubt + 1)
            for k in range(columns.shape[1]):
                predicted[row, k] = (1 - gain) * predicted[row - 1, k] + gain * columns[row - 1, k]
            doubt = gain + walk * (years[row] - years[row - 1])
        variances[row] = doubt + 1
    return predicted, variances


def _terms(day: np.ndarray, is_off: np.ndarray, heard: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(day)), (day - day[0]) / _YEAR, is_off, heard]


@dataclass(frozen=True, eq=False)
class PersonalModel:
    directions: np.ndarray
    """From changes in the measures to the model's voice terms."""
    weights: np.ndarray
    covariance: np.ndarray
    """The weights', as a multiple of `noise`."""
    level: float
    walk: float
    """The variances of a person's start and of a year's walk, as multiples of `noise`."""
    noise: float
    reach: float

    def forecast(self, course: Course, day: float, change: np.ndarray, is_off: bool) -> Forecast:
        """From the course's visits before `day`, of which there must be one."""
        seen, earlier = course.visits, course.visits.day < day
        heard = np.vstack([course.change[earlier], change]) @ self.directions
        terms = _terms(np.r_[seen.day[earlier], day], np.r_[seen.is_off[earlier], is_off], heard)
        columns = np.ascontiguousarray(np.c_[terms, np.r_[seen.score[earlier], 0]])
        is_first = np.arange(len(terms)) == 0
        predicted, variances = _filter(columns, terms[:, 1].copy(), is_first, self.level, self.walk)
        novel = terms[-1] - predicted[-1, :-1]
        value = float(predicted[-1, -1] + novel @ self.weights)
        half = float(
            self.reach * np.sqrt(self.noise * (variances[-1] + novel @ self.covariance @ novel))
        )
        return Forecast(value, value - half, value + half)


def fit_personal_model(courses: Sequence[Course], with_voice: bool = True) -> PersonalModel | None:
    """None if too few of these people have been seen twice."""
    courses = [each for each in courses if len(each.visits)]
    if sum(np.ptp(each.visits.day) > 0 for each in courses) < FEWEST_OTHERS:
        return None
    change = np.vstack([each.change for each in courses])
    directions = _directions(change) if with_voice else np.zeros((change.shape[1], 0))
    day, score, is_off = (
        np.concatenate([getattr(each.visits, name) for each in courses])
        for name in ("day", "score", "is_off")
    )
    sizes = np.array([len(each.visits) for each in courses])
    starts = sizes.cumsum() - sizes
    terms = _terms(day, is_off, change @ directions)
    terms[:, 1] -= terms[starts, 1].repeat(sizes)
    columns, years = np.ascontiguousarray(np.c_[terms, score - score.mean()]), terms[:, 1].copy()
    is_first = np.isin(np.arange(len(day)), starts)
    # A state that nobody was seen in gets no weight and no doubt.
    is_used = np.r_[True, True, np.ptp(terms[:, 2]) > 0]
    freedom = len(day) - is_used.sum()

    def solve(logs: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        level, walk, spread = np.exp(logs)
        predicted, variances = _filter(columns, years, is_first, level, walk)
        white = (columns - predicted) / np.sqrt(variances)[:, None]
        moments = white.T @ white
        prior = np.r_[
            np.where(is_used, _VAGUE / level, 1e9), np.full(directions.shape[1], 1 / spread)
        ]
        precision = moments[:-1, :-1] + np.diag(prior)
        weights = np.linalg.solve(precision, moments[:-1, -1])
        noise = max((moments[-1, -1] - weights @ moments[:-1, -1]) / freedom, 1e-12)
        sizes_of = (
            np.log(variances).sum()
            + np.linalg.slogdet(precision)[1]
            - np.log(prior[_FIXED_TERMS:]).sum()
        )
        return freedom * np.log(noise) + sizes_of, weights, precision, noise

    best = optimize.minimize(
        lambda logs: solve(logs)[0],
        [1.5, 0, -2],
        method="L-BFGS-B",
        bounds=[(-6, 9), (-8, 9), (-12, 6)],
    ).x
    _, weights, precision, noise = solve(best)
    weights[0] += score.mean()
    reach = stats.t.ppf((1 + LEVEL) / 2, max(len(day) - len(courses) - 1, 1))
    level, walk, _ = np.exp(best)
    return PersonalModel(directions, weights, np.linalg.inv(precision), level, walk, noise, reach)


def _directions(change: np.ndarray) -> np.ndarray:
    """Standardised changes, on their principal axes."""
    size = np.sqrt((change**2).mean(axis=0))
    scale = 1 / np.where(size > 1e-12, size, np.inf)
    standard = change * scale
    axes = np.linalg.eigh(standard.T @ standard)[1][:, ::-1][:, :_MOST_DIRECTIONS]
    return scale[:, None] * axes
