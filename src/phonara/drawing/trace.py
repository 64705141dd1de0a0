"""The pen's line, as its distance from the printed one at each place along it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from phonara.core.errors import Rejection
from phonara.drawing.guide import NO_PEN, Guide
from phonara.drawing.pen import FARTHEST, Pen
from phonara.drawing.viterbi import best_path

STEPS_A_SPACING = 40

_OFFSETS = np.linspace(-FARTHEST, FARTHEST, 401)
_FAINTEST = 0.4
_HIDDEN_WITHIN = 0.06
_LONGEST_CROSSING, _JUMP = 0.5, 0.35
_LEAST_SEEN, _LEAST_TRACED = 0.1, 0.6
# Against a score of 1 for each step on a stroke:
_HIDDEN_SCORE, _COST_OF_DISTANCE, _COST_OF_MOVING = 0.3, 1.0, 3.0


@dataclass(frozen=True, eq=False)
class Trace:
    """Distances are in spacings, and above 0 outside the printed line."""

    places: np.ndarray
    """Indices of the guide's points, `STEPS_A_SPACING` to a spacing."""
    deviation: np.ndarray
    """At each place; NaN where nothing was drawn."""
    stray_ink: float
    """The share of the pen's strokes that are not on that line."""

    @property
    def traced(self) -> float:
        return float(np.isfinite(self.deviation).mean())


def trace_pen(pen: Pen, guide: Guide) -> Trace:
    steps = round(len(guide.points) / guide.spacing * STEPS_A_SPACING)
    places = ((np.arange(steps) + 0.5) * len(guide.points) / steps).astype(int)
    across = (
        guide.points[places, None] + guide.outward[places, None] * _OFFSETS[:, None] * guide.spacing
    )
    strength = ndimage.map_coordinates(pen.strength, across.transpose(2, 0, 1), order=1)
    on_stroke = _ridges(strength)
    path = np.arange(steps), _likeliest_path(on_stroke)
    seen = np.flatnonzero(on_stroke[path] > _FAINTEST)
    if len(seen) < _LEAST_SEEN * steps:
        raise Rejection(NO_PEN)
    at_seen, visible = _correct_occlusion(strength[seen], path[1][seen], pen.print_width)
    deviation = np.interp(np.arange(steps), seen, at_seen)
    deviation[_undrawn(seen, at_seen, visible, pen.has_stroke[places])] = np.nan
    # Where the path jumps to another stroke, the pen did not: that is a break, not a tremor.
    jumps = np.abs(np.diff(deviation, prepend=np.nan)) > _JUMP
    deviation[ndimage.binary_dilation(jumps, iterations=2)] = np.nan
    strokes = across[(on_stroke > 0.7) & (np.abs(_OFFSETS) < 0.5)]
    off_path = KDTree(across[path][seen]).query(strokes)[0] > 0.15 * guide.spacing
    trace = Trace(places, deviation, off_path.sum() / max(len(strokes), 1))
    if trace.traced < _LEAST_TRACED:
        raise Rejection(
            f"Unfinished: the pen follows {trace.traced:.0%} of the line, and {_LEAST_TRACED:.0%} "
            "is needed. Trace all of it."
        )
    return trace


def _ridges(pen: np.ndarray) -> np.ndarray:
    """At each step, the middle of each stroke that is crossed, by its strength from 0 to 1."""
    smooth = ndimage.gaussian_filter1d(pen, 2.5, axis=1)
    is_middle = smooth == ndimage.maximum_filter1d(smooth, 9, axis=1)
    return is_middle * np.sqrt(np.clip(smooth / 0.8, 0, 1)) * (smooth > 0.1)


def _likeliest_path(on_stroke: np.ndarray) -> np.ndarray:
    """One offset for each step: along strokes, near the print, and unbroken.

    Giving each stroke to the nearest turn would flit between turns, and look like a tremor.
    """
    scores = np.maximum(on_stroke - _COST_OF_DISTANCE * np.abs(_OFFSETS), 0)
    scores[:, len(_OFFSETS) // 2] = np.maximum(scores[:, len(_OFFSETS) // 2], _HIDDEN_SCORE)
    return best_path(scores, _COST_OF_MOVING * _OFFSETS)


def _correct_occlusion(
    strength: np.ndarray, ridge: np.ndarray, print_width: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pen's middle, and the share of its width that shows.

    Where the print hides one edge of a stroke, its middle lies further in than what is left.
    """
    offsets = _OFFSETS[ridge]
    about = np.clip(ridge[:, None] + np.arange(-15, 16), 0, len(_OFFSETS) - 1)
    widths = np.take_along_axis(strength, about, axis=1).sum(axis=1) * (_OFFSETS[1] - _OFFSETS[0])
    width = np.quantile(widths, 0.8)
    if np.mean(np.abs(offsets) > print_width) < 0.1:  # it never shows whole
        width = max(width, print_width)
    visible = np.minimum(widths / width, 1)
    touching = np.clip(2 - np.abs(offsets) / ((print_width + width) / 2), 0, 1)
    hidden = np.minimum(touching * (1 - visible) * width / 2, np.abs(offsets))
    return offsets - np.sign(offsets) * hidden, visible


def _undrawn(
    seen: np.ndarray, at_seen: np.ndarray, visible: np.ndarray, has_stroke: np.ndarray
) -> np.ndarray:
    """The steps with no pen, though the print hides one that is on it.

    A short gap is a crossing. A longer one is bridged only if the pen slips under the print at
    both ends, this hand stays on one side for about that long, and the print is thickened there.
    """
    undrawn, close = np.ones(len(has_stroke), bool), np.abs(at_seen) < _HIDDEN_WITHIN
    close &= ndimage.gaussian_filter1d(visible, 2) < 0.65
    gaps = np.diff(seen) / STEPS_A_SPACING
    side = np.sign(at_seen) * (np.abs(at_seen) > 0.015)
    run = np.r_[0, (np.diff(side) != 0) | (gaps > 0.1)].cumsum()
    lengths = np.bincount(run)[run[side != 0]] / STEPS_A_SPACING
    typical_run = np.median(lengths) if len(lengths) else 0
    may_hide = close[1:] & close[:-1] & (gaps < 6 * typical_run)
    may_hide &= (gaps < 1) | (np.diff(has_stroke.cumsum()[seen]) > 0.3 * np.diff(seen))
    bridged = (gaps <= _LONGEST_CROSSING) | may_hide
    undrawn[seen[0] : seen[-1]] = np.repeat(~bridged, np.diff(seen))
    undrawn[seen] = False
    return undrawn
