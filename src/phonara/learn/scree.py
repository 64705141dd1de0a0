"""Principal components, as many as Cattell's scree test keeps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.extmath import svd_flip
from sklearn.utils.validation import validate_data

from phonara.learn.validation import new_rows


def scree_count(eigenvalues: np.ndarray) -> int:
    """How many eigenvalues, largest first, stand above the scree.

    Cattell drew a line through the small eigenvalues by eye. Here it is fitted to the smaller half,
    and the scree starts at the first eigenvalue that is less than a tenth of the mean above it.
    """
    if len(eigenvalues) < 4:
        return max(1, int((eigenvalues > 0.1 * eigenvalues.mean()).sum()))
    rank = np.arange(len(eigenvalues))
    half = len(eigenvalues) // 2
    line = np.polynomial.Polynomial.fit(rank[half:], eigenvalues[half:], 1)(rank)
    return max(1, int(np.argmax(eigenvalues - line <= 0.1 * eigenvalues.mean())))


@dataclass(repr=False, eq=False, kw_only=True)
class ScreePCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """PCA that keeps the components above the scree.

    Parameters
    ----------
    min_components, max_components
        Limits on their number.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(500, 3)) @ random.normal(size=(3, 12))
    >>> ScreePCA().fit(X + 0.1 * random.normal(size=X.shape)).n_components_
    3
    """

    min_components: int = 1
    max_components: int | None = None

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        rows = validate_data(self, X, dtype=float)
        self.mean_ = rows.mean(axis=0)
        _, singular_values, axes = np.linalg.svd(rows - self.mean_, full_matrices=False)
        self.eigenvalues_ = singular_values**2 / max(len(rows) - 1, 1)
        # Centring leaves n rows only n - 1 directions; the zero after them is no part of the scree.
        kept = scree_count(self.eigenvalues_[: max(len(rows) - 1, 1)])
        limit = min(len(axes), self.max_components or len(axes))
        self.n_components_ = self._n_features_out = min(max(kept, self.min_components), limit)
        self.components_ = svd_flip(None, axes[: self.n_components_], u_based_decision=False)[1]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return (new_rows(self, X) - self.mean_) @ self.components_.T
