"""Groups in the form that the estimators share."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def group_codes(groups: ArrayLike | None, rows: int) -> np.ndarray:
    """Groups numbered from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(rows)
    codes = np.unique(np.asarray(groups), return_inverse=True)[1]
    if codes.shape != (rows,):
        raise ValueError(f"groups has shape {codes.shape}, for {rows} rows.")
    return codes


def group_weights(codes: np.ndarray) -> np.ndarray:
    """Row weights that add up to 1 in each group."""
    return 1 / np.bincount(codes)[codes]


def class_strata(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each group, twice its class; or, for a group with several, the sum of its extremes.

    With two classes that gives 0, 1 for both, and 2, so each class's groups sort into one run.
    """
    classes = np.unique(y, return_inverse=True)[1]
    lowest, highest = np.full(codes.max() + 1, classes.max()), np.zeros(codes.max() + 1, dtype=int)
    np.minimum.at(lowest, codes, classes)
    np.maximum.at(highest, codes, classes)
    return lowest + highest


def subsample(
    codes: np.ndarray, max_rows: int, seed: int, classes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """At most `max_rows` rows, taken from each group in turn, and their groups numbered from 0.

    With `classes`, some rows are of each.
    """
    if len(codes) <= max_rows:
        return np.arange(len(codes)), codes
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    rank_in_group = pd.Series(shuffled).groupby(codes[shuffled]).cumcount().to_numpy(copy=True)
    if classes is not None:
        rank_in_group[np.unique(classes[shuffled], return_index=True)[1]] = -1
    rows = np.sort(shuffled[np.argsort(rank_in_group, kind="stable")[:max_rows]])
    return rows, group_codes(codes[rows], len(rows))
