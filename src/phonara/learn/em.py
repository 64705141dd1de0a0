"""Clustering by expectation-maximisation, with the number of clusters chosen by AIC."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted, validate_data

from phonara.learn.groups import group_codes

_VARIANCE_FLOOR = 1e-6
_MOST_STEPS = 100
_MISSES_BEFORE_STOPPING = 2


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    log_likelihood: float

    @property
    def aic(self) -> float:
        return 2 * (2 * self.means.size + len(self.weights) - 1) - 2 * self.log_likelihood


def fit_mixture(X: np.ndarray, labels: np.ndarray, tol: float) -> Mixture:
    """EM for Gaussians with diagonal covariance, starting from hard `labels`.

    The steps and stopping rule are those of scikit-learn's `GaussianMixture`. Each step here is two
    matrix products, several times faster, and AIC needs a mixture for every size in every fold.
    """
    centre = X.mean(axis=0)
    powers = np.vstack([(X - centre).T, (X - centre).T ** 2])
    shares = (np.unique(labels)[:, None] == labels).astype(float)
    previous = last = -np.inf
    for step in range(_MOST_STEPS + 1):
        sizes = shares.sum(axis=1) + 10 * np.finfo(float).eps
        means, squares = np.hsplit(shares @ powers.T / sizes[:, None], 2)
        variances = np.maximum(squares - means**2, 0) + _VARIANCE_FLOOR
        weights = sizes / sizes.sum()

        constant = (
            np.log(weights) - (np.log(2 * np.pi * variances) + means**2 / variances).sum(1) / 2
        )
        shares = np.hstack([means / variances, -0.5 / variances]) @ powers
        shares += constant[:, None]
        peak = shares.max(axis=0)
        shares -= peak
        np.exp(np.maximum(shares, -200, out=shares), out=shares)  # denormal numbers are very slow
        total = shares.sum(axis=0)
        shares /= total
        likelihood = float(np.mean(peak + np.log(total)))
        if step > 1 and abs(last - previous) < tol:
            break
        previous, last = last, likelihood
    return Mixture(weights, means + centre, variances, likelihood * len(X))


def nearest_centre(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.argmin((centres**2).sum(axis=1) - 2 * X @ centres.T, axis=1)


class EMClusters(ClusterMixin, BaseEstimator):
    """A Gaussian mixture with diagonal covariance, whose rows go to the nearest centre.

    With `n_clusters=None`, the size from 1 to `max_clusters` with the least AIC is taken.

    Departures from Nilashi et al. (2016):

    - Training rows are placed by the nearest centre, as the paper places new rows. EM's own labels
      would train each cluster's model on other rows than it later meets.
    - AIC tends to favour the largest size, whose clusters are single voices. So a size counts only
      if each cluster has rows of `min_groups` groups, and the search stops after two that do not.

    >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [9]], 100, axis=0)
    >>> EMClusters(max_clusters=3).fit(X).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 20,
        min_groups: int = 5,
        tol: float = 1e-3,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_groups = min_groups
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, groups: ArrayLike | None = None) -> Self:
        """Fit. `aic_` holds a row of (size, AIC) for each size tried. `y` is never looked at."""
        rows = validate_data(self, X, dtype=float)
        codes = group_codes(groups, len(rows))
        distinct = len(np.unique(rows, axis=0))
        if self.n_clusters is None:
            sizes = list(range(1, min(self.max_clusters, distinct) + 1))
        else:
            sizes = [min(self.n_clusters, distinct)]

        allowed: list[Mixture] = []
        curve, misses = [], 0
        for size in sizes:
            start = KMeans(size, n_init=1, max_iter=20, random_state=self.random_state).fit(rows)
            mixture = fit_mixture(rows, start.labels_, self.tol)
            curve.append((size, mixture.aic))
            if not allowed or self._is_shared(rows, mixture, codes):
                allowed.append(mixture)
                misses = 0
            elif (misses := misses + 1) == _MISSES_BEFORE_STOPPING:
                break

        best = min(allowed, key=lambda mixture: mixture.aic)
        self.aic_ = np.array(curve)
        self.weights_, self.cluster_centers_, self.variances_ = (
            best.weights,
            best.means,
            best.variances,
        )
        self.n_clusters_ = len(best.weights)
        self.labels_ = nearest_centre(rows, best.means)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return nearest_centre(
            validate_data(self, X, dtype=float, reset=False), self.cluster_centers_
        )

    def _is_shared(self, X: np.ndarray, mixture: Mixture, codes: np.ndarray) -> bool:
        size = len(mixture.weights)
        memberships = np.unique(codes * size + nearest_centre(X, mixture.means))
        return bool(np.bincount(memberships % size, minlength=size).min() >= self.min_groups)
