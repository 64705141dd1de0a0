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
    """Fit a clone of `estimator` with each group's rows on one side of every inner split.

    Steps whose `fit` takes `groups` get them, and each `cv` becomes a list of person-wise folds.
    Metadata routing cannot do this: stacking and AdaBoost route no groups to a splitter, and a
    pipeline raises an error if none of its steps requests them.

    Parameters
    ----------
    estimator, X, y
        Any scikit-learn estimator, and what its `fit` takes.
    groups
        The person of each row.

    Returns
    -------
    estimator
        The fitted clone.

    Examples
    --------
    >>> from sklearn.linear_model import LassoCV
    >>> X = np.arange(12.0).reshape(-1, 1)
    >>> fitted = fit_apart(LassoCV(cv=3), X, X[:, 0], np.repeat([0, 1, 2], 4))
    >>> sorted(test.tolist() for _, test in fitted.cv)
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    """
    fitted = clone(estimator)
    for key, cv in cv_parameters(fitted).items():
        n_splits = cv if isinstance(cv, int) else getattr(cv, "n_splits", _DEFAULT_FOLDS)
        folds = PersonKFold(max(n_splits, 2), stratify=is_classifier(fitted), allow_rare=True)
        fitted.set_params(**{key: list(folds.split(X, y, groups))})
    return fitted.fit(X, y, **dict.fromkeys(_groups_keywords(fitted), groups))


def cv_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """The `cv` settings of an estimator and its parts."""
    return {
        key: value for key, value in estimator.get_params().items() if _parameter_name(key) == "cv"
    }


def ungrouped_splits(estimator: BaseEstimator) -> list[str]:
    """Settings that make an estimator split its rows where `fit_apart` cannot pass the groups."""
    parameters = estimator.get_params()
    random_splits = [
        key
        for key, value in parameters.items()
        if _parameter_name(key) in ("early_stopping", "probability") and value is True
    ]
    nested = []
    for key in cv_parameters(estimator):
        path = key.split("__")[:-1]
        owners = [
            parameters["__".join(path[:depth])] if depth else estimator
            for depth in range(len(path))
        ]
        # These hand their parts a subset of the rows, which fixed folds would not fit.
        if any({"cv", "max_samples"} & owner.get_params(deep=False).keys() for owner in owners):
            nested.append(key)
    return random_splits + nested


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A clone with `seed` wherever a `random_state` was left unset."""
    parameters = estimator.get_params().items()
    unset = [
        key for key, value in parameters if _parameter_name(key) == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _parameter_name(key: str) -> str:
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
