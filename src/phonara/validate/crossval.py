"""Predictions for rows that the model was not trained on."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning

from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.core.workers import Workers
from phonara.learn import PersonKFold, fit_apart
from phonara.learn.selection import kept_inputs
from phonara.validate.study import Study

Split = Literal["person", "record"]


@dataclass(frozen=True)
class Resampling:
    split: Split = "person"
    folds: int = 10
    repeats: int | None = None
    """By default 3; 2 above 2,000 rows; 1 above 20,000."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.split not in ("person", "record"):
            raise PhonaraError(f"--split takes person or record, not {quoted(self.split)}.")
        if self.folds < 2 or not 1 <= (1 if self.repeats is None else self.repeats) <= 100:
            raise PhonaraError("--folds must be 2 or more, and --repeats from 1 to 100.")
        if not 0 <= self.seed < 2**32:
            raise PhonaraError(f"--seed must be from 0 to {2**32 - 1}.")

    def groups(self, study: Study) -> np.ndarray:
        """What every split keeps whole, inner ones too."""
        return study.groups if self.split == "person" else np.arange(len(study.y))

    def assign(self, study: Study) -> np.ndarray:
        """Each row's fold, of shape (repeats, rows).

        Scores are not stratified: folds balanced on the outcome itself give every training set the
        test people's mean, and flatter each model.
        """
        repeats = self.repeats or 1 + (len(study.y) <= 20_000) + (len(study.y) <= 2_000)
        folds = PersonKFold(
            self.folds, n_repeats=repeats, stratify=study.outcome.is_class, random_state=self.seed
        )
        return folds.assign(study.y, self.groups(study))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores, or probabilities of the positive class. Both arrays have shape (repeats, rows)."""

    predicted: np.ndarray = field(repr=False)
    folds: np.ndarray = field(repr=False)
    kept: list[list[bool]] = field(default_factory=list, repr=False)
    """For a model that chooses among its inputs, each fold's choice."""

    def add(self, repeat: int, fold: int, predicted: ArrayLike, kept: list[bool] | None) -> None:
        self.predicted[repeat, self.folds[repeat] == fold] = predicted
        if kept is not None:
            self.kept.append(kept)


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimator with the inputs that it is given."""

    name: str
    estimator: BaseEstimator
    X: np.ndarray

    def fit(self, y: np.ndarray, groups: np.ndarray, rows: np.ndarray | slice) -> Any:
        with self._running():
            return fit_apart(self.estimator, self.X[rows], y[rows], groups[rows])

    def predict(self, fitted: Any, X: np.ndarray) -> np.ndarray:
        with self._running():
            return model_output(fitted, X)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with warnings.catch_warnings():
            # Tuning tries poor settings on purpose; held-out people judge them.
            warnings.simplefilter("ignore", ConvergenceWarning)
            try:
                yield
            except ValueError as error:
                raise PhonaraError(f"The model {quoted(self.name)} failed: {error}") from error


def model_output(fitted: Any, X: np.ndarray) -> np.ndarray:
    """A fitted model's score for each row, or its probability of the positive class."""
    output = fitted.predict_proba(X)[:, 1] if is_classifier(fitted) else np.ravel(fitted.predict(X))
    if not np.isfinite(output).all():
        raise ValueError("it predicted a value that is not finite")
    return output


def cross_validate(
    candidates: Mapping[Any, Candidate],
    study: Study,
    resampling: Resampling,
    workers: Workers,
    stage: str,
) -> dict[Any, HeldOut]:
    """Every candidate's predictions, on the same folds."""
    folds, groups = resampling.assign(study), resampling.groups(study)
    plan = [
        (key, repeat, fold)
        for repeat in range(len(folds))
        for fold in range(folds.max() + 1)
        for key in candidates
    ]
    tasks = [
        partial(predict_fold, candidates[key], study.y, groups, folds[repeat], fold)
        for key, repeat, fold in plan
    ]
    results = {key: HeldOut(np.empty(folds.shape), folds) for key in candidates}
    for (key, repeat, fold), answer in zip(plan, workers.run(stage, tasks), strict=True):
        results[key].add(repeat, fold, *answer)
    return results


def predict_fold(
    candidate: Candidate, y: np.ndarray, groups: np.ndarray, folds: np.ndarray, fold: int
) -> tuple[np.ndarray, list[bool] | None]:
    fitted = candidate.fit(y, groups, folds != fold)
    return candidate.predict(fitted, candidate.X[folds == fold]), kept_inputs(fitted)
