"""Recursive feature elimination by random-forest importance."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.validation import validate_data

from phonara.learn.folds import PersonKFold
from phonara.learn.groups import group_codes, group_weights
from phonara.learn.selection import SupervisedSelector, selection_stability


@dataclass(repr=False, eq=False)
class ForestRFE(SupervisedSelector):
    """Fits a forest, drops the least important inputs, and repeats. `ranking_` counts from 1.

    The outcome is a score or two classes. For two classes, a regression tree splits as Gini does.
    scikit-learn's `RFECV` drops a fixed number a round, which is slow for hundreds of inputs.

    Parameters
    ----------
    n_features, n_splits
        By default, the elimination is first run in each of `n_splits` folds of groups, and the
        number with the lowest squared error is kept. That gives `sizes_`, `losses_`, `stability_`.
    step
        The fraction of the remaining inputs that a round drops; at least one is.
    n_estimators
        The trees in each forest.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> ForestRFE(n_estimators=20).fit(X, X[:, 1] + X[:, 4]).get_support(indices=True)
    array([1, 4])
    """

    n_features: int | None = None
    _: KW_ONLY
    step: float = 0.25
    n_estimators: int = 50
    n_splits: int = 3
    random_state: int = 0

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, target = validate_data(self, X, y, dtype=np.float32)
        if not 0 <= self.step < 1 or (self.n_features is not None and self.n_features < 1):
            raise ValueError("step must be from 0 to below 1, and n_features at least 1.")
        labels, coded = np.unique(target, return_inverse=True)
        is_class, sizes = len(labels) == 2, [rows.shape[1]]
        outcome = (coded if is_class else target).astype(float)
        fewest = min(self.n_features or 1, sizes[0])
        while sizes[-1] > fewest:
            sizes.append(max(sizes[-1] - max(int(sizes[-1] * self.step), 1), fewest))

        self.n_features_ = fewest
        if self.n_features is None:
            codes = group_codes(groups, len(rows))
            self.n_features_ = self._best_size(rows, outcome, codes, sizes, is_class)
        order = np.arange(rows.shape[1])
        for columns, _ in self._eliminate(rows, outcome, sizes):
            order[: len(columns)] = columns
        self.ranking_ = order.argsort() + 1
        self.support_ = self.ranking_ <= self.n_features_
        return self

    def _eliminate(
        self, X: np.ndarray, y: np.ndarray, sizes: list[int]
    ) -> Iterator[tuple[np.ndarray, RandomForestRegressor]]:
        """For each size, the inputs left, most important first; and their forest, which takes them
        in the table's order."""
        columns = np.arange(X.shape[1])
        for size in sizes:
            columns = np.sort(columns[:size])
            forest = RandomForestRegressor(
                self.n_estimators, max_features="sqrt", random_state=self.random_state
            )
            columns = columns[
                np.argsort(-forest.fit(X[:, columns], y).feature_importances_, kind="stable")
            ]
            yield columns, forest

    def _best_size(
        self, X: np.ndarray, y: np.ndarray, codes: np.ndarray, sizes: list[int], is_class: bool
    ) -> int:
        folds = PersonKFold(self.n_splits, stratify=is_class, random_state=self.random_state)
        predicted, kept = np.zeros((len(sizes), len(y))), []
        for train, test in folds.split(X, y, codes):
            kept.append(np.zeros((len(sizes), X.shape[1]), bool))
            for index, (columns, forest) in enumerate(self._eliminate(X[train], y[train], sizes)):
                kept[-1][index, columns] = True
                predicted[index, test] = forest.predict(X[test][:, kept[-1][index]])
        self.sizes_ = np.array(sizes)
        self.losses_ = np.average((predicted - y) ** 2, axis=1, weights=group_weights(codes))
        best = int(self.losses_.argmin())  # all the inputs, if there were too few groups to split
        self.stability_ = selection_stability([each[best] for each in kept]) if kept else np.nan
        return sizes[best]
