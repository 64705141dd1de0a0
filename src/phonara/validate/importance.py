"""Which inputs a model relies on, judged on held-out people."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from phonara.core.workers import Workers
from phonara.validate.crossval import Candidate, Resampling
from phonara.validate.intervals import TAIL
from phonara.validate.scoring import Estimate
from phonara.validate.study import Study

_MOST_INPUTS = 2000  # the work grows with their square
_ROWS_A_FOLD = 200
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Importance:
    input: str
    loss: Estimate
    """How much MAE, or the Brier score, rises when the input is taken from someone else."""


def permutation_importance(
    candidate: Candidate, study: Study, resampling: Resampling, workers: Workers
) -> tuple[Importance, ...]:
    """Most important first. Inputs that stand in for each other share the credit, or hide it."""
    if len(study.inputs) > _MOST_INPUTS:
        return ()
    folds = resampling.assign(study)[0]
    tasks = [
        partial(
            _fold_losses,
            candidate,
            study.y,
            resampling.groups(study),
            folds == fold,
            study.outcome.is_class,
            resampling.seed,
        )
        for fold in range(folds.max() + 1)
    ]
    rows, rises = (
        np.concatenate(part) for part in zip(*workers.run("Ranking inputs", tasks), strict=True)
    )
    _, who, sizes = np.unique(study.groups[rows], return_inverse=True, return_counts=True)
    by_person = np.array([np.bincount(who, column) / sizes for column in rises.T])
    means = by_person.mean(axis=1)
    # The folds share their training people, which doubles the variance for an input that is noise.
    errors = np.sqrt(2 * by_person.var(axis=1, ddof=1) / len(sizes))
    reach = stats.t.isf(TAIL, len(sizes) - 1) * errors
    return tuple(
        Importance(
            study.inputs[i].name, Estimate.of(means[i], means[i] - reach[i], means[i] + reach[i])
        )
        for i in np.argsort(-means, kind="stable")
    )


def _fold_losses(
    candidate: Candidate,
    y: np.ndarray,
    groups: np.ndarray,
    held_out: np.ndarray,
    squared: bool,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Some held-out rows, and the rise in each one's loss for each input."""
    fitted = candidate.fit(y, groups, ~held_out)
    random = np.random.default_rng([seed, int(held_out.argmax())])
    inputs = candidate.X.shape[1]
    # Small folds are gone through several times, unless there are very many inputs.
    wanted = _ROWS_A_FOLD if inputs < 100 else min(_ROWS_A_FOLD, held_out.sum())
    rows = np.resize(random.permutation(np.flatnonzero(held_out)), wanted)
    # A fold holds few people, so the other values come from the training people.
    own, others = (
        candidate.X[rows],
        candidate.X[random.choice(np.flatnonzero(~held_out), len(rows))],
    )

    def losses(copies: np.ndarray) -> np.ndarray:
        predicted = candidate.predict(fitted, copies.reshape(-1, inputs)).reshape(-1, len(rows))
        return np.abs(predicted - y[rows]) ** (2 if squared else 1)

    swapped = []
    for batch in np.array_split(
        np.arange(inputs), min(inputs, 1 + inputs * own.size // _CELLS_AT_ONCE)
    ):
        copies = np.repeat(own[None], len(batch), axis=0)
        copies[np.arange(len(batch)), :, batch] = others[:, batch].T
        swapped.append(losses(copies))
    return rows, (np.vstack(swapped) - losses(own)).T
