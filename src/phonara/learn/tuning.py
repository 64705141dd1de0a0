"""Hyperparameter tuning by cross-validation over people."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from phonara.learn.calibration import both_classes, fit_sigmoid
from phonara.learn.folds import PersonKFold
from phonara.learn.grouped_fit import fit_apart
from phonara.learn.groups import group_codes, group_weights, two_classes

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]


@dataclass(repr=False, eq=False)
class _PersonTuned(MetaEstimatorMixin, BaseEstimator):
    estimator: BaseEstimator
    grid: Grid | None = None
    _: KW_ONLY
    preparation: BaseEstimator | None = None
    n_splits: int = 4
    random_state: int = 0

    def _output(self, fitted: Any, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _loss(self, output: np.ndarray, y: np.ndarray, codes: np.ndarray) -> float:
        raise NotImplementedError

    def _tune(self, X: np.ndarray, y: np.ndarray, codes: np.ndarray, stratify: bool) -> np.ndarray:
        """Choose and fit the best candidate, and return its outputs on held-out people."""
        settings = list(ParameterGrid(self.grid or {}))
        candidates = [clone(self.estimator).set_params(**each) for each in settings]
        outputs = np.zeros((len(candidates), len(y)))
        folds = PersonKFold(self.n_splits, stratify=stratify, random_state=self.random_state)
        for train, test in folds.split(X, y, codes):
            preparation = self._prepared(X[train], y[train], codes[train])
            X_train, X_test = (_transformed(preparation, X[rows]) for rows in (train, test))
            for output, candidate in zip(outputs, candidates, strict=True):
                fitted = fit_apart(candidate, X_train, y[train], codes[train])
                output[test] = self._output(fitted, X_test)

        self.losses_ = np.array([self._loss(output, y, codes) for output in outputs])
        best = int(np.argmin(self.losses_))
        self.best_params_ = settings[best]
        self.preparation_ = self._prepared(X, y, codes)
        self.estimator_ = fit_apart(candidates[best], _transformed(self.preparation_, X), y, codes)
        return outputs[best]

    def _prepared(self, X: np.ndarray, y: np.ndarray, codes: np.ndarray) -> Any:
        return None if self.preparation is None else fit_apart(self.preparation, X, y, codes)

    def _best_output(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return self._output(self.estimator_, _transformed(self.preparation_, rows))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        first = self.estimator if self.preparation is None else self.preparation
        first = first[0] if isinstance(first, Pipeline) else first
        tags.input_tags.allow_nan = get_tags(first).input_tags.allow_nan
        return tags


def _transformed(preparation: Any, X: np.ndarray) -> np.ndarray:
    return X if preparation is None else preparation.transform(X)


class PersonTunedRegressor(RegressorMixin, _PersonTuned):
    """A grid search for the lowest squared error on held-out people.

    Unlike `GridSearchCV` it passes `groups` on to its parts, so it can be nested. With too few
    people to split, it takes the first candidate.

    Parameters
    ----------
    estimator, grid
        As `GridSearchCV`'s `estimator` and `param_grid`.
    preparation
        A transformer (imputing, scaling) that is fitted once a fold, not once a candidate.
    n_splits
        The number of person-wise folds.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X = np.arange(20.0).reshape(-1, 1)
    >>> tuned = PersonTunedRegressor(Ridge(), {"alpha": [1e6, 0.1]})
    >>> tuned.fit(X, 2 * X[:, 0], groups=np.arange(20) // 2).best_params_
    {'alpha': 0.1}
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, outcome = validate_data(self, X, y, ensure_all_finite="allow-nan", y_numeric=True)
        self._tune(rows, outcome, group_codes(groups, len(rows)), stratify=False)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._best_output(X)

    def _output(self, fitted: Any, X: np.ndarray) -> np.ndarray:
        return fitted.predict(X)

    def _loss(self, output: np.ndarray, y: np.ndarray, codes: np.ndarray) -> float:
        return float(np.average((output - y) ** 2, weights=group_weights(codes)))


class TwoClassMixin(ClassifierMixin):
    """`predict` and the tags of a classifier that gives the probabilities of two classes."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        is_second = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class PersonTunedClassifier(TwoClassMixin, _PersonTuned):
    """As `PersonTunedRegressor`, for two classes and by log loss.

    An estimator with no probabilities of its own, such as an SVM, gets them from a sigmoid fitted
    to its decisions on the held-out people.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X = np.r_[-10:0, 1:11].reshape(-1, 1)
    >>> tuned = PersonTunedClassifier(SVC()).fit(X, X[:, 0] > 0, groups=np.arange(20) // 2)
    >>> tuned.predict_proba([[-7], [7]])[:, 1].round()
    array([0., 1.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, labels = validate_data(self, X, y, ensure_all_finite="allow-nan")
        self.classes_, coded = two_classes(labels)
        codes = group_codes(groups, len(rows))
        self.sigmoid_ = self._sigmoid(self._tune(rows, coded, codes, stratify=True), coded, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return both_classes(self._best_output(X), self.sigmoid_)

    def _output(self, fitted: Any, X: np.ndarray) -> np.ndarray:
        if hasattr(fitted, "predict_proba"):
            return logit(np.clip(fitted.predict_proba(X)[:, 1], 1e-15, 1 - 1e-15))
        return getattr(fitted, "decision_function", fitted.predict)(X).astype(float)

    def _sigmoid(self, output: np.ndarray, y: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
        has_probabilities = hasattr(self.estimator, "predict_proba")
        return (1.0, 0.0) if has_probabilities else fit_sigmoid(output, y, codes)

    def _loss(self, output: np.ndarray, y: np.ndarray, codes: np.ndarray) -> float:
        slope, intercept = self._sigmoid(output, y, codes)
        logits = slope * output + intercept
        return float(np.average(np.logaddexp(0, logits) - y * logits, weights=group_weights(codes)))
