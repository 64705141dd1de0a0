"""Predictions for rows that the model was not trained on."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.core.spelling import option
from phonara.core.workers import Workers
from phonara.learn import PersonKFold, fit_apart
from phonara.learn.selection import kept_inputs
from phonara.validate.outcomes.outcome import Outcome
from phonara.validate.study import Study

Split = Literal["person", "record"]
SPLITS = get_args(Split)


@dataclass(frozen=True)
class Resampling:
    split: str = "person"
    """One of `SPLITS`, or a column whose values are left out in turn."""
    folds: int = 10
    repeats: int | None = None
    """By default 3; 2 above 2,000 rows; 1 above 20,000."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.folds < 2 or not 1 <= (1 if self.repeats is None else self.repeats) <= 100:
            raise PhonaraError(
                f"{option('folds')} must be 2 or more, and {option('repeats')} from 1 to 100."
            )
        if not 0 <= self.seed < 2**32:
            raise PhonaraError(f"{option('seed')} must be from 0 to {2**32 - 1}.")

    @property
    def site(self) -> str | None:
        return None if self.split in SPLITS else self.split

    def groups(self, study: Study) -> np.ndarray:
        """What every split keeps whole, inner ones too."""
        return np.arange(len(study.y)) if self.split == "record" else study.groups

    def assign(self, study: Study) -> np.ndarray:
        """Each row's fold, of shape (repeats, rows)."""
        if self.site:
            return study.levels(self.site)[0][None]
        repeats = self.repeats or 1 + (len(study.y) <= 20_000) + (len(study.y) <= 2_000)
        groups = self.groups(study)
        strata = study.outcome.fold_strata(study.y, groups, self.folds)
        folds = PersonKFold(
            self.folds, n_repeats=repeats, stratify=strata is not None, random_state=self.seed
        )
        return folds.assign(study.y if strata is None else strata, groups)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Out-of-fold predictions. Both arrays have repeats on their first axis, and then rows."""

    predicted: np.ndarray = field(repr=False)
    folds: np.ndarray = field(repr=False)
    kept: list[list[bool]] = field(default_factory=list, repr=False)
    """For a model that selects among its inputs, each fold's selection."""

    @classmethod
    def of(cls, folds: np.ndarray, answers: Sequence[tuple[Any, Any]]) -> "HeldOut":
        """From what `predict_fold` gave for each of `each_fold`."""
        predicted = np.empty((*folds.shape, *np.shape(answers[0][0])[1:]))
        for (repeat, fold), (own, _) in zip(each_fold(folds), answers, strict=True):
            predicted[repeat, folds[repeat] == fold] = own
        return cls(predicted, folds, [kept for _, kept in answers if kept is not None])

    def subset(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(self.predicted[:, rows], self.folds[:, rows])


def each_fold(folds: np.ndarray) -> list[tuple[int, ...]]:
    return list(np.ndindex(len(folds), folds.max() + 1))


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimator with the inputs that it is given."""

    name: str
    estimator: BaseEstimator
    X: np.ndarray

    def fit(self, y: np.ndarray, groups: np.ndarray, rows: np.ndarray | slice) -> Any:
        with self._running():
            return fit_apart(self.estimator, self.X[rows], y[rows], groups[rows])

    def predict(self, fitted: Any, X: np.ndarray, outcome: Outcome) -> np.ndarray:
        with self._running():
            outputs = model_outputs(fitted, X, len(outcome.labels))
            if not np.isfinite(outputs).all():
                raise ValueError("it predicted a value that is not finite")
        return outcome.prediction(outputs)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with warnings.catch_warnings():
            # Tuning tries poor settings on purpose; held-out people judge them.
            warnings.simplefilter("ignore", ConvergenceWarning)
            try:
                yield
            except ValueError as error:
                message = f"The model {quoted(self.name)} failed: {error}"
                if "dataframe" in message.casefold():
                    message += f" For column names, give {option('as_frame', True)}."
                raise PhonaraError(message) from error


def model_outputs(fitted: Any, X: np.ndarray, classes: int) -> np.ndarray:
    """One column for a score; or each class's probability, 0 for one absent from training."""
    if not classes:
        return np.asarray(fitted.predict(X), dtype=float).reshape(len(X), -1)
    outputs = np.zeros((len(X), classes))
    outputs[:, np.asarray(fitted.classes_, dtype=int)] = fitted.predict_proba(X)
    return outputs


def cross_validate(
    candidates: Mapping[Any, Candidate],
    study: Study,
    resampling: Resampling,
    workers: Workers,
    stage: str,
) -> dict[Any, HeldOut]:
    """Every candidate's predictions, on the same folds."""
    folds, groups = resampling.assign(study), resampling.groups(study)
    calls = [
        partial(predict_fold, candidate, study.outcome, study.y, groups, folds[repeat] == fold)
        for repeat, fold in each_fold(folds)
        for candidate in candidates.values()
    ]
    answers, step = workers.run(stage, calls), len(candidates)
    return {key: HeldOut.of(folds, answers[at::step]) for at, key in enumerate(candidates)}


def predict_fold(
    candidate: Candidate, outcome: Outcome, y: np.ndarray, groups: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, list[bool] | None]:
    fitted = candidate.fit(y, groups, training_rows(groups, test))
    return candidate.predict(fitted, candidate.X[test], outcome), kept_inputs(fitted)


def training_rows(groups: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The rows of everyone who has none in the test."""
    return ~np.isin(groups, groups[test])


def pool_folds(held: HeldOut, baseline: HeldOut, study: Study) -> HeldOut:
    """Probabilities that can be ranked across folds.

    A fold with many positives leaves few to train on, and gets lower probabilities. That is taken
    out, as far as the model follows its training people's prevalence.
    """
    if not study.outcome.labels:
        return held
    within = baseline.predicted.copy()
    for label in np.unique(study.y):
        within[:, study.y == label] -= within[:, study.y == label].mean(axis=(0, 1))
    spread = (within**2).sum()
    slope = np.clip((within * held.predicted).sum() / spread, 0, 1) if spread > 1e-12 else 0
    shift = baseline.predicted - baseline.predicted.mean(axis=(0, 1))
    return HeldOut(held.predicted - slope * shift, np.zeros_like(held.folds))
