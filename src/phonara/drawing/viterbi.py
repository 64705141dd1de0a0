"""The best unbroken way along a strip, by Viterbi's method."""

from itertools import pairwise

import numpy as np


def best_way(worth: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A column for each row of `worth`, for the greatest sum less the distance moved.

    The columns lie at `positions`, which rise.
    """
    total = worth.astype(float)
    for before, now in pairwise(total):
        from_below = np.maximum.accumulate(before + positions) - positions
        from_above = np.maximum.accumulate((before - positions)[::-1])[::-1] + positions
        now += np.maximum(from_below, from_above)
    way = [int(total[-1].argmax())]
    for before in total[-2::-1]:
        way.append(int((before - np.abs(positions - positions[way[-1]])).argmax()))
    return np.array(way[::-1])
