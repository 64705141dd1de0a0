"""The ROC curve of held-out predictions."""

import numpy as np
from sklearn.metrics import roc_curve

from phonara.validate.crossval import HeldOut

_STEPS = 500


def mean_roc(y: np.ndarray, held: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """False alarms and hits at each threshold, which is the same in every fold.

    The folds' rates are averaged as sensitivity and specificity are. Each fold then weighs the same
    in both classes, so a constant lies on the diagonal though it differs by fold.
    """
    weights = []
    for folds in held.folds:
        prevalence = (np.bincount(folds, y) / np.maximum(np.bincount(folds), 1))[folds]
        weights.append(np.where(y == 1, 1 - prevalence, prevalence))
    alarms, hits, _ = roc_curve(
        np.tile(y, len(weights)),
        held.predicted.ravel().round(12),
        sample_weight=np.concatenate(weights),
    )
    # A large cohort has more thresholds than can be seen: keep those around even steps.
    after = np.searchsorted(alarms + hits, np.linspace(0, 2, _STEPS))
    kept = np.unique(np.clip([after - 1, after], 0, len(hits) - 1))
    return alarms[kept], hits[kept]
