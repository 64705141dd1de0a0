"""What the classifiers share.

Their scores are a vector for two classes, which is above 0 for the second; and otherwise a matrix,
with a column for each class.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from phonara.learn.calibration import log_odds
from phonara.learn.grouped_fit import fit_apart


def indicators(coded: np.ndarray) -> np.ndarray:
    """Classes as 0 and 1, in the shape of their scores."""
    return coded if coded.max() < 2 else np.eye(coded.max() + 1)[coded]


def top_class(scores: np.ndarray) -> np.ndarray:
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)


def decision_scores(fitted: Any, X: Any, classes: int) -> np.ndarray:
    """Of a classifier with no probabilities. A class that it never saw gets the lowest score."""
    if not hasattr(fitted, "decision_function"):
        predicted = fitted.predict(X)
        return predicted.astype(float) if classes == 2 else np.eye(classes)[predicted]
    scores = fitted.decision_function(X).astype(float)
    if classes == 2:
        return scores
    if any(k.endswith("function_shape") and v == "ovo" for k, v in fitted.get_params().items()):
        raise ValueError("Each class needs one score: set decision_function_shape='ovr'.")
    return _widened(np.c_[-scores, scores] if scores.ndim == 1 else scores, fitted, classes, None)


def probability_scores(fitted: Any, X: Any, classes: int, clip: float) -> np.ndarray:
    """The log odds of two classes; or the log probability of each class, seen or not."""
    if classes == 2:
        return log_odds(fitted.predict_proba(X)[:, 1], clip)
    return np.log(np.maximum(_widened(fitted.predict_proba(X), fitted, classes, 0), clip))


def _widened(seen: np.ndarray, fitted: Any, classes: int, fill: float | None) -> np.ndarray:
    whole = np.full((len(seen), classes), seen.min() if fill is None else fill, dtype=float)
    whole[:, fitted.classes_] = seen
    return whole


class ProbabilisticMixin(ClassifierMixin):
    def predict(self, X: ArrayLike) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@dataclass(repr=False, eq=False)
class SubsetClassifier(ProbabilisticMixin, BaseEstimator):
    """For rows of n groups that lack some of the K classes: each of those gets 1 / (n + K)."""

    estimator: BaseEstimator
    n_classes: int

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.classes_, seen = np.arange(self.n_classes), np.unique(y)
        self.offsets_ = ~np.isin(self.classes_, seen) / (len(np.unique(groups)) + self.n_classes)
        self.weights_ = np.eye(self.n_classes)[seen] * (1 - self.offsets_.sum())
        self.estimator_ = fit_apart(self.estimator, X, y, groups)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X) @ self.weights_ + self.offsets_
