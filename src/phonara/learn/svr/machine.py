"""One support vector regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array

from phonara.learn.kernels import Gamma, Kernel, resolve_gamma
from phonara.learn.svr.solver import Solver
from phonara.learn.validation import new_rows, training_data


class SupportVectorModel(RegressorMixin, BaseEstimator):
    """Predicts from `support_vectors_`, `dual_coef_`, `intercept_` and `gamma_`."""

    gamma_: float

    def _kernel(self) -> Kernel:
        return Kernel("rbf", self.gamma_)

    def _set_support(self, X: np.ndarray, beta: np.ndarray, intercept: float) -> None:
        self.support_vectors_, self.dual_coef_ = X[beta != 0], beta[beta != 0]
        self.intercept_ = intercept

    def predict(self, X: ArrayLike) -> np.ndarray:
        rows = new_rows(self, X)
        return self._kernel().expand(rows, self.support_vectors_, self.dual_coef_) + self.intercept_


@dataclass(repr=False, eq=False, kw_only=True)
class KernelSVR(SupportVectorModel):
    """Epsilon-SVR on a faster solver than scikit-learn's `SVR`, with its answers to within `tol`.

    Parameters
    ----------
    kernel, C, epsilon, gamma, degree, coef0, tol
        As in `SVR`.
    cache_mb
        The most of the kernel matrix that is held at once.

    Examples
    --------
    >>> X = np.linspace(0, 3, 40).reshape(-1, 1)
    >>> KernelSVR(C=10, epsilon=0.01).fit(X, np.sin(X[:, 0])).predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    kernel: str = "rbf"
    C: float = 1.0
    epsilon: float = 0.1
    gamma: Gamma = "scale"
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    cache_mb: float = 256

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, outcome = training_data(self, X, y)
        given = _row_weights(sample_weight, len(rows))
        # Equal rows become one, so that a weight of 2 and a repeated row are exactly alike.
        table, copy_of = np.unique(np.c_[rows, outcome][given > 0], axis=0, return_inverse=True)
        rows, outcome, weights = table[:, :-1], table[:, -1], np.bincount(copy_of, given[given > 0])
        self.gamma_ = resolve_gamma(self.gamma, rows, weights)
        solver = Solver(rows, outcome, self._kernel(), self.tol, self.cache_mb)
        solution = solver.solve(weights, np.array([[self.C, self.epsilon]]))
        self._set_support(rows, solution.beta, solution.intercept)
        return self


def _row_weights(given: ArrayLike | None, rows: int) -> np.ndarray:
    if given is None or np.isscalar(given):
        given = np.full(rows, 1 if given is None else given)
    weights = check_array(given, ensure_2d=False, dtype=float, ensure_non_negative=True)
    if weights.shape != (rows,) or not weights.any():
        raise ValueError("sample_weight needs a weight for each row, and they cannot all be zero.")
    return weights
