"""Many SVR problems on one kernel matrix, of which a bounded part is held in memory."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from phonara.learn.kernels import Kernel, blocks

_MAX_STEPS = 10_000_000
"""For one problem; LIBSVM's limit."""


@dataclass(frozen=True)
class Solution:
    point: np.ndarray
    """The path's last (C, epsilon), for which the next three hold."""
    beta: np.ndarray
    gradient: np.ndarray
    intercept: float
    losses: np.ndarray
    """For each point."""


class Solver:
    """A fold or a bootstrap sample is a set of row weights, so all share the kernel.

    A row of weight 0 takes no part in the fit, and its prediction comes at no further cost.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, kernel: Kernel, tol: float, cache_mb: float
    ) -> None:
        if not tol > 0:
            raise ValueError(f"tol must be above 0, not {tol!r}.")
        self._kernel, self._tol, self._mean = kernel, float(tol), y.mean()
        self._y = np.array(y - self._mean, dtype=float)
        self._left, self._right = kernel.factors(X, X)
        rows = len(X)
        self._diagonal = kernel.finish((self._left * self._right).sum(1), np.empty(rows, "f4"))
        slots = min(max(int(cache_mb * 2**20 / (4 * rows)), 3), rows)
        self._cache = np.empty((slots, rows), np.float32)
        for part in blocks(slots, rows):
            kernel.finish(self._left[:slots][part] @ self._right.T, self._cache[part])
        if not np.isfinite(self._diagonal).all():
            raise ValueError("The kernel overflows. Standardise the inputs.")
        self._row_in = np.arange(slots)
        self._slot_of = np.r_[self._row_in, np.full(rows - slots, -1)]

    def solve(
        self,
        weights: np.ndarray,
        path: np.ndarray,
        loss_weights: np.ndarray | None = None,
        start: Solution | None = None,
    ) -> Solution:
        """Solve for each (C, epsilon) of `path`, summing squared errors weighted by `loss_weights`.

        `start` is an earlier solution with the same weights, for a warm start.
        """
        from phonara.learn.svr.smo import FINISHED, PAUSED, follow_path  # numba is slow to import

        path, weights = np.array(path, dtype=float, order="C"), np.array(weights, dtype=float)
        if not (np.isfinite(path).all() and (path[:, 0] > 0).all() and (path[:, 1] >= 0).all()):
            raise ValueError("C must be above 0, and epsilon at least 0.")
        beta, gradient = np.zeros(len(weights)), -self._y
        if start:
            path = np.vstack([start.point, path])
            beta, gradient = start.beta.copy(), start.gradient.copy()
        if loss_weights is None:
            loss_weights = np.zeros(len(weights))
        counts, results = np.zeros(2, np.int64), np.full((len(path), 2), np.inf)
        last_use = np.zeros(len(self._cache), np.int64)
        problem = (self._cache, self._slot_of, last_use, self._diagonal, self._y, weights, path)
        state = (beta, gradient, counts, loss_weights, results)
        while (missing_row := follow_path(*problem, self._tol, *state)) != FINISHED:
            if counts[1] > _MAX_STEPS * (counts[0] + 1):
                warnings.warn("SMO stopped early. Standardise the data.", ConvergenceWarning, 2)
                results[-1, 0] = -np.median(gradient[weights > 0])
                break
            if missing_row != PAUSED:
                slot = int(last_use.argmin())
                self._fetch(missing_row, slot)
                last_use[slot] = counts[1]
        intercept = float(results[-1, 0] + self._mean)
        return Solution(path[-1], beta, gradient, intercept, results[bool(start) :, 1])

    def _fetch(self, row: int, slot: int) -> None:
        self._slot_of[self._row_in[slot]] = -1
        self._slot_of[row], self._row_in[slot] = slot, row
        self._kernel.finish(self._right @ self._left[row], self._cache[slot])
