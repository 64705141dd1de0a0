"""One person's forecasts and reliable changes, from models fitted to the cohort."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from phonara.cohort.scales import find_scale
from phonara.tracking.reliable_change import Change, ChangeRule
from phonara.tracking.state_space import MIN_TRAINING_PEOPLE, Forecast, LocalLevelModel, VisitSeries
from phonara.tracking.timeline import Timeline
from phonara.tracking.voice_change import voice_change

NO_EARLIER_VISIT = "no earlier visit"

_MOST_FOR_LEAVE_ONE_OUT, _FOLDS = 100, 10
_DEFAULT_GAP_DAYS = 91
_scale_of = cache(find_scale)
_POINTS_OF_A_BAND = 12
_NOTED_PULL = 1 / 8
"""Of the interval's width."""


@dataclass(frozen=True)
class Upcoming:
    """The next score in one state of medication."""

    state: str
    last_day: float
    last_score: float
    forecast: Forecast | None
    reason: str = ""
    """Why there is no forecast."""
    note: str = ""
    """How far the cohort pulls the forecast, where that is much."""


@dataclass(frozen=True, eq=False)
class Track:
    timeline: Timeline
    rule: ChangeRule | None = field(repr=False)
    target: str = ""
    series: VisitSeries | None = field(default=None, repr=False)
    model: LocalLevelModel | None = field(default=None, repr=False)
    """Fitted to other people only."""
    next_day: float | None = None

    def forecast(self, day: float, state: str) -> Forecast | None:
        """From earlier visits in that state, and from recordings up to `day`."""
        own = self.series.by_state.get(state) if self.series else None
        if self.model is None or own is None or own.visits.day[0] >= day:
            return None
        found = self.model.forecast(own, day, voice_change(self.timeline, day, state))
        return in_range(found, self.target, own.visits.score[own.visits.day < day])

    @cached_property
    def upcoming(self) -> list[Upcoming]:
        """For each state that the person was scored in."""
        by_state = self.series.by_state if self.series else {}
        return [self._upcoming(state, own) for state, own in by_state.items()]

    def _upcoming(self, state: str, own: VisitSeries) -> Upcoming:
        last, day = (state, float(own.visits.day[-1]), float(own.visits.score[-1])), self.next_day
        if self.model is None:
            return Upcoming(
                *last, None, f"under {MIN_TRAINING_PEOPLE} other people have two visits"
            )
        if day is None or (forecast := self.forecast(day, state)) is None:
            return Upcoming(*last, None, NO_EARLIER_VISIT)
        alone = self.model.without_cohort(own, day, voice_change(self.timeline, day, state))
        alone = in_range(forecast._replace(value=alone), self.target, own.visits.score).value
        pull, note = forecast.value - alone, ""
        if abs(pull) > max(_NOTED_PULL * (forecast.high - forecast.low), 0.05):
            note = (
                f"This person's own record, earlier scores included, points to {alone:.1f}. "
                f"The forecast is pulled {'up' if pull > 0 else 'down'} by {abs(pull):.1f} from "
                "that, toward the cohort's mean and trend."
            )
        return Upcoming(*last, forecast, note=note)

    @cached_property
    def bands(self) -> list[tuple[str, np.ndarray]]:
        """In each state, from each visit to the next: rows of (day, forecast, low, high)."""
        if self.model is None or self.series is None or self.next_day is None:
            return []
        points = max(_POINTS_OF_A_BAND * 8 // max(len(self.series.visits) + 1, 8), 2)
        bands = []
        for state, own in self.series.by_state.items():
            edges = np.unique([*own.visits.day, max(self.next_day, own.visits.day[-1])])
            for start, end in pairwise(edges):
                days = np.linspace(start + 1e-3, end, points)
                rows = [(day, *(self.forecast(day, state) or ())) for day in days]
                bands.append((state, np.array(rows)))
        return bands

    @cached_property
    def changes(self) -> list[Change]:
        return self.rule.changes(self.timeline) if self.rule else []

    @cached_property
    def undecidable(self) -> list[Change]:
        return self.rule.undecidable(self.timeline) if self.rule else []


def in_range(forecast: Forecast, target: str, earlier: np.ndarray) -> Forecast:
    """Within the scale that the column's name shows, unless the earlier scores belie the name."""
    if (scale := _scale_of(target)) is None:
        return forecast
    ceilings = (scale.highest, scale.possible[1], np.inf)
    highest = next(each for each in ceilings if each >= earlier.max())
    return Forecast(*(min(max(each, scale.lowest), highest) for each in forecast))


def assign_folds(people: Sequence[str], seed: int = 0) -> np.ndarray:
    """Each person's model is fitted to the other folds: leave-one-out, or 10-fold if many.

    Folds go by id alone, so that a person's data cannot influence their own training set.
    """
    if len(people) <= _MOST_FOR_LEAVE_ONE_OUT:
        return np.arange(len(people))
    return np.array([zlib.crc32(f"{seed} {person}".encode()) % _FOLDS for person in people])


def median_gap(training: Sequence[VisitSeries]) -> int:
    """The days between visits."""
    gaps = np.concatenate(
        [[], *(np.diff(own.visits.day) for each in training for own in each.by_state.values())]
    )
    return max(round(float(np.median(gaps[gaps > 0]))), 1) if gaps.any() else _DEFAULT_GAP_DAYS


def next_visit_day(timeline: Timeline, gap: int) -> float:
    """The last visit plus `gap`, or the last recording if that is later."""
    return float(max([timeline.visits.day[-1] + gap, *timeline.voice.day[-1:]]))
