"""What selectors of inputs share, and how alike several selections are."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted


class SupervisedSelector(SelectorMixin, BaseEstimator):
    """Keeps the inputs in `support_`."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def kept_inputs(fitted: Any) -> list[bool] | None:
    """Which of a pipeline's own inputs it keeps, if a selector sees them as they are named."""
    while hasattr(fitted, "regressor_"):
        fitted = fitted.regressor_
    for step in fitted if isinstance(fitted, Pipeline) else ():
        if isinstance(step, SelectorMixin):
            sees_all = step.n_features_in_ == fitted.n_features_in_
            return step.get_support().tolist() if sees_all else None
        if not isinstance(step, OneToOneFeatureMixin | SimpleImputer):
            break
    return None


def selection_stability(kept: ArrayLike) -> float:
    """Nogueira, Sechidis and Brown's index (2018) of selections, given as (selections, inputs).

    It is 1 if they are all the same, and about 0 if they are no more alike than chance makes them.

    >>> selection_stability([[1, 1, 0, 0], [1, 0, 1, 0]])
    0.0
    """
    table = np.asarray(kept, dtype=float)
    by_chance = table.mean() * (1 - table.mean())
    return float(1 - table.var(axis=0, ddof=1).mean() / by_chance) if by_chance else 1.0
