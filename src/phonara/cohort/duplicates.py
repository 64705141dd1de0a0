"""Duplicate rows and near-duplicate ids, and the groups that keep them in one fold."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_PADDING = re.compile(r"(?<!\d)0+(?=\d)|(?<!\d)[\W_]|[\W_](?!\d)")


def copy_sets(measures: pd.DataFrame) -> np.ndarray:
    """A number for each set of rows with the same measures, and -1 for a row that has no copy.

    Rows that could agree by chance, as a few coarse ratings often do, are not copies.
    """
    sets = np.full(len(measures), -1)
    if measures.empty:
        return sets
    codes = pd.factorize(pd.util.hash_pandas_object(measures, index=False))[0]
    suspects = np.flatnonzero(np.bincount(codes)[codes] > 1)
    if not len(suspects):
        return sets
    distinct = measures.to_numpy()[np.unique(codes, return_index=True)[1]]
    values = measures.to_numpy()[suspects]
    log_chance = np.zeros(len(suspects))
    for column, seen in zip(values.T, np.sort(distinct, axis=0).T, strict=True):
        alike = np.searchsorted(seen, column, "right") - np.searchsorted(seen, column, "left")
        log_chance += np.where(np.isnan(column), 0, np.log(np.maximum(alike, 1) / len(seen)))
    is_filler = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    surprising = (log_chance + 2 * np.log(len(distinct)) <= 1e-9) & ~is_filler
    sets[suspects[surprising]] = codes[suspects[surprising]]
    return sets


def bare_ids(ids: pd.Series) -> pd.Series:
    """Ids without case, leading zeros or punctuation: `p-07` and `P7` may well be one person."""
    return ids.str.casefold().str.replace(_PADDING, "", regex=True)


def split_groups(person: pd.Series, measures: pd.DataFrame) -> np.ndarray:
    """Each row's group for splitting: its person, joined with anyone who may be the same."""
    codes, ids = pd.factorize(person)
    who = pd.factorize(bare_ids(pd.Series(ids)), sort=True)[0][codes]
    sets = copy_sets(measures)
    copied = sets >= 0
    size = len(ids) + len(sets)
    edges = coo_array((np.ones(copied.sum()), (who[copied], len(ids) + sets[copied])), (size, size))
    component = connected_components(edges, directed=False)[1]
    return np.unique(component[who], return_inverse=True)[1]
