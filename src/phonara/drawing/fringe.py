"""Undoing a scanner's or a lens's colour fringe, which would pass for a pen beside every line."""

import numpy as np
from PIL import Image
from scipy import ndimage, optimize

_MOST_POINTS = 4000
_LEAST_SHIFT_PX, _MOST_SHIFT_PX = 0.1, 4


def register(channel: np.ndarray, green: np.ndarray, near_ink: np.ndarray) -> np.ndarray:
    """The red or blue channel, moved and scaled to lie on the green one.

    A pen makes the two differ in one direction. A fringe makes them differ in both, on the two
    sides of a line. So only the difference that the pen cannot explain is minimised.
    """
    rows, columns = np.nonzero(near_ink)
    if not len(rows):
        return channel
    pen_sign = np.copysign(1, (channel[near_ink] - green[near_ink]).sum())
    chosen = np.random.default_rng(0).integers(len(rows), size=_MOST_POINTS)
    points = np.array([rows[chosen], columns[chosen]])
    target, middle = green[tuple(points)], np.array(green.shape)[:, None] / 2

    def moved(places: np.ndarray, by: np.ndarray) -> np.ndarray:
        """`by` is a shift down, one across, and one outward at the picture's edge."""
        return places + by[:2, None] + by[2] * (places - middle) / middle.max()

    def unexplained(by: np.ndarray) -> np.ndarray:
        difference = ndimage.map_coordinates(channel, moved(points, by), float, 1, "nearest")
        # Where a broad pen leaves the shift open, the least is taken.
        return np.r_[np.minimum(pen_sign * (difference - target), 0), 0.1 * by]

    by = optimize.least_squares(
        unexplained, np.zeros(3), loss="soft_l1", f_scale=0.1, ftol=1e-3, max_nfev=12
    ).x.clip(-_MOST_SHIFT_PX, _MOST_SHIFT_PX)
    if np.abs(by).max() < _LEAST_SHIFT_PX:
        return channel
    pad = 2 * _MOST_SHIFT_PX + 1
    (top, bottom), (left, right) = moved(middle * [0, 2], by) + pad
    padded = Image.fromarray(np.pad(channel, pad, "edge"))
    box = (left, top, right, bottom)
    return np.asarray(padded.resize(green.shape[::-1], Image.Resampling.BICUBIC, box))
