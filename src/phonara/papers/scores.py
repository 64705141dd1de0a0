"""A run's scores: those of `evaluate`, and the further ones that the papers report."""

from dataclasses import replace

import numpy as np

from phonara.core.prose import in_sentence
from phonara.papers.trials import Run
from phonara.validate.metrics import Metric, Values, weighted_sums
from phonara.validate.outcomes.binary import Binary
from phonara.validate.outcomes.score import Score
from phonara.validate.scoring import Draws, Scorer

MORE_METRICS = {
    "pa": Metric("PA", "the predictions' variance over the scores'", "error"),
    "recall": Metric("Recall", "each class's recall, weighted by its size"),
}
TITLES = {
    name: each.title for name, each in (Score.metrics | Binary.metrics | MORE_METRICS).items()
}
TITLES["n_features"] = "Inputs kept"
ERRORS = ("mae", "rmse")
"""The metrics that are in the outcome's unit."""
TESTED = (
    *ERRORS,
    "r2",
    "adjusted_r2",
    "auc",
    "accuracy",
    "balanced_accuracy",
    "recall",
    "mcc",
)
"""The metrics with a verdict. On others, such as specificity, chance can beat a constant."""


def run_draws(scorer: Scorer, run: Run, inputs: int) -> Draws:
    draws = scorer.draws(run.held_out, inputs)
    own = draws.metrics
    more = _class_weighted(scorer, own) if "sensitivity" in own else _pa(scorer, run)
    return replace(draws, metrics=own | more)


def _pa(scorer: Scorer, run: Run) -> Values:
    """'Prediction accuracy': the explained sum of squares over the total."""
    y = scorer.study.y
    terms = [((run.held_out.predicted - y.mean()) ** 2).mean(axis=0), (y - y.mean()) ** 2]
    predicted, observed = weighted_sums(terms, scorer.study.groups, scorer.weights)
    return {"pa": predicted / observed}


def _class_weighted(scorer: Scorer, metrics: Values) -> Values:
    """Precision, recall and F1 as Weka gives them: each class's, weighted by its size."""
    y = scorer.study.y
    sizes = weighted_sums([y, 1 - y], scorer.study.groups, scorer.weights)
    correct = sizes * [metrics["sensitivity"], metrics["specificity"]]
    predicted = correct + (sizes - correct)[::-1]
    by_class = {
        "precision": correct / np.maximum(predicted, 1e-9),
        "recall": correct / sizes,
        "f1": 2 * correct / (predicted + sizes),
    }
    return {name: (each * sizes).sum(axis=0) / sizes.sum(axis=0) for name, each in by_class.items()}


def in_prose(metric: str) -> str:
    return in_sentence(TITLES[metric])


def shown(value: float | None) -> str:
    """A measured figure, with enough decimals to tell methods apart."""
    if value is None:
        return "n/a"
    return f"{round(value, 3) + 0.0:.3f}" if abs(value) < 1 else f"{value:.2f}"
