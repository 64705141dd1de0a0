"""The objective of the searches: a candidate's error on held-out people."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from phonara.learn.calibration import log_odds
from phonara.learn.folds import PersonKFold
from phonara.learn.grouped_fit import fit_apart
from phonara.learn.groups import group_codes, group_weights, subsample_rows
from phonara.learn.ridge import LeaveGroupOutRidge

_FOLDS = 5


def raw_output(fitted: Any, X: np.ndarray) -> np.ndarray:
    """A regressor's prediction; for a classifier, a score that is above 0 for the second class."""
    if not is_classifier(fitted):
        return fitted.predict(X)
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(X)
    return log_odds(fitted.predict_proba(X)[:, 1])


class CrossValidatedError:
    """Scores estimators on at most `max_rows` of the rows, drawn evenly from the groups.

    An estimator with a `leave_group_out` method, such as a kernel ELM, is validated in closed form.
    Any other is fitted to five folds of groups. Classes are given as 0 and 1.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: ArrayLike | None,
        is_class: bool,
        max_rows: int,
        seed: int,
    ) -> None:
        codes = group_codes(groups, len(y))
        rows = subsample_rows(codes, max_rows, seed, y if is_class else None)
        self.X, self.y, self.codes = X[rows], y[rows], group_codes(codes[rows], len(rows))
        self._is_classification, self._ridge = is_class, LeaveGroupOutRidge(self.codes)
        self._weights = group_weights(self.codes) / (self.codes.max() + 1)
        splitter = PersonKFold(_FOLDS, stratify=is_class, random_state=seed)
        self._folds = list(splitter.split(self.X, self.y, self.codes))

    def outputs(self, estimator: Any, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        X, y = self.X[:, columns], self.y
        if hasattr(estimator, "leave_group_out"):
            return estimator.leave_group_out(X, y, self._ridge)
        outputs = np.zeros(len(y))
        for train, test in self._folds:
            fitted = fit_apart(estimator, X[train], y[train], self.codes[train])
            outputs[test] = raw_output(fitted, X[test])
        return outputs

    def error(self, estimator: Any, columns: np.ndarray | slice = slice(None)) -> float:
        """The misclassification rate, or the unexplained variance; each group counts once."""
        outputs = self.outputs(estimator, columns)
        if self._is_classification:
            return float(self._weights @ ((outputs > 0) != self.y))
        return float(self._weights @ (outputs - self.y) ** 2 / (self.y.var() or 1))
