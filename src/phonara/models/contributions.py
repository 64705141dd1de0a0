"""How much each input moved a prediction: Shapley values against a reference row."""

import math
from collections.abc import Callable
from itertools import permutations

import numpy as np

_STEPS_PER_ROW = 256
_BLOCK_CELLS = 2**21


def contributions(
    predict: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    reference: np.ndarray,
    *,
    seed: int = 0,
) -> np.ndarray:
    """Each input's part of `predict(row) - predict(reference)`, of shape (rows, inputs).

    The inputs change from the reference's values to the row's one at a time, and each is credited
    with the change that it makes, averaged over several orders. Each order is also run backwards,
    which makes the result exact for a model with no interaction of over two inputs. All rows get
    the same orders, so a row's result does not depend on the other rows. A row costs about 256
    predictions, or two for each input if that is more.

    If `predict` gives a column for each class, so does the result, on a last axis. Several
    `reference` rows are averaged over. NaN is passed on to `predict`.

    >>> contributions(lambda X: X @ [2, -1], np.array([[3.0, 5.0]]), np.array([1.0, 1.0]))
    array([[ 4., -4.]])
    """
    inputs, references = X.shape[1], np.atleast_2d(reference)
    turns = _orders(inputs, seed)
    # Step k of an order has changed the inputs whose turn is below k. Orders share some steps.
    steps = turns[:, None] < np.arange(inputs + 1)[:, None]
    coalitions, step_of = np.unique(steps.reshape(-1, inputs), axis=0, return_inverse=True)
    step_of = step_of.reshape(len(turns), -1)
    before, after = (np.take_along_axis(step_of, turns + k, axis=1) for k in (0, 1))

    def of_block(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
        values = np.asarray(predict(np.where(coalitions, rows[:, None], start).reshape(-1, inputs)))
        values = values.reshape(len(rows), len(coalitions), *values.shape[1:])
        return (values[:, after] - values[:, before]).mean(axis=1)

    size = max(_BLOCK_CELLS // coalitions.size, 1)
    blocks = [
        np.mean([of_block(X[first : first + size], each) for each in references], axis=0)
        for first in range(0, len(X), size)
    ]
    return np.concatenate(blocks) if blocks else np.empty(X.shape)


def _orders(inputs: int, seed: int) -> np.ndarray:
    """Each input's turn, of shape (orders, inputs): every order, if there are few."""
    if math.factorial(inputs) <= _STEPS_PER_ROW:
        return np.array(list(permutations(range(inputs))))
    pairs = max(_STEPS_PER_ROW // (2 * inputs), 1)
    turns = np.random.default_rng(seed).permuted(np.tile(np.arange(inputs), (pairs, 1)), axis=1)
    return np.vstack([turns, inputs - 1 - turns])
