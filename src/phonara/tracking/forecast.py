"""One person's forecasts and reliable changes, from models fitted to the cohort."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from phonara.cohort.scales import find_scale
from phonara.tracking.reliable_change import Change, ChangeRule
from phonara.tracking.state_space import Forecast, LocalLevelModel, VisitSeries
from phonara.tracking.timeline import Timeline
from phonara.tracking.voice_change import voice_change

_MOST_FOR_LEAVE_ONE_OUT, _FOLDS = 100, 10
_DEFAULT_GAP_DAYS = 91
_POINTS_OF_A_BAND = 12


@dataclass(frozen=True, eq=False)
class Track:
    timeline: Timeline
    rule: ChangeRule | None = field(repr=False)
    target: str = ""
    series: VisitSeries | None = field(default=None, repr=False)
    model: LocalLevelModel | None = field(default=None, repr=False)
    """Fitted to other people only."""
    next_day: float | None = None

    def forecast(self, day: float, is_off: bool | None = None) -> Forecast | None:
        """From earlier visits and recordings up to `day`; by default in the last visit's state."""
        visits = self.timeline.visits
        earlier = np.flatnonzero(visits.day < day)
        if self.model is None or self.series is None or not len(earlier):
            return None
        state = visits.is_off[earlier[-1]] if is_off is None else is_off
        found = self.model.forecast(self.series, day, voice_change(self.timeline, day), bool(state))
        return Forecast(*(max(each, self._lowest_score) for each in found))

    @cached_property
    def _lowest_score(self) -> float:
        return scale.lowest if (scale := find_scale(self.target)) else -np.inf

    @property
    def upcoming(self) -> Forecast | None:
        return None if self.next_day is None else self.forecast(self.next_day)

    @cached_property
    def bands(self) -> list[np.ndarray]:
        """From each visit to the next, rows of (day, forecast, low, high)."""
        visits = self.timeline.visits
        if self.model is None or self.next_day is None:
            return []
        edges = np.unique([*visits.day, max(self.next_day, visits.day[-1])])
        points = max(_POINTS_OF_A_BAND * 8 // max(len(edges), 8), 2)
        bands = []
        for start, end in pairwise(edges):
            due = np.flatnonzero(visits.day == end)
            state = bool(visits.is_off[due[0]]) if len(due) else None
            days = np.linspace(start + 1e-3, end, points)
            bands.append(np.array([(day, *(self.forecast(day, state) or ())) for day in days]))
        return bands

    @cached_property
    def changes(self) -> list[Change]:
        return self.rule.changes(self.timeline) if self.rule else []


def assign_folds(people: Sequence[str], seed: int = 0) -> np.ndarray:
    """Each person's model is fitted to the other folds: leave-one-out, or 10-fold if many.

    Folds go by id alone, so that a person's data cannot influence their own training set.
    """
    if len(people) <= _MOST_FOR_LEAVE_ONE_OUT:
        return np.arange(len(people))
    return np.array([zlib.crc32(f"{seed} {person}".encode()) % _FOLDS for person in people])


def median_gap(training: Sequence[VisitSeries]) -> int:
    """The days between visits."""
    gaps = np.concatenate([[], *(each.visits.day[1:] - each.visits.day[:-1] for each in training)])
    return max(round(float(np.median(gaps[gaps > 0]))), 1) if gaps.any() else _DEFAULT_GAP_DAYS


def next_visit_day(timeline: Timeline, gap: int) -> float:
    """The last visit plus `gap`, or the last recording if that is later."""
    return float(max([timeline.visits.day[-1] + gap, *timeline.voice.day[-1:]]))
