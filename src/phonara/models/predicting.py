"""A trained model's answer for each row of a table: a number with its uncertainty, or a reason."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted
from phonara.learn.sigmoid import log_odds
from phonara.models.card import Calibration, Interval, ModelCard
from phonara.models.trained import TrainedModel
from phonara.validate.conditions import unlike_conditions
from phonara.validate.inputs import input_matrix, locate_inputs, mismatch

_MOST_MISSING = 1 / 3
_LARGEST = 1e30  # trees work in single precision


def predict_cohort(
    model: TrainedModel, cohort: Cohort, extrapolate: bool = False, prevalence: float | None = None
) -> pd.DataFrame:
    card = model.card
    if prevalence is not None and not (card.outcome.is_class and 0 < prevalence < 1):
        raise PhonaraError("--prevalence takes a share between 0 and 1, for a model of classes.")
    X = input_matrix(cohort, card.inputs, as_written=True)
    unusable, unlike = _unusable(card, cohort, X), _unlike_training(card, cohort, X)
    answered = (unusable == "") & ((unlike == "") | extrapolate)

    output = np.full(cohort.rows, np.nan)
    if answered.any():
        output[answered] = model.outputs(np.clip(X[answered], -_LARGEST, _LARGEST))[:, -1]
    overflowed = answered & ~np.isfinite(output)
    output[overflowed], unusable[overflowed] = np.nan, "the model gives no finite value"
    answered &= ~overflowed
    if isinstance(card.uncertainty, Interval):
        answers = _with_intervals(output, card.uncertainty)
    else:
        answers = _with_probabilities(output, card, card.uncertainty, prevalence)
    label = "Trained on simulated data. " if card.validation.simulated else ""
    return pd.DataFrame(
        _identity(cohort)
        | answers
        | {
            "verdict": label + card.validation.verdict,
            "reason": np.where(unusable != "", unusable, unlike),
            "note": np.where(answered, _imputed(card, X), ""),
        }
    )


def _identity(cohort: Cohort) -> dict[str, object]:
    identity: dict[str, object] = {"row": np.arange(1, cohort.rows + 1)}
    if column := cohort.column(Role.FILE):
        identity["file"] = cohort.table[column]
    if cohort.person is not None:
        identity["person"] = cohort.person
    if column := cohort.column(Role.TIME):
        identity["time"] = cohort.table[column]
    return identity


def _with_intervals(scores: np.ndarray, interval: Interval) -> dict[str, object]:
    floor = -np.inf if interval.floor is None else interval.floor
    reaches = {"prediction": 0, "low": -interval.half_width, "high": interval.half_width}
    return {name: np.maximum(scores + reach, floor) for name, reach in reaches.items()}


def _with_probabilities(
    raw: np.ndarray, card: ModelCard, calibration: Calibration, prevalence: float | None
) -> dict[str, object]:
    assumed = prevalence or calibration.prevalence
    shift = logit(assumed) - logit(calibration.prevalence)
    probability = expit(calibration.slope * log_odds(raw) + calibration.intercept + shift)
    calls = np.where(probability > 0.5, card.outcome.positive or "", card.outcome.negative or "")
    return {
        "prediction": pd.Series(calls, dtype="str").where(~np.isnan(raw)),
        "probability": probability,
        "positive": card.outcome.positive,
        "prevalence": np.where(np.isnan(raw), np.nan, assumed),
    }


def _unusable(card: ModelCard, cohort: Cohort, X: np.ndarray) -> np.ndarray:
    """Reasons that no option overrides."""
    reasons = np.full(cohort.rows, "", dtype=object)
    missing = np.isnan(X).sum(axis=1)
    for row in np.flatnonzero(missing > _MOST_MISSING * X.shape[1]):
        reasons[row] = f"{missing[row]} of the {X.shape[1]} inputs are missing"
    for column in locate_inputs(cohort, card.inputs).values():
        for place, cell in cohort.unread.get(column, {}).items():
            reasons[place] = f"{column} is {quoted(cell)}, which is not a number"
    for row in np.flatnonzero(cohort.rejected):
        given = cohort.table["reason"].iloc[row] if "reason" in cohort.roles else None
        reasons[row] = given if isinstance(given, str) else "the recording was rejected"
    return reasons


def _unlike_training(card: ModelCard, cohort: Cohort, X: np.ndarray) -> np.ndarray:
    reasons = unlike_conditions(card.conditions, cohort)
    columns = locate_inputs(cohort, card.inputs)
    for each, values in zip(card.inputs, X.T, strict=True):
        if difference := mismatch(cohort, each, columns[each.name]):
            reasons[:] = difference
        for row in np.flatnonzero(each.is_far(values) & (reasons == "")):
            reasons[row] = (
                f"{each.name} is {values[row]:.4g}, far outside the training range of "
                f"{each.low:.4g} to {each.high:.4g}"
            )
    return reasons


def _imputed(card: ModelCard, X: np.ndarray) -> np.ndarray:
    notes = np.full(len(X), "", dtype=object)
    for row in np.flatnonzero(np.isnan(X).any(axis=1)):
        names = (card.inputs[index].name for index in np.flatnonzero(np.isnan(X[row])))
        notes[row] = f"imputed {listing(names)}"
    return notes
