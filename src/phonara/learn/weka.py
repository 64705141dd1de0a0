"""Two of Weka's classifiers that scikit-learn lacks."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from phonara.learn.groups import two_classes
from phonara.learn.logistic import logistic_penalty
from phonara.learn.sigmoid import both_classes
from phonara.learn.tuning import TwoClassMixin

_LARGEST_RESPONSE = 3
_NARROWEST = 0.1


class LogitBoostClassifier(TwoClassMixin, BaseEstimator):
    """Additive logistic regression by Newton steps on stumps (Friedman et al. 2000).

    >>> X = np.linspace(-3, 3, 40).reshape(-1, 1)
    >>> LogitBoostClassifier().fit(X, np.abs(X[:, 0]) > 1.5).predict([[-2.5], [0], [2.5]])
    array([ True, False,  True])
    """

    def __init__(self, n_estimators: int = 10) -> None:
        self.n_estimators = n_estimators

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        self.classes_, coded = two_classes(labels)
        self.estimators_, odds, sign = [], np.zeros(len(rows)), 2 * coded - 1
        for _ in range(self.n_estimators):
            missed = np.maximum(expit(-sign * odds), 1e-12)
            # (y - p) / (p (1 - p)), held in bounds, with the weight that keeps their product.
            size = 1 / np.maximum(1 - missed, 1 / _LARGEST_RESPONSE)
            stump = DecisionTreeRegressor(max_depth=1, random_state=0)
            self.estimators_.append(stump.fit(rows, sign * size, sample_weight=missed / size))
            odds += stump.predict(rows)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False)
        return both_classes(
            np.sum([each.predict(rows) for each in self.estimators_], axis=0), (1, 0)
        )


def gaussian_shares(
    X: np.ndarray, weights: np.ndarray, centres: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """Each Gaussian's share of each row, in a mixture with diagonal covariances."""
    pairs = zip(centres, widths, strict=True)
    squares = np.transpose([(((X - centre) / width) ** 2).sum(axis=1) for centre, width in pairs])
    return softmax(np.log(weights) - np.log(widths).sum(axis=1) - squares / 2, axis=1)


class RBFNetworkClassifier(TwoClassMixin, BaseEstimator):
    """Gaussian units from k-means within each class, normalised, under a logistic regression.

    Standardise the inputs first.

    >>> X = np.linspace(-3, 3, 40).reshape(-1, 1)
    >>> RBFNetworkClassifier().fit(X, np.abs(X[:, 0]) > 1.5).predict([[-2.5], [0], [2.5]])
    array([ True, False,  True])
    """

    def __init__(self, units_per_class: int = 2, *, random_state: int = 0) -> None:
        self.units_per_class = units_per_class
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        self.classes_, coded = two_classes(labels)
        units = []
        for own in (rows[coded == 0], rows[coded == 1]):
            size = min(self.units_per_class, len(np.unique(own, axis=0)))
            found = KMeans(size, n_init=1, random_state=self.random_state).fit_predict(own)
            units += [own[found == each] for each in np.unique(found)]
        self.centres_ = np.array([each.mean(axis=0) for each in units])
        self.widths_ = np.maximum([each.std(axis=0) for each in units], _NARROWEST)
        self.sizes_ = np.array([len(each) for each in units])
        output = LogisticRegression(**logistic_penalty(C=100))
        self.output_ = output.fit(self._activations(rows), coded)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False)
        return self.output_.predict_proba(self._activations(rows))

    def _activations(self, X: np.ndarray) -> np.ndarray:
        return gaussian_shares(X, self.sizes_, self.centres_, self.widths_)
