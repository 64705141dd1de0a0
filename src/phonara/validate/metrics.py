"""Metrics of held-out predictions, for many weightings of the people at once.

`weights` has shape (weightings, people), and `owner` is each row's column in it. Every metric comes
back with one value a weighting.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Metric:
    title: str
    meaning: str
    scale: Literal["rate", "correlation", "error", "explained"] = "rate"
    """From 0 to 1; from -1 to 1; from 0 up; or 1 less such an error."""
    higher_is_better: bool = True


METRICS = {
    "mae": Metric("MAE", "the usual size of the error", "error", False),
    "rmse": Metric("RMSE", "like MAE, but large errors count for more", "error", False),
    "r2": Metric("R²", "the share of the variance explained; 0 or less is none", "explained"),
    "adjusted_r2": Metric("Adjusted R²", "R² less a charge for each input", "explained"),
    "ia": Metric("IA", "Willmott's index of agreement; 1 is perfect"),
    "auc": Metric("AUC", "how often a positive is ranked above a negative; 0.5 is chance"),
    "accuracy": Metric("Accuracy", "the share called rightly"),
    "balanced_accuracy": Metric("Balanced accuracy", "the mean of sensitivity and specificity"),
    "sensitivity": Metric("Sensitivity", "the share of positives found"),
    "specificity": Metric("Specificity", "the share of negatives cleared"),
    "precision": Metric("Precision", "the share of positive calls that are right"),
    "f1": Metric("F1", "the harmonic mean of precision and sensitivity"),
    "mcc": Metric("MCC", "the correlation of calls with the truth; 0 is chance", "correlation"),
    "brier": Metric("Brier", "the mean squared error of the probabilities", "rate", False),
    # Only the papers report these.
    "pa": Metric("PA", "the predictions' variance over the scores'", "error"),
    "recall": Metric("Recall", "each class's share found, weighted by its size"),
}


def regression_metrics(
    y: np.ndarray, predicted: np.ndarray, owner: np.ndarray, weights: np.ndarray, inputs: int
) -> dict[str, np.ndarray]:
    error, centred = predicted - y, y - y.mean()
    potential = (np.abs(predicted - y.mean()) + np.abs(centred)) ** 2
    terms = [np.ones(len(y)), np.abs(error), error**2, centred, centred**2, potential]
    rows, absolute, squared, first, second, potential = weighted_sums(terms, owner, weights)
    r2 = 1 - _ratio(squared, second - _ratio(first**2, rows))
    spare = len(y) - inputs - 1
    return {
        "mae": _ratio(absolute, rows),
        "rmse": np.sqrt(_ratio(squared, rows)),
        "r2": r2,
        "adjusted_r2": 1 - (1 - r2) * ((len(y) - 1) / spare if spare > 0 else np.nan),
        "ia": 1 - _ratio(squared, potential),
    }


def classification_metrics(
    y: np.ndarray,
    probability: np.ndarray,
    folds: np.ndarray,
    owner: np.ndarray,
    weights: np.ndarray,
) -> dict[str, np.ndarray]:
    """AUC, sensitivity and specificity are taken within each fold and then averaged.

    A fold with many positives leaves few to train on, so pooling folds would put even a constant
    below chance. The average has Mantel and Haenszel's weights, and the other rates follow from it.
    """
    call = probability > 0.5
    terms = np.array([y, 1 - y, y * call, (1 - y) * ~call, (probability - y) ** 2])
    totals, within = np.zeros((5, len(weights))), np.zeros((4, len(weights)))
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        sums = weighted_sums(list(terms[:, rows]), owner[rows], weights)
        positives, negatives, found, cleared, _ = sums
        ranked = _concordant(y[rows], probability[rows], owner[rows], weights)
        pairs = np.array([positives * negatives, ranked, found * negatives, cleared * positives])
        within += np.nan_to_num(_ratio(pairs, positives + negatives))
        totals += sums

    positives, negatives, found, cleared, squared = totals
    comparable = within[0] > 0
    sensitivity = np.where(comparable, _ratio(within[2], within[0]), _ratio(found, positives))
    specificity = np.where(comparable, _ratio(within[3], within[0]), _ratio(cleared, negatives))
    hits, passes = positives * np.nan_to_num(sensitivity), negatives * np.nan_to_num(specificity)
    misses, alarms = positives - hits, negatives - passes
    margins = np.sqrt(np.abs(positives * negatives * (hits + alarms) * (passes + misses)))
    return {
        "auc": _ratio(within[1], within[0]),
        "accuracy": _ratio(hits + passes, positives + negatives),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        # As in scikit-learn, these are 0 where nothing is called positive.
        "precision": np.nan_to_num(_ratio(hits, hits + alarms)),
        "f1": np.nan_to_num(_ratio(2 * hits, 2 * hits + alarms + misses)),
        "mcc": np.nan_to_num(_ratio(hits * passes - misses * alarms, margins)),
        "brier": _ratio(squared, positives + negatives),
    }


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


def weighted_sums(terms: list[np.ndarray], owner: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums of each term over the rows, of shape (terms, weightings)."""
    people, codes = np.unique(owner, return_inverse=True)
    per_person = np.array([np.bincount(codes, term) for term in terms])
    # einsum, not BLAS, whose rounding depends on its number of threads.
    sums = [
        np.einsum("tp,wp->tw", per_person, part[:, people]) for part in _parts(weights, len(people))
    ]
    return np.hstack(sums)


def _concordant(
    y: np.ndarray, score: np.ndarray, owner: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The weight of positive-negative pairs that are in the right order, ties counting half."""
    levels, level = np.unique(score.round(12), return_inverse=True)
    people, codes = np.unique(owner, return_inverse=True)
    shape = (len(levels), len(people))
    positive, negative = (csr_array((1.0 * (y == c), (level, codes)), shape) for c in (1, 0))
    concordant = []
    for part in _parts(weights, len(y)):
        own = part[:, people].T.astype(float)
        negatives = negative @ own
        concordant.append(
            ((positive @ own) * (negatives.cumsum(axis=0) - negatives / 2)).sum(axis=0)
        )
    return np.concatenate(concordant)


def _parts(weights: np.ndarray, width: int) -> list[np.ndarray]:
    return np.array_split(weights, min(len(weights), 1 + len(weights) * width // _CELLS_AT_ONCE))
