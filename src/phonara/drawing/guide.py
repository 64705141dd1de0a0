"""Recognising the printed spiral or meander, and finding the middle of its line."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.signal import savgol_filter
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from skimage.measure import approximate_polygon

from phonara.core.errors import Rejection
from phonara.drawing.inks import Inks
from phonara.drawing.strands import find_strands
from phonara.drawing.viterbi import best_path

NO_PEN = (
    "No pen: no coloured line was found on the printed one. Trace it with a blue pen, not a black "
    "one or a pencil, and scan it in colour at 200 dpi or more."
)

_FEWEST_TURNS = 1.5
_LEAST_BLACK, _ROUGHEST_PRINT, _MOST_UNEVEN_PRINT = 0.1, 0.004, 0.05
_SEARCH_WIDTH = 0.08
"""How far beside a strand its printed line is sought, in spacings."""


@dataclass(frozen=True, eq=False)
class Guide:
    shape: str
    points: np.ndarray
    """A pixel apart, from the inner end."""
    outward: np.ndarray
    """At each point, a step that leads one pixel away from the line."""
    spacing: float
    """Between one turn and the next, in pixels."""


def find_guide(inks: Inks) -> Guide:
    windings = [each for strand in find_strands(inks) if (each := _as_winding(strand))]
    guides = [guide for points, spacing in windings if (guide := _as_guide(points, spacing, inks))]
    if not guides:
        if any(_is_grey(points, inks) for points, _ in windings):
            raise Rejection(NO_PEN)  # a black pen merges with the print, and spoils its shape
        raise Rejection(
            "Not a spiral or meander: no such printed black line was found. Print Phonara's "
            "template, and take the picture from straight above."
        )
    # A dark pen that never touches the print is a second spiral in the same place.
    blackest = max(
        guides, key=lambda each: ndimage.map_coordinates(inks.black, each.points.T, order=0).mean()
    )
    apart = [
        np.linalg.norm(each.points.mean(axis=0) - blackest.points.mean(axis=0)) for each in guides
    ]
    if max(apart) > 2 * blackest.spacing:
        raise Rejection("Several drawings: it holds more than one. Crop the picture to one.")
    return blackest


def _as_winding(strand: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The strand from its inner end, and its spacing, if it winds outward."""
    points = _resampled(ndimage.gaussian_filter1d(strand.astype(float), 3, axis=0, mode="nearest"))
    from_middle = np.linalg.norm(points[[0, -1]] - points.mean(axis=0), axis=1)
    points = points if from_middle[0] < from_middle[1] else points[::-1]
    angle = _turn_counts(points)
    points = points[angle.argmin() : angle.argmax() + 1]  # a strand may run back along the pen
    if len(points) < 100 or not (winding := _winding(points)):
        return None
    return points, winding[0]


def _is_grey(points: np.ndarray, inks: Inks) -> bool:
    """Whether all the ink about these points is without colour."""
    box = tuple(slice(max(int(axis.min()), 0), int(axis.max()) + 1) for axis in points.T)
    colour, darkness = (each[box][inks.marked[box]] for each in (inks.colour, inks.darkness))
    return bool(np.quantile(colour, 0.9) < 0.3 * np.quantile(darkness, 0.9))


def _as_guide(points: np.ndarray, spacing: float, inks: Inks) -> Guide | None:
    window = max(round(0.6 * spacing) | 1, 7)
    points = _shifted_off_pen(points, inks, spacing)
    for _ in range(2):
        points, printed = _snapped_to_print(points, inks, spacing)
        points = _resampled(points)
    if printed > 0.5:  # the pen may run on past the print's ends
        black = ndimage.uniform_filter1d(ndimage.map_coordinates(inks.black, points.T, order=1), 5)
        on_print = np.flatnonzero(black >= 0.6 * np.median(black))
        points = points[on_print[0] : on_print[-1] + 1]
    if len(points) < 4 * window:
        return None

    smooth = savgol_filter(points, window, 3, axis=0)
    is_square = abs(np.exp(4j * _headings(smooth, spacing / 8)).mean()) > 0.5
    ideal = _resampled(_fitted_meander(points, inks, spacing) if is_square else smooth)
    if not (winding := _winding(ideal)) or not _is_regular(smooth, is_square, winding[0]):
        return None
    spacing, unevenness = winding
    # An opaque pen can hide all the black, but only by being as exact as a printer.
    roughness = np.median(KDTree(ideal).query(points)[0])
    is_exact = roughness < max(_ROUGHEST_PRINT * spacing, 0.45) and (
        is_square or unevenness < _MOST_UNEVEN_PRINT
    )
    if printed < _LEAST_BLACK and not is_exact:
        return None
    if not is_square:
        ideal = _smoothed_spiral(ideal, spacing)
    outward = _normals(ideal)
    if is_square:  # lean toward each corner's mitre, so as not to cross inside it
        leaning = ndimage.gaussian_filter1d(outward, spacing / 5, axis=0, mode="nearest")
        outward = leaning / np.maximum((leaning * outward).sum(axis=1, keepdims=True), 0.5)
    outward *= np.sign(((ideal - ideal.mean(axis=0)) * outward).sum())
    return Guide("meander" if is_square else "spiral", ideal, outward, spacing)


def _fitted_meander(points: np.ndarray, inks: Inks, spacing: float) -> np.ndarray:
    """A meander's ends and corners, from a straight line through the black of each side."""
    black = ndimage.map_coordinates(inks.black, points.T, order=1)
    cuts = KDTree(points).query(approximate_polygon(points, 0.2 * spacing))[1]
    trim = round(0.15 * spacing)

    def fitted(side: np.ndarray) -> tuple[np.ndarray, float]:
        """The line's normal, and its distance from the origin."""
        weights = black[side] ** 2 + 0.01
        for _ in range(5):  # a strand may stray along the pen
            normal = np.linalg.eigh(np.cov(points[side].T, aweights=weights))[1][:, 0]
            across = points[side] @ normal
            distance = np.average(across, weights=weights)
            weights = (black[side] ** 2 + 0.01) / (1 + ((across - distance) * 100 / spacing) ** 2)
        return normal, distance

    sides: list[np.ndarray] = []
    for start, end in pairwise(cuts):
        if end - start > max(0.4 * spacing, 2 * trim + 2):
            side = np.arange(start + trim, end - trim)
            if sides and abs(fitted(side)[0] @ fitted(sides[-1])[0]) > 0.7:
                side = np.r_[sides.pop(), side]
            sides.append(side)
    lines = [fitted(side) for side in sides]
    if len(lines) < 2:
        return points
    corners = [
        np.linalg.lstsq([normal, following], [distance, further])[0]
        for (normal, distance), (following, further) in pairwise(lines)
    ]
    first, last = (
        points[end] - lines[end][0] * (points[end] @ lines[end][0] - lines[end][1])
        for end in (0, -1)
    )
    return np.array([first, *corners, last])


def _smoothed_spiral(points: np.ndarray, spacing: float) -> np.ndarray:
    """A spiral smoothed over a radian of its turn, so that the pen beside it cannot bend it."""
    radius = np.linalg.norm(points - points[: len(points) // 3].mean(axis=0), axis=1)
    radius = ndimage.gaussian_filter1d(radius, spacing, mode="nearest")
    angle = np.cumsum(1 / np.maximum(radius - spacing / 3, spacing / 2))
    marks = np.linspace(angle[0], angle[-1], round(200 * angle[-1]))
    by_angle = np.column_stack([np.interp(marks, angle, axis) for axis in points.T])
    return _resampled(savgol_filter(by_angle, 201, 3, axis=0))


def _resampled(points: np.ndarray) -> np.ndarray:
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    marks = np.linspace(0, along[-1], max(round(along[-1]), 2))
    return np.column_stack([np.interp(marks, along, axis) for axis in points.T])


def _headings(points: np.ndarray, blur: float) -> np.ndarray:
    step = np.gradient(ndimage.gaussian_filter1d(points, blur, axis=0, mode="nearest"), axis=0)
    return np.unwrap(np.arctan2(step[:, 0], step[:, 1]))


def _normals(points: np.ndarray, blur: float = 3) -> np.ndarray:
    heading = _headings(points, blur)
    return np.c_[np.cos(heading), -np.sin(heading)]


def _turn_counts(points: np.ndarray) -> np.ndarray:
    """How many turns each point is from the first, about the middle of the inner part."""
    offset = points - points[: len(points) // 3].mean(axis=0)
    angle = np.unwrap(np.arctan2(offset[:, 0], offset[:, 1])) / (2 * np.pi)
    return (angle - angle[0]) * np.sign(angle[-1] - angle[0])


def _winding(points: np.ndarray) -> tuple[float, float] | None:
    """The spacing of the turns and its unevenness, if the line winds steadily outward."""
    angle = _turn_counts(points)
    outer = angle[len(points) // 10 :]
    if angle[-1] < _FEWEST_TURNS or (np.maximum.accumulate(outer) - outer).max() > 0.05:
        return None
    # From each point to the line about one turn further in.
    onward = np.maximum.accumulate(angle)
    probes = np.linspace(np.searchsorted(onward, 1.3), len(points) - 1, 60).astype(int)
    further_in = onward < onward[probes, None] - 0.7
    gaps = np.where(further_in, cdist(points[probes], points), np.inf).min(axis=1)
    low, middle, high = np.quantile(gaps, [0.1, 0.5, 0.8])  # the widest are at corners
    return (float(middle), float(middle / low - 1)) if 0 < high < 2 * low else None


def _shifted_off_pen(points: np.ndarray, inks: Inks, spacing: float) -> np.ndarray:
    """A strand may take the pen's side of a loop. Such a stretch is moved to the blacker side."""
    every = max(round(spacing / 20), 1)
    offsets, across = np.linspace(-0.4, 0.4, 81), _normals(points, spacing / 5)
    beside = points[::every].T[:, :, None] + across[::every].T[:, :, None] * offsets * spacing
    black = ndimage.map_coordinates(inks.black, beside, order=1)
    scores = black / max(np.quantile(black.max(axis=1), 0.8), 0.2) + 0.1 * (offsets == 0)
    shift = offsets[best_path(scores, 10 * offsets)]
    if np.abs(shift).max() < _SEARCH_WIDTH:
        return points
    shift = np.interp(np.arange(len(points)), np.arange(0, len(points), every), shift)
    moved = points + across * spacing * shift[:, None]
    return _resampled(ndimage.gaussian_filter1d(moved, 3, axis=0, mode="nearest"))


def _snapped_to_print(points: np.ndarray, inks: Inks, spacing: float) -> tuple[np.ndarray, float]:
    """The points moved across to the middle of the black, and the share that are plainly black."""
    offsets, across = np.linspace(-1, 1, 33) * _SEARCH_WIDTH * spacing, _normals(points)
    beside = points.T[:, :, None] + across.T[:, :, None] * offsets
    black, colour = (
        ndimage.map_coordinates(each, beside, order=1) for each in (inks.black, inks.colour)
    )
    # A sliver of black beside an opaque pen is the line's edge, not its middle, and is tinted.
    plain = black - colour / 2
    weights = np.maximum(plain - np.maximum(plain.max(axis=1, keepdims=True) / 2, 0.15), 0)
    shift = weights @ offsets / (weights.sum(axis=1) + 0.1)
    moved = ndimage.gaussian_filter1d(points + across * shift[:, None], 2, axis=0, mode="nearest")
    return moved, float(((black > 0.2) & (black > 1.5 * colour)).any(axis=1).mean())


def _is_regular(points: np.ndarray, is_square: bool, spacing: float) -> bool:
    """A printed line only ever bends one way: a meander at its corners, a spiral all along."""
    heading = _headings(points, spacing / 8)[len(points) // 20 : -len(points) // 20]
    heading *= np.sign(heading[-1] - heading[0])
    if (np.maximum.accumulate(heading) - heading).max() > 0.3:
        return False
    if is_square:
        return bool(abs(np.exp(4j * heading).mean()) > 0.65)
    return all(abs(np.exp(1j * corners * heading).mean()) < 0.45 for corners in (2, 3, 5, 6, 8))
