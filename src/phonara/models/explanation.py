"""For each prediction, the inputs that moved it most, in their labels and units."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.core.measure import Measure
from phonara.models.contributions import contributions
from phonara.models.trained import TrainedModel
from phonara.validate.inputs import Input, locate_inputs
from phonara.validate.outcomes.outcome import Prevalence


def explanations(
    model: TrainedModel,
    cohort: Cohort,
    X: np.ndarray,
    predictions: Any,
    prevalence: Prevalence,
    most: int,
) -> dict[str, Any]:
    """Shapley values against the training medians, on the scale of the number that is shown."""
    card, outcome = model.card, model.card.outcome
    # Older files hold no medians, and their models impute them.
    reference = np.array([each.median for each in card.inputs], dtype=float)

    def shown(column: str, rows: np.ndarray) -> np.ndarray:
        predicted = outcome.prediction(model.outputs(rows))
        return np.asarray(outcome.columns(predicted, card.uncertainty, prevalence)[column])

    explained = pd.Series(predictions).map(outcome.explained, na_action="ignore")
    effects = np.zeros(X.shape)
    for column in explained.dropna().unique():
        rows = (explained == column).to_numpy()
        effects[rows] = contributions(partial(shown, column), X[rows], reference)

    ranked = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :most]
    largest = np.take_along_axis(effects, ranked, axis=1)
    largest[np.abs(largest) < 1e-12] = np.nan
    columns = locate_inputs(cohort, card.inputs)
    measures = [_described(cohort, columns[each.name]) for each in card.inputs]
    sentences = [
        "; ".join(
            f"{_value(card.inputs[at], measures[at], values[at])}: {effect:+.2g}"
            for at, effect in zip(places, own, strict=True)
            if not np.isnan(effect)
        )
        for values, places, own in zip(X, ranked, largest, strict=True)
    ]
    found = {"explained": explained, "explanation": sentences}
    names = pd.Series([each.name for each in card.inputs])
    for rank, (places, own) in enumerate(zip(ranked.T, largest.T, strict=True), 1):
        found[f"input_{rank}"] = names[places].reset_index(drop=True).where(~np.isnan(own))
        found[f"effect_{rank}"] = own
    return found


def _described(cohort: Cohort, column: str) -> Measure:
    """Another program's column may be in another unit, so it is shown as it was written."""
    measure = cohort.measure(column)
    return measure if measure.name == column or cohort.origin.dataset else Measure(column, column)


def _value(about: Input, measure: Measure, value: float) -> str:
    if np.isnan(value):
        return f"{measure.label} missing"
    if about.levels:
        return f"{measure.label} {about.levels[int(value)]}"
    typical = "" if about.median is None else f" (median {measure.show(about.median)})"
    return f"{measure.label} {measure.show(value)}{typical}"
