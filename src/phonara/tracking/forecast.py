"""One person's forecasts and changes, given what was learned from the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from phonara.core.prose import listing
from phonara.tracking.change import Change, ChangeRule
from phonara.tracking.drift import voice_change
from phonara.tracking.state_space import Course, Forecast, PersonalModel
from phonara.tracking.timeline import Timeline, is_ratio

_USUAL_GAP_DAYS = 91
_POINTS_OF_A_BAND = 12


@dataclass(frozen=True, eq=False)
class Outlook:
    timeline: Timeline
    course: Course = field(repr=False)
    model: PersonalModel | None = field(repr=False)
    """Fitted to other people only."""
    rule: ChangeRule | None = field(repr=False)
    measures: Sequence[str] = field(repr=False)
    next_day: float | None
    floor: float = -np.inf

    def forecast(
        self, day: float, is_off: bool | None = None, model: PersonalModel | None = None
    ) -> Forecast | None:
        """From earlier visits and recordings up to that day; by default, as medicated last."""
        visits, model = self.timeline.visits, model or self.model
        earlier = np.flatnonzero(visits.day < day)
        if model is None or not len(earlier):
            return None
        state = visits.is_off[earlier[-1]] if is_off is None else is_off
        found = model.forecast(self.course, day, voice_change(self.timeline, day), bool(state))
        return Forecast(*(max(each, self.floor) for each in found))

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
        return self.rule.changes(self.timeline.days) if self.rule else []

    def describe(self, changes: Sequence[Change]) -> str:
        """Such as 'hnr down 3.1 and jitter_local up 42%, from 2026-03-02'."""

        def size(change: Change) -> str:
            name, way = self.measures[change.measure], "up" if change.size > 0 else "down"
            amount = (
                f"{abs(np.expm1(change.size)):.0%}" if is_ratio(name) else f"{abs(change.size):.2g}"
            )
            return f"{name} {way} {amount}"

        if not changes:
            return ""
        start = self.timeline.in_words(min(each.start for each in changes))
        return f"{listing(map(size, changes), 3)}, from {start}"


def next_visit_day(timeline: Timeline, others_gap: float | None) -> float | None:
    """The last visit plus the others' usual gap, or the last recording if that is later."""
    if not len(timeline.visits):
        return None
    due = timeline.visits.day[-1] + round(others_gap or _USUAL_GAP_DAYS)
    return float(max([due, *timeline.voice.day[-1:]]))


def usual_gap(courses: Sequence[Course]) -> float | None:
    gaps = np.concatenate([[], *(np.diff(each.visits.day) for each in courses)])
    return max(float(np.median(gaps[gaps > 0])), 1) if (gaps > 0).any() else None
