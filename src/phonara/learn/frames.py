"""Column names for estimators that select their inputs by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data


def as_fitted(estimator: Any, X: np.ndarray) -> Any:
    """`X` as a data frame, if `estimator` was fitted on one."""
    names = getattr(estimator, "feature_names_in_", None)
    return X if names is None else pd.DataFrame(X, columns=names)


@dataclass(repr=False, eq=False)
class NamedColumns(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turns an array into a data frame. An array with fewer columns takes the first names."""

    names: Sequence[str]

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        validate_data(self, X, ensure_all_finite="allow-nan")
        return self

    def transform(self, X: ArrayLike) -> pd.DataFrame:
        rows = validate_data(self, X, ensure_all_finite="allow-nan", reset=False)
        return pd.DataFrame(rows, columns=self.get_feature_names_out())

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        return np.array(self.names[: self.n_features_in_], dtype=object)
