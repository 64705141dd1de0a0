"""Recovering the visits from scores that were linearly interpolated between them."""

from itertools import pairwise

import numpy as np

from phonara.tracking.timeline import Visits

_FINEST_TOLERANCE = 0.004
_MAX_EXTRAPOLATION_DAYS = 31
_MIN_SEGMENT_DAYS = 1.0


def rounding_tolerance(scores: np.ndarray) -> float:
    """How far from its line a label may lie, through being rounded."""
    for decimals in (1, 2):
        if np.allclose(scores, scores.round(decimals), rtol=0, atol=1e-9):
            return 10.0**-decimals
    return _FINEST_TOLERANCE


def visits_at_knots(
    day: np.ndarray, score: np.ndarray, tolerance: float, from_zero: bool
) -> Visits:
    """One person's visits, from labels on distinct days in order.

    Each knot is a visit. The last label only approaches one, and is marked approximate. With
    `from_zero`, days count from the first visit, and the first line is followed back to it.
    """
    segments = [
        segment
        for segment in _linear_segments(day, score, tolerance)
        if np.ptp(day[segment]) >= _MIN_SEGMENT_DAYS
    ]
    if not segments:
        return Visits(day[:1], score[:1], np.full(1, "unknown"), np.ones(1, bool))
    lines = [np.polyfit(day[segment], score[segment], 1) for segment in segments]
    knots = _intersections(lines, segments, day)
    # A segment includes a label or two beyond a slight knot, so the lines are fitted again.
    edges = np.searchsorted(day, [-np.inf, *knots, np.inf])
    for place, (start, end) in enumerate(pairwise(edges)):
        if end - start > 1 and day[end - 1] - day[start] >= _MIN_SEGMENT_DAYS:
            own = slice(start, min(end, segments[place].stop))
            lines[place] = (
                np.polyfit(day[own], score[own], 1) if own.stop - start > 1 else lines[place]
            )
    knots = _intersections(lines, segments, day)

    starts_at_zero = (
        from_zero and abs(day[0]) <= _MAX_EXTRAPOLATION_DAYS and [*knots, day[-1]][0] > 0
    )
    days = np.array([0 if starts_at_zero else day[0], *knots, day[-1]])
    scores = np.array(
        [np.polyval(line, at) for line, at in zip([lines[0], *lines], days, strict=True)]
    )
    # Scores are given in halves of a point, which removes the labels' rounding.
    halves = (2 * scores).round() / 2
    scores = np.where(np.abs(scores - halves) < 5 * tolerance, halves, scores.round(2))
    scores[-1], days[1:-1] = score[-1], days[1:-1].round(1)
    is_approximate = np.zeros(len(days), bool)
    is_approximate[[0, -1]] = not starts_at_zero, True
    return Visits(days, scores, np.full(len(days), "unknown"), is_approximate)


def _linear_segments(day: np.ndarray, score: np.ndarray, tolerance: float) -> list[slice]:
    segments, start = [], 0
    while start < len(day):
        # The slopes from the segment's first label that keep every later one within tolerance.
        span, rise = day[start + 1 :] - day[start], score[start + 1 :] - score[start]
        low = np.maximum.accumulate((rise - tolerance) / span)
        high = np.minimum.accumulate((rise + tolerance) / span)
        end = start + 1 + int((low <= high).sum())
        segments.append(slice(start, end))
        start = end
    return segments


def _intersections(lines: list[np.ndarray], segments: list[slice], day: np.ndarray) -> list[float]:
    crossings = []
    for (before, after), (first, second) in zip(pairwise(lines), pairwise(segments), strict=True):
        slope, offset = before - after
        middle = (day[first.stop - 1] + day[second.start]) / 2
        crossing = -offset / slope if slope else middle
        is_between = day[first].mean() < crossing < day[second.stop - 1]
        crossings.append(float(crossing if is_between else middle))
    return crossings
