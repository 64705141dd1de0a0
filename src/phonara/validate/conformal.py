"""Prediction intervals from the errors made on held-out people."""

import math

import numpy as np

from phonara.learn.groups import group_codes, group_weights

LEVEL = 0.9


def half_width(errors: np.ndarray, groups: np.ndarray, level: float = LEVEL) -> float:
    """The error that a new person's recording stays within, with probability `level`.

    This is hierarchical conformal prediction (Lee, Barber and Willett 2023): each of the n people
    has weight 1 / (n + 1), shared among their errors, and the new person's share lies at infinity.
    `errors` has shape (repeats, rows). With too few people for the level, the result is infinite.
    """
    codes = group_codes(groups, errors.shape[1])
    weights = np.tile(group_weights(codes), len(errors)) / (len(errors) * (codes.max() + 2))
    sizes = np.abs(errors).ravel()
    order = np.argsort(sizes)
    enough = np.searchsorted(np.cumsum(weights[order]), level - 1e-9)
    return float(sizes[order[enough]]) if enough < len(sizes) else math.inf
