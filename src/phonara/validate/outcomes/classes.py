"""Several classes in no order, such as Parkinson's, another disorder and controls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import label_key
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.learn.calibration import fit_softmax
from phonara.learn.groups import group_codes, group_weights
from phonara.validate.metrics import (
    Metric,
    Sample,
    Values,
    matthews,
    mean_of_known,
    ratio,
    stratified_auc,
)
from phonara.validate.outcomes.categorical import Categorical, given_key, other_labels
from phonara.validate.outcomes.outcome import Outcome, Prevalence

MOST_LABELS = 20
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class SoftmaxCalibration:
    """A temperature and an intercept for each class's log probability, from held-out people."""

    slope: float
    intercepts: tuple[float, ...]
    prevalences: tuple[float, ...]

    def fits(self, outcome: Outcome) -> bool:
        return bool(
            2 <= len(outcome.labels) == len(self.intercepts) == len(self.prevalences)
            and np.isfinite([self.slope, *self.intercepts]).all()
            and all(0 < each < 1 for each in self.prevalences)
        )

    def apply(self, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(self.slope * _log(predicted) + self.intercepts, axis=1))


class Classes(Categorical):
    kind = "classes"
    metrics = MappingProxyType(
        {
            "auc": Metric("AUC", "the mean of each class's against the rest; 0.5 is chance"),
            "accuracy": Metric("Accuracy", "the share classified correctly"),
            "balanced_accuracy": Metric("Balanced accuracy", "the mean of the classes' recalls"),
            "f1": Metric("F1", "the mean of the classes' F1 scores"),
            "mcc": Metric("MCC", "Matthews' correlation; 0 is chance", "correlation"),
            "brier": Metric("Brier", "the squared error, summed over classes", "error", False),
        }
    )
    primary, secondary, chance = "auc", "balanced_accuracy", 0.5
    uncertainty: ClassVar[Any] = SoftmaxCalibration
    plots = ("class_rocs", "class_calibration")
    methods = MappingProxyType(
        {
            "folds": "Folds were stratified by class.",
            "scoring": "Each class's AUC against the rest, and its recall, were computed within "
            "folds and averaged, so that a constant scores exactly chance. Classes weigh alike.",
            "imbalance": "No rows were resampled.",
            "output": "A probability for each class. The most probable is the prediction.",
        }
    )

    @classmethod
    def of(cls, cohort: Cohort, column: str) -> Self:
        if len(labels := cohort.labels(column)) > MOST_LABELS:
            raise PhonaraError(
                f"{cohort.origin.source}: {quoted(column)} has {len(labels):,} different values "
                f"({quoted_list(labels, 3)}), and the limit for {cls.kind} is "
                f"{MOST_LABELS}. Choose another column, or predict numbers with "
                f"{option('kind', 'score')}."
            )
        return cls(column, tuple(labels))

    @property
    def definition(self) -> str:
        return f"The class in {self.column}: {listing(self.labels, MOST_LABELS)}."

    @property
    def all_metrics(self) -> Mapping[str, Metric]:
        own = {f"auc_{each}": Metric(f"AUC of {each}", "against the rest") for each in self.labels}
        return {**self.metrics, **own}

    def observed(self, cohort: Cohort, rows: np.ndarray) -> Self:
        present = np.unique(self.values(cohort)[rows]).astype(int)
        return replace(self, labels=tuple(self.labels[code] for code in present))

    def in_other(self, first: Cohort, other: Cohort, column: str) -> Self:
        own = replace(self, column=column, labels=tuple(other.labels(column)))
        theirs = own.observed(other, ~np.isnan(own.values(other))).labels
        if not set(map(label_key, theirs)) <= set(map(label_key, self.labels)):
            raise other_labels(other.origin.source, column, theirs, self.labels)
        return replace(self, column=column)

    def contrasts(self, y: np.ndarray) -> dict[str | None, np.ndarray]:
        return {label: 1.0 * rows for label, rows in self.parts(y).items() if rows.any()}

    def prediction(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def called(self, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(predicted.round(12).argmax(axis=1))

    def score(
        self, y: np.ndarray, predicted: np.ndarray, sample: Sample, inputs: int = 0
    ) -> Values:
        aucs = {
            f"auc_{self.labels[c]}": stratified_auc(1 * (y == c), predicted[:, c], sample)
            for c in np.unique(y)
        }
        confusion = self.confusion(y, predicted, sample)
        right, true, called = confusion.diagonal().T, confusion.sum(axis=1), confusion.sum(axis=0)
        return {
            # A class that never shares a fold with another, as at a site of its own, has no AUC.
            "auc": mean_of_known(list(aucs.values())),
            "accuracy": ratio(right.sum(axis=0), true.sum(axis=0)),
            "balanced_accuracy": mean_of_known(ratio(right, true)),
            "f1": mean_of_known(ratio(2 * right, true + called)),
            "mcc": matthews(confusion),
            "brier": sample.mean(self.loss(y, predicted)),
        } | aucs

    def loss(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.asarray(((predicted - np.eye(len(self.labels))[y]) ** 2).sum(axis=1))

    def calibrate(
        self, y: np.ndarray, predicted: np.ndarray, person: np.ndarray, groups: np.ndarray
    ) -> Any:
        person = group_codes(person, len(y))
        ys, persons = (np.tile(each, len(predicted)) for each in (y, person))
        people = np.bincount(y, group_weights(person), len(self.labels))
        shares = tuple((people / people.sum()).tolist())
        return self._fit(np.concatenate(predicted), ys, persons, shares)

    def _fit(
        self, predicted: np.ndarray, y: np.ndarray, person: np.ndarray, shares: tuple[float, ...]
    ) -> Any:
        slope, intercepts = fit_softmax(_log(predicted), y, person)
        return SoftmaxCalibration(slope, tuple(intercepts.tolist()), shares)

    def columns(
        self,
        predicted: np.ndarray,
        uncertainty: Any = None,
        prevalence: Prevalence = None,
    ) -> dict[str, Any]:
        assumed = {}
        if uncertainty:
            shares = self._shares(prevalence) if prevalence is not None else uncertainty.prevalences
            odds = uncertainty.apply(predicted) * np.divide(shares, uncertainty.prevalences)
            predicted = odds / odds.sum(axis=1, keepdims=True)
            known = np.where(np.isnan(predicted), np.nan, shares).T
            assumed = {f"prevalence_{label}": known[at] for at, label in enumerate(self.labels)}
        return (
            self._summary(predicted, is_calibrated=bool(uncertainty))
            | {f"probability_{label}": predicted[:, at] for at, label in enumerate(self.labels)}
            | assumed
        )

    def explained(self, prediction: object) -> str:
        return f"probability_{prediction}"

    def _summary(self, predicted: np.ndarray, is_calibrated: bool) -> dict[str, Any]:
        return {"prediction": self._calls(predicted), "probability": predicted.max(axis=1)}

    def _shares(self, prevalence: Prevalence) -> list[float]:
        given = prevalence.items() if isinstance(prevalence, Mapping) else ()
        by_key = {given_key(label): share for label, share in given}
        shares = [by_key.pop(label_key(label), 0.0) for label in self.labels]
        absent = [label for label, share in zip(self.labels, shares, strict=True) if not share > 0]
        if by_key or absent or abs(sum(shares) - 1) > 0.011:
            fault = f"The prevalences add up to {sum(shares):g}"
            fault = f"There is no prevalence for {quoted_list(absent)}" if absent else fault
            fault = f"The model has no label {quoted_list(by_key)}" if by_key else fault
            even = dict.fromkeys(self.labels, round(1 / len(self.labels), 3))
            raise PhonaraError(
                f"{fault}. Give each label a share above 0, adding up to 1, as in "
                f"{option('prevalence', even)}."
            )
        return shares


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))


OUTCOME = Classes
