"""Fitting any scikit-learn estimator so that its own inner splits keep people apart."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from phonara.learn.folds import PersonKFold

_DEFAULT_FOLDS = 5


def fit_apart(estimator: BaseEstimator, X: Any, y: np.ndarray | None, groups: np.ndarray) -> Any:
    """Fit a clone. Parts that take `groups` get them, and each `cv` becomes person-wise folds.

    >>> from sklearn.linear_model import LassoCV
    >>> X = np.arange(12.0).reshape(-1, 1)
    >>> fitted = fit_apart(LassoCV(cv=3), X, X[:, 0], np.repeat([0, 1, 2], 4))
    >>> sorted(test.tolist() for _, test in fitted.cv)
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    """
    fitted = clone(estimator)
    for key, cv in cv_parameters(fitted).items():
        asked = cv if isinstance(cv, int) else getattr(cv, "n_splits", _DEFAULT_FOLDS)
        folds = PersonKFold(max(asked, 2), stratify=is_classifier(fitted))
        fitted.set_params(**{key: list(folds.split(X, y, groups))})
    return fitted.fit(X, y, **dict.fromkeys(_groups_keywords(fitted), groups))


def cv_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """The `cv` settings of an estimator and its parts."""
    return {key: value for key, value in estimator.get_params().items() if _leaf(key) == "cv"}


def unreachable_splits(estimator: BaseEstimator) -> list[str]:
    """Settings that make an estimator split its rows where `fit_apart` cannot say who they are."""
    settings = estimator.get_params()
    at_random = [
        key
        for key, value in settings.items()
        if _leaf(key) in ("early_stopping", "probability") and value is True
    ]
    hidden = []
    for key in cv_parameters(estimator):
        path = key.split("__")[:-1]
        owners = [
            settings["__".join(path[:depth])] if depth else estimator for depth in range(len(path))
        ]
        # These hand their parts a subset of the rows, which fixed folds would not fit.
        if any({"cv", "max_samples"} & owner.get_params(deep=False).keys() for owner in owners):
            hidden.append(key)
    return at_random + hidden


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A clone with `seed` wherever a `random_state` was left open."""
    settings = estimator.get_params().items()
    unset = [key for key, value in settings if _leaf(key) == "random_state" and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _leaf(key: str) -> str:
    return key.rpartition("__")[2]


def _groups_keywords(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        return [
            f"{name}__{key}" for name, step in estimator.steps for key in _groups_keywords(step)
        ]
    if isinstance(estimator, TransformedTargetRegressor):
        return _groups_keywords(estimator.regressor)
    return (
        ["groups"] if hasattr(estimator, "fit") and has_fit_parameter(estimator, "groups") else []
    )
