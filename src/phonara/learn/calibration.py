"""Calibration of held-out scores into probabilities, with people as the unit of evidence."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from phonara.learn.groups import group_weights

_CLIP = 1e-3


def log_odds(probability: np.ndarray) -> np.ndarray:
    """Finite even where a probability is 0 or 1."""
    return logit(np.clip(probability, _CLIP, 1 - _CLIP))


def both_classes(scores: np.ndarray, sigmoid: tuple[float, float]) -> np.ndarray:
    """`predict_proba`'s two columns, from scores and their `fit_sigmoid`."""
    second = expit(scores * sigmoid[0] + sigmoid[1])
    return np.column_stack([1 - second, second])


def fit_sigmoid(scores: np.ndarray, y: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Slope and intercept such that `expit(slope * score + intercept)` is P(class 1).

    Each group counts once, also in Platt's smoothed targets, so a few people never give certainty.
    The slope is not negative: scores that do not discriminate give the prevalence.
    """
    weights = group_weights(codes)
    positives, negatives = weights @ y, weights @ (1 - y)
    targets = np.where(y == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, sd = scores.mean(), scores.std()
    z = (scores - centre) / sd if sd > 1e-12 else np.zeros(len(y))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * z + parameters[1]
        residuals = weights * (expit(logits) - targets)
        return weights @ (np.logaddexp(0, logits) - targets * logits), np.array(
            [residuals @ z, residuals.sum()]
        )

    slope, intercept = minimize(loss, np.zeros(2), jac=True, bounds=[(0, None), (None, None)]).x
    slope = slope / sd if sd > 1e-12 else 0.0
    return float(slope), float(intercept - slope * centre)
