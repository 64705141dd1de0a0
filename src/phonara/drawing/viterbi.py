"""The best unbroken path along a strip, by Viterbi's method."""

from itertools import pairwise

import numpy as np


def best_path(scores: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A column for each row of `scores`, for the greatest sum less the distance moved.

    The columns lie at `positions`, which rise.
    """
    total = scores.astype(float)
    for before, now in pairwise(total):
        from_below = np.maximum.accumulate(before + positions) - positions
        from_above = np.maximum.accumulate((before - positions)[::-1])[::-1] + positions
        now += np.maximum(from_below, from_above)
    path = [int(total[-1].argmax())]
    for before in total[-2::-1]:
        path.append(int((before - np.abs(positions - positions[path[-1]])).argmax()))
    return np.array(path[::-1])
