"""Recognising recordings that the store has, after a spreadsheet has rounded times or values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

_MINUTE_S, _DAY_S = 60, 86_400
_MOST_DIGITS = 10
# With so many measures alike, it is the same recording even if the time was rounded to days.
_TELLING = 3


@dataclass(frozen=True, eq=False)
class Takes:
    """One patient's recordings of one task and item, in order of time."""

    seconds: np.ndarray
    states: np.ndarray
    values: np.ndarray
    slack: np.ndarray
    """How far rounding may have moved each value."""


@dataclass
class Matches:
    """By their places in the sheet's `Takes`."""

    repeated: dict[int, int] = field(default_factory=dict)
    """The place of each one's copy among the stored."""
    removed: set[int] = field(default_factory=set)
    conflicting: dict[int, int] = field(default_factory=dict)
    """The place of each one's rival among the stored."""
    redated: dict[int, int] = field(default_factory=dict)
    """New ones with the very measures of a stored one that the sheet does not list."""


def rounding_slack(values: np.ndarray) -> np.ndarray:
    """Half of the last place that each column shows, as decimals or as significant digits."""
    slack = np.zeros_like(values)
    for at, column in enumerate(values.T):
        size = 10.0 ** np.floor(np.log10(np.where(np.abs(column) > 0, np.abs(column), 1e-300)))
        step = np.maximum(_last_place(column), size * _last_place(column / size))
        slack[:, at] = 0.5 * step + 1e-9 * np.abs(column)
    return slack


def _last_place(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    for decimals in range(_MOST_DIGITS):
        if np.allclose(known, known.round(decimals), rtol=1e-12, atol=0):
            return 10.0**-decimals
    return 0.0


def match(sheet: Takes, stored: Takes, removed: Sequence[tuple[int, str]]) -> Matches:
    """Each stored or removed recording accounts for one row at most: takes may share a time."""
    found, is_free = Matches(), np.ones(len(stored.seconds), bool)
    left, drift = list(range(len(sheet.seconds))), _MINUTE_S

    def near(row: int, window: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The free stored recordings in the window, their measures in common, and those alike."""
        start, end = stored.seconds.searchsorted(
            sheet.seconds[row] + np.array([1 - window, window])
        )
        places = start + np.flatnonzero(is_free[start:end])
        apart = np.abs(stored.values[places] - sheet.values[row])
        alike = apart <= np.maximum(stored.slack[places], sheet.slack[row])
        return places, np.isfinite(apart).sum(axis=1), alike.sum(axis=1)

    def fits(row: int, places: np.ndarray) -> np.ndarray:
        return (stored.states[places] == sheet.states[row]) | (sheet.states[row] == "unknown")

    for window in (_MINUTE_S, _DAY_S) if len(is_free) else ():
        for row in left:
            places, shared, alike = near(row, window)
            is_same = (shared == alike) & (shared > 0) & fits(row, places)
            if window == _DAY_S:
                at, other = sheet.seconds[row], stored.seconds[places]
                lost_clock = (at // _DAY_S == other // _DAY_S) & (
                    (at % _DAY_S == 0) | (other % _DAY_S == 0)
                )
                is_same &= lost_clock | (shared >= _TELLING)
            if is_same.any():
                gaps = np.abs(stored.seconds[places[is_same]] - sheet.seconds[row])
                found.repeated[row] = copy = int(places[is_same][gaps.argmin()])
                is_free[copy] = False
                drift = max(drift, min(2 * int(gaps.min()), _DAY_S))
        left = [row for row in left if row not in found.repeated]

    for at, state in removed:
        rows = [
            row
            for row in left
            if abs(sheet.seconds[row] - at) < drift and sheet.states[row] in (state, "unknown")
        ]
        if rows:
            nearest = rows[int(np.abs(sheet.seconds[rows] - at).argmin())]
            found.removed.add(nearest)
            left.remove(nearest)

    for row in left if is_free.any() else ():
        places, shared, alike = near(row, 1)
        # A day has many takes, so with no clock one that is mostly unlike is a further take.
        is_rival = (sheet.seconds[row] % _DAY_S != 0) | (shared < 2) | (2 * alike >= shared)
        is_restated = (shared == alike) & (shared > 0)
        is_rival &= fits(row, places) | (stored.states[places] == "unknown") | is_restated
        if is_rival.any():
            found.conflicting[row] = rival = int(places[is_rival][alike[is_rival].argmax()])
            is_free[rival] = False
    unlisted = {stored.values[at].tobytes(): int(at) for at in np.flatnonzero(is_free)}
    for row in set(left) - found.conflicting.keys():
        if (values := sheet.values[row].tobytes()) in unlisted:
            found.redated[row] = unlisted[values]
    return found
