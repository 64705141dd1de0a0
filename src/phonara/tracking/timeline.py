"""One person's recordings and visits. Times are in days."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from phonara.core.measure import Measure

EPOCH = date(1970, 1, 1)


def as_date(day: float) -> date:
    return EPOCH + timedelta(days=math.floor(day))


def as_day(when: date) -> float:
    return float((when - EPOCH).days)


@dataclass(frozen=True, eq=False)
class Visits:
    """In order of time."""

    day: np.ndarray
    score: np.ndarray
    medication: np.ndarray
    """'on', 'off', 'none' or 'unknown'."""
    is_approximate: np.ndarray

    def __len__(self) -> int:
        return len(self.day)

    @property
    def is_off(self) -> np.ndarray:
        return self.medication == "off"

    @classmethod
    def exact(cls, day: object, score: object, medication: object = "unknown") -> "Visits":
        days = np.asarray(day, dtype=float)
        states = np.broadcast_to(np.asarray(medication, dtype=str), days.shape)
        return cls(days, np.asarray(score, dtype=float), states, np.zeros(len(days), bool))


NO_VISITS = Visits.exact([], [])


@dataclass(frozen=True, eq=False)
class VoiceSeries:
    """Recordings, or their daily means, in order of time."""

    day: np.ndarray
    values: np.ndarray
    """Of shape (times, measures), with log-scale measures as logarithms."""
    device: np.ndarray
    """Numbered in order of first use."""

    def __len__(self) -> int:
        return len(self.day)

    def until(self, day: float) -> "VoiceSeries":
        end = int(np.searchsorted(self.day, day, side="right"))
        return VoiceSeries(self.day[:end], self.values[:end], self.device[:end])

    def by_day(self) -> "VoiceSeries":
        """Takes of one session are not independent, so each day and device gives one mean."""
        keys, session = np.unique(
            np.c_[np.floor(self.day), self.device], axis=0, return_inverse=True
        )
        order, is_known = np.argsort(session, kind="stable"), np.isfinite(self.values)
        starts = np.searchsorted(session[order], np.arange(len(keys)))
        sums = np.add.reduceat(np.where(is_known, self.values, 0)[order], starts)
        counts = np.add.reduceat(is_known[order], starts, dtype=int)
        return VoiceSeries(
            keys[:, 0], sums / np.where(counts > 0, counts, np.nan), keys[:, 1].astype(int)
        )


@dataclass(frozen=True, eq=False)
class Timeline:
    person: str
    voice: VoiceSeries = field(repr=False)
    visits: Visits = field(repr=False)
    is_dated: bool
    """Whether days count from 1970, and not from the person's own start."""
    measures: Sequence[Measure] = field(repr=False)
    """One for each column of the voice's values, named for its column in the table."""

    @cached_property
    def days(self) -> VoiceSeries:
        return self.voice.by_day()

    @property
    def new_devices(self) -> np.ndarray:
        """The days on which the device was not the one before."""
        return np.unique(self.days.day[1:][np.diff(self.days.device) != 0])

    def recorded_by(self, day: float) -> VoiceSeries:
        """A date includes the whole of its day."""
        return self.voice.until(np.nextafter(np.floor(day) + 1, -np.inf) if self.is_dated else day)

    def when(self, day: float) -> str | float:
        """A day as outputs give it: a date, or a number."""
        return str(as_date(day)) if self.is_dated else round(float(day), 2)

    def day_label(self, day: float) -> str:
        return str(self.when(day)) if self.is_dated else f"day {day:.0f}"


def nanmean(values: np.ndarray) -> np.ndarray:
    """Column means as by `np.nanmean`, without its warning for an empty column."""
    counts = (is_known := np.isfinite(values)).sum(axis=0)
    return np.where(is_known, values, 0).sum(axis=0) / np.where(counts > 0, counts, np.nan)
