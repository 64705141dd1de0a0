"""Scores with intervals from resampling people, and paired differences between models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from phonara.learn.groups import class_strata
from phonara.validate.crossval import HeldOut
from phonara.validate.intervals import (
    TAIL,
    Ends,
    difference_interval,
    effective_people,
    log_interval,
    noise_share,
    overfit_share,
    simultaneous_tail,
    wilson,
)
from phonara.validate.metrics import METRICS, classification_metrics, regression_metrics
from phonara.validate.study import Study

RESAMPLES = 1000
PEOPLE_FOR_AN_INTERVAL = 10
CLASS_FOR_AN_INTERVAL = 5
_DRAWS_AT_ONCE = 1_000_000
FLAT = 0.05
"""Probabilities this near the share of positives are a constant's, in effect."""
_CALLING_ALL = {"sensitivity": 1, "specificity": 0}
_CALLING_NONE = {"sensitivity": 0, "specificity": 1, "precision": 0, "f1": 0}

Draws = dict[str, np.ndarray]
"""Each metric's value on the cohort itself, then on each resample of the people."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Each is None where the data cannot give it."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, *numbers: float) -> "Estimate":
        return cls(*(round(float(n), 12) + 0.0 if math.isfinite(n) else None for n in numbers))

    @property
    def is_above_zero(self) -> bool:
        return self.low is not None and self.low > 0


def primary_metric(study: Study) -> str:
    """The metric that verdicts rest on."""
    return "auc" if study.outcome.is_class else "mae"


def primary_title(study: Study) -> str:
    return METRICS[primary_metric(study)].title


def has_enough_people(study: Study, rows: np.ndarray | slice = slice(None)) -> bool:
    """Resampling a handful of people understates chance, so they get no interval."""
    person, y = study.person[rows], study.y[rows]
    classes = np.unique(y) if study.outcome.is_class else ()
    return len(np.unique(person)) >= PEOPLE_FOR_AN_INTERVAL and all(
        len(np.unique(person[y == label])) >= CLASS_FOR_AN_INTERVAL for label in classes
    )


class Scorer:
    """Scores predictions on one fixed set of resamples, so that differences are paired."""

    def __init__(
        self,
        study: Study,
        seed: int,
        cross_validated: bool = True,
        rows: np.ndarray | slice = slice(None),
    ) -> None:
        self.study, self.seed, self.primary = study, seed, primary_metric(study)
        self._cross_validated, self._rows = cross_validated, rows
        self._has_intervals = has_enough_people(study, rows)
        y, groups = study.y[rows], np.unique(study.groups[rows], return_inverse=True)[1]
        self._groups, self._people = groups, groups.max() + 1
        if study.outcome.is_class:
            strata, self._freedom = class_strata(groups, y), self._people - 2
            negatives, positives = (max(len(np.unique(groups[y == c])), 1) for c in (0, 1))
            pairs = 1 / (1 / negatives + 1 / positives)
            # The trials behind each rate if everyone had one recording; for the rest, the people.
            self._trials = dict.fromkeys(("sensitivity", "precision", "f1"), float(positives)) | {
                "specificity": negatives,
                "auc": 3 * pairs,
                "balanced_accuracy": 4 * pairs,
            }
        else:
            # Errors are skewed, so their variance is known about half as well as a normal's.
            strata, self._freedom, self._trials = np.zeros(self._people), (self._people - 1) / 2, {}
        self.weights = _resample(strata, seed)

    def draws(self, held: HeldOut, inputs: int = 0) -> Draws:
        """Every metric over recordings."""
        rows = self._rows
        predicted, folds = held.predicted[:, rows], held.folds[:, rows]
        return self._draws(self.study.y[rows], predicted, folds, self._groups, inputs)

    def person_draws(self, held: HeldOut, inputs: int = 0) -> Draws:
        """Every metric over people, each with the mean of their predictions.

        A person with recordings in both classes counts once in each.
        """
        study = self.study
        key = 2 * study.person + study.y if study.outcome.is_class else study.person
        _, first, unit, sizes = np.unique(key, True, True, True)
        predicted = np.array([np.bincount(unit, repeat) / sizes for repeat in held.predicted])
        y = study.y[first] if study.outcome.is_class else np.bincount(unit, study.y) / sizes
        return self._draws(y, predicted, held.folds[:, first], study.groups[first], inputs)

    def signed_score(self, draws: Draws, metric: str | None = None) -> np.ndarray:
        """A metric, by default the primary one, signed so that more is better."""
        metric = metric or self.primary
        return draws[metric] * (1 if METRICS[metric].higher_is_better else -1)

    def tail(self, models: Sequence[Draws], rival: Draws) -> float:
        """The risk on each side at which these models' intervals hold all at once."""
        gains = [self.signed_score(each) - self.signed_score(rival) for each in models]
        return simultaneous_tail(np.array(gains)[:, 1:]) if gains else TAIL

    def overlap(self, draws: Draws, rival: Draws, inputs: int, tail: float = TAIL) -> float:
        """The variance due to the folds' shared training people, as a share of the gain's."""
        if not self._cross_validated:
            return 0.0
        gain = self.signed_score(draws) - self.signed_score(rival)
        if not self.study.outcome.is_class:
            z = gain[0] / max(math.sqrt(_variance(gain)), 1e-12)
            return noise_share(z, inputs) if z > 0 else max(overfit_share(z, inputs), 1)
        # A useless classifier lies exactly at chance, where a useless regression falls below its
        # baseline. So the least gain that the data allow is used, and chance gets the full share.
        trials = effective_people(draws["auc"][0], _variance(gain), self._trials["auc"])
        return noise_share(2 * gain[0] * math.sqrt(trials) - 2**0.5 * self._quantile(tail), inputs)

    def estimates(
        self,
        draws: Draws,
        baseline: Draws,
        overlap: float,
        tail: float = TAIL,
        may_be_flat: bool = False,
    ) -> dict[str, Estimate]:
        """`may_be_flat` says that the final classifier may call everyone one class."""
        share, estimates = self.study.y.mean(), {}
        leanings = (_CALLING_ALL, share - 0.5), (_CALLING_NONE, 0.5 - share)
        constants = [rates for rates, lean in leanings if may_be_flat and lean > -FLAT]
        for name, values in draws.items():
            ends = self._ends(name, values, baseline[name], overlap, tail)
            reached = np.array([*ends, *(rates[name] for rates in constants if name in rates)])
            low, high = reached.min(), reached.max()
            estimates[name] = Estimate.of(values[0], low, high)
        return estimates

    def gain(
        self, draws: Draws, rival: Draws, inputs: int, tail: float = TAIL, metric: str | None = None
    ) -> Estimate:
        """The paired difference. Over chance, an AUC's gain has that AUC's interval less 0.5."""
        metric, overlap = metric or self.primary, self.overlap(draws, rival, inputs, tail)
        own, other = self.signed_score(draws, metric), self.signed_score(rival, metric)
        value, variance = own[0] - other[0], _variance(own - other)
        if not self._has_intervals:
            return Estimate.of(value, math.nan, math.nan)
        if METRICS[metric].scale not in ("rate", "correlation"):
            reach = self._quantile(tail) * math.sqrt(variance * (1 + overlap))
            return Estimate.of(value, value - reach, value + reach)
        ends, other_ends = (self._ends(metric, each, other, overlap, tail) for each in (own, other))
        variances = _variance(own), _variance(other)
        product = math.sqrt(math.prod(variances))
        correlation = (sum(variances) - variance) / (2 * product) if product else 0.0
        return Estimate.of(
            value, *difference_interval(own[0], ends, other[0], other_ends, correlation)
        )

    def _quantile(self, tail: float) -> float:
        return float(-special.stdtrit(max(self._freedom, 1), tail))

    def _ends(
        self, metric: str, values: np.ndarray, baseline: np.ndarray, overlap: float, tail: float
    ) -> Ends:
        value, variance, quantile = values[0], _variance(values), self._quantile(tail)
        if not self._has_intervals or math.isnan(value + variance):
            return math.nan, math.nan
        if values is baseline and not variance:
            return value, value  # a constant's AUC is 0.5 whoever is drawn
        scale, trials = METRICS[metric].scale, self._trials.get(metric, self._people)
        if scale in ("rate", "correlation"):
            least, span = (0, 1) if scale == "rate" else (-1, 2)
            rate = (value - least) / span
            trials = effective_people(rate, variance / span**2, trials) / (1 + overlap)
            low, high = wilson(rate, trials, quantile)
            return least + span * low, least + span * high
        variance += overlap * _variance(values - baseline)
        if scale == "error":
            return log_interval(value, variance, quantile)
        low, high = log_interval(1 - value, variance, quantile)
        return 1 - high, 1 - low

    def _draws(
        self,
        y: np.ndarray,
        predicted: np.ndarray,
        folds: np.ndarray,
        owner: np.ndarray,
        inputs: int,
    ) -> Draws:
        repeats = [
            classification_metrics(y, one, its_folds, owner, self.weights)
            if self.study.outcome.is_class
            else regression_metrics(y, one, owner, self.weights, inputs)
            for one, its_folds in zip(predicted, folds, strict=True)
        ]
        return {name: _mean_of_known([each[name] for each in repeats]) for name in repeats[0]}


def _resample(strata: np.ndarray, seed: int) -> np.ndarray:
    """How often each person is drawn, within their stratum: once each, then in each resample."""
    weights = np.ones((1 + RESAMPLES, len(strata)), dtype=np.uint8)
    random = np.random.default_rng([seed, 1])
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        size = len(members)
        for part in np.array_split(weights[1:], 1 + RESAMPLES * size // _DRAWS_AT_ONCE):
            drawn = random.integers(size, size=(len(part), size))
            drawn += size * np.arange(len(part))[:, None]
            part[:, members] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, size)
    return weights


def _variance(draws: np.ndarray) -> float:
    """Over the resamples; exactly 0 if only rounding varies, and NaN if most give no value."""
    known = draws[1:][np.isfinite(draws[1:])]
    if len(known) < RESAMPLES / 2:
        return math.nan
    return float(known.var()) if np.ptp(known) > 1e-12 * max(abs(known[0]), 1) else 0.0


def _mean_of_known(repeats: list[np.ndarray]) -> np.ndarray:
    return np.ma.masked_invalid(repeats).mean(axis=0).filled(np.nan)
