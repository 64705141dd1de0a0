"""Two classes: a diagnosis, one class against the rest, or a score above a threshold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from phonara.cohort.classes import case_label, match_classes
from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels, label_key
from phonara.cohort.plausibility import usable_numbers
from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted, quoted_list
from phonara.core.spelling import option
from phonara.learn.calibration import fit_sigmoid, log_odds
from phonara.learn.groups import group_codes, group_weights
from phonara.validate.metrics import (
    Metric,
    Sample,
    Values,
    matthews,
    ratio,
    stratified_auc,
    weighted_sums,
)
from phonara.validate.outcomes.categorical import MOST_CODES, Categorical, given_key, other_labels
from phonara.validate.outcomes.outcome import Outcome, Prevalence, Sampling
from phonara.validate.outcomes.score import require_numbers

_NEAR_EVEN = 0.05
_CALLING_ALL = {"sensitivity": 1, "specificity": 0}
_CALLING_NONE = {"sensitivity": 0, "specificity": 1, "precision": 0, "f1": 0}


@dataclass(frozen=True)
class Calibration:
    """A sigmoid on the model's log odds, fitted to held-out people."""

    slope: float
    intercept: float
    prevalence: float

    def fits(self, outcome: Outcome) -> bool:
        is_finite = math.isfinite(self.slope + self.intercept)
        return is_finite and 0 < self.prevalence < 1 and len(outcome.labels) == 2


class Binary(Categorical):
    """`labels` are the negative class, which may stand for several, and then the positive."""

    kind = "binary"
    metrics = MappingProxyType(
        {
            "auc": Metric("AUC", "how often a positive is ranked above a negative; 0.5 is chance"),
            "accuracy": Metric("Accuracy", "the share classified correctly"),
            "balanced_accuracy": Metric(
                "Balanced accuracy", "the mean of sensitivity and specificity"
            ),
            "sensitivity": Metric("Sensitivity", "the true positive rate"),
            "specificity": Metric("Specificity", "the true negative rate"),
            "precision": Metric("Precision", "the positive predictive value"),
            "f1": Metric("F1", "the harmonic mean of precision and sensitivity"),
            "mcc": Metric("MCC", "Matthews' correlation; 0 is chance", "correlation"),
            "brier": Metric("Brier", "the mean squared error of the probabilities", "rate", False),
            "within_person_auc": Metric(
                "Within-person AUC", "the AUC among one person's recordings"
            ),
        }
    )
    primary, secondary, chance = "auc", "balanced_accuracy", 0.5
    uncertainty = Calibration
    plots = ("roc", "calibration")
    methods = MappingProxyType(
        {
            "folds": "Folds were stratified by class.",
            "scoring": "AUC, sensitivity and specificity were computed within folds and averaged, "
            "so that a constant scores exactly chance.",
            "imbalance": "No rows were resampled. The catalogue's support vector machines weight "
            "the classes equally and are then recalibrated.",
            "output": "A probability, classified as positive above 0.5.",
        }
    )

    @classmethod
    def of(cls, cohort: Cohort, column: str, positive: str | None = None) -> Self:
        labels = cohort.labels(column)
        wanted = given_key(positive)
        stated = next((label for label in labels if label_key(label) == wanted), None)
        chosen = (
            (case_label(labels) or labels[-1]) if positive is None and len(labels) == 2 else stated
        )
        if chosen is None and cohort.is_numeric(column) and len(labels) > MOST_CODES:
            raise PhonaraError(
                f"{cohort.origin.source}: {quoted(column)} is a score, and has no classes. Cut it "
                f"in two with {option('above')}."
            )
        if chosen is None:
            fault = (
                "has over two classes" if positive is None else f"has no class {quoted(positive)}"
            )
            raise PhonaraError(
                f"{cohort.origin.source}: {quoted(column)} {fault}. Give {option('positive')} one "
                f"of {quoted_list(labels, most=10)}."
            )
        rest = [label for label in labels if label != chosen]
        return cls(column, (rest[0] if len(rest) == 1 else f"not {chosen}", chosen))

    @classmethod
    def cut(cls, cohort: Cohort, column: str, above: float) -> Self:
        if not math.isfinite(above):
            raise PhonaraError(f"{option('above')} needs a number.")
        require_numbers(cohort, column)
        return cls(column, (f"{above:g} or below", f"above {above:g}"), above)

    @property
    def positive(self) -> str:
        return self.labels[1]

    @property
    def negative(self) -> str:
        return self.labels[0]

    @property
    def definition(self) -> str:
        return f"Whether {self.column} is {self.positive} (positive) or {self.negative} (negative)."

    def values(self, cohort: Cohort) -> np.ndarray:
        if self.above is not None:
            scores = usable_numbers(cohort, self.column)
            return np.where(np.isnan(scores), np.nan, scores > self.above)
        keys = as_labels(cohort.table[self.column]).map(label_key, na_action="ignore")
        return np.where(keys.isna(), np.nan, keys == label_key(self.positive))

    def in_other(self, first: Cohort, other: Cohort, column: str) -> Self:
        if self.above is not None:
            return self.cut(other, column, self.above)
        ours, theirs = first.labels(self.column), other.labels(column)
        if (matched := match_classes(ours, theirs)) is None:
            raise other_labels(other.origin.source, column, theirs, ours)
        renamed = {ours: theirs for theirs, ours in matched.items()}
        labels = tuple(renamed.get(each, each) for each in self.labels)
        return replace(self, column=column, labels=labels)

    def sampling(self, y: np.ndarray, groups: np.ndarray) -> Sampling:
        sampling = super().sampling(y, groups)
        negatives, positives = (max(len(np.unique(groups[y == c])), 1) for c in (0, 1))
        trials = dict.fromkeys(("sensitivity", "precision", "f1"), positives)
        return replace(sampling, trials={**sampling.trials, **trials, "specificity": negatives})

    def called(self, predicted: np.ndarray) -> np.ndarray:
        return 1 * (predicted > 0.5)

    def score(
        self, y: np.ndarray, predicted: np.ndarray, sample: Sample, inputs: int = 0
    ) -> Values:
        confusion = self.confusion(y, predicted, sample)
        (tn, fp), (fn, tp) = confusion
        sensitivity, specificity, total = ratio(tp, tp + fn), ratio(tn, tn + fp), tn + fp + fn + tp
        return {
            "auc": stratified_auc(y, predicted, sample),
            "accuracy": ratio(tp + tn, total),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
            # As in scikit-learn, these are 0 where nothing is classified as positive.
            "precision": np.nan_to_num(ratio(tp, tp + fp)),
            "f1": np.nan_to_num(ratio(2 * tp, 2 * tp + fp + fn)),
            "mcc": matthews(confusion),
            "brier": sample.mean(self.loss(y, predicted)),
        } | _within_people(y, predicted, sample.owner, sample.weights)

    def loss(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (predicted - y) ** 2

    def explained(self, prediction: object) -> str:
        return "probability"

    def constant_rates(self, y: np.ndarray) -> list[Mapping[str, float]]:
        """It puts everyone in the larger class, or in either if they are nearly even."""
        leanings = (_CALLING_ALL, y.mean() - 0.5), (_CALLING_NONE, 0.5 - y.mean())
        return [rates for rates, lean in leanings if lean > -_NEAR_EVEN]

    def calibrate(
        self, y: np.ndarray, predicted: np.ndarray, person: np.ndarray, groups: np.ndarray
    ) -> Calibration:
        person = group_codes(person, len(y))
        tiled = (np.tile(each, len(predicted)) for each in (y, person))
        slope, intercept = fit_sigmoid(log_odds(predicted.ravel()), *tiled)
        return Calibration(slope, intercept, float(np.average(y, weights=group_weights(person))))

    def columns(
        self,
        predicted: np.ndarray,
        uncertainty: Calibration | None = None,
        prevalence: Prevalence = None,
    ) -> dict[str, Any]:
        if isinstance(prevalence, Mapping) or not (prevalence is None or 0 < prevalence < 1):
            raise PhonaraError(f"{option('prevalence')} takes one share between 0 and 1.")
        assumed = {}
        if uncertainty:
            share = prevalence or uncertainty.prevalence
            shift = logit(share) - logit(uncertainty.prevalence)
            predicted = expit(
                uncertainty.slope * log_odds(predicted) + uncertainty.intercept + shift
            )
            assumed["prevalence"] = np.where(np.isnan(predicted), np.nan, share)
        calls = self._calls(predicted)
        return {"prediction": calls, "probability": predicted, "positive": self.positive, **assumed}


def _within_people(
    y: np.ndarray, predicted: np.ndarray, owner: np.ndarray, weights: np.ndarray
) -> Values:
    """The mean of each person's own AUC, if most people have recordings of both classes."""
    positives, sizes = np.bincount(owner, y), np.bincount(owner)
    pairs = positives * (sizes - positives)
    if np.mean(pairs > 0) <= 0.5:
        return {}
    ranks = pd.Series(predicted.round(12)).groupby(owner).rank().to_numpy()
    aucs = ratio(np.bincount(owner, y * ranks) - positives * (positives + 1) / 2, pairs)
    sums = weighted_sums([np.nan_to_num(aucs), pairs > 0], np.arange(len(pairs)), weights)
    return {"within_person_auc": ratio(*sums)}


OUTCOME = Binary
