"""A model fitted to a whole cohort, with what must travel with it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from phonara.core.errors import PhonaraError
from phonara.learn.groups import group_weights
from phonara.learn.sigmoid import fit_sigmoid, log_odds
from phonara.models.card import Calibration, Interval, ModelCard, Score, Validation
from phonara.models.choosing import is_from_catalogue
from phonara.models.export import NoExport, export
from phonara.models.predictors.composite import Chain
from phonara.validate.baselines import BASELINE
from phonara.validate.conditions import conditions_seen
from phonara.validate.conformal import LEVEL, half_width
from phonara.validate.crossval import Candidate
from phonara.validate.evaluation import Evaluation
from phonara.validate.scoring import PEOPLE_FOR_AN_INTERVAL, Estimate
from phonara.validate.study import Study

LIBRARIES = ("phonara", "scikit-learn", "numpy", "scipy", "pandas", "praat-parselmouth")

_ROWS_COMPARED = 200


@dataclass(frozen=True, eq=False)
class TrainedModel:
    card: ModelCard
    estimator: Any = field(repr=False)
    """The fitted estimator; a `StoredEstimator` if a file held it as data."""
    evaluation: Evaluation | None = field(default=None, repr=False)
    """The full result that it was trained with. It holds the cohort, so it is never saved."""
    predictor: Chain | None = field(default=None, repr=False)
    """The estimator as data, which is what predicts and is saved. None for a user's own."""

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """Before calibration: one column for a score, or each class's probability."""
        with threadpool_limits(1):
            return _own_outputs(self.estimator, X) if self.predictor is None else self.predictor(X)


@dataclass(frozen=True, eq=False)
class StoredEstimator:
    """scikit-learn's two ways to predict, for an array of the card's inputs."""

    predictor: Chain = field(repr=False)

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.predictor.outputs == 1 else outputs.argmax(axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.predictor.outputs == 1:
            raise PhonaraError("This model predicts a score, so it has no probabilities.")
        return self._outputs(X)

    def _outputs(self, X: Any) -> np.ndarray:
        rows = np.asarray(X, dtype=float)
        if rows.shape[1:] != (self.predictor.inputs,):
            raise PhonaraError(
                f"This model takes rows of the {self.predictor.inputs} inputs in its card, not an "
                f"array of shape {rows.shape}."
            )
        return self.predictor(rows)


def agree(outputs: np.ndarray, expected: np.ndarray) -> bool:
    return outputs.shape == expected.shape and np.allclose(outputs, expected, rtol=1e-6, atol=1e-9)


def _own_outputs(estimator: Any, X: np.ndarray) -> np.ndarray:
    said = estimator.predict_proba(X) if is_classifier(estimator) else estimator.predict(X)
    return np.reshape(np.asarray(said, dtype=float), (len(X), -1))


def check_trainable(study: Study, models: Mapping[str, object]) -> None:
    if not models:
        raise PhonaraError("A baseline cannot be saved. Choose a --model from `phonara models`.")
    if (people := study.groups.max() + 1) < PEOPLE_FOR_AN_INTERVAL:
        raise PhonaraError(
            f"{study.cohort.origin.source} has {people} people, and honest intervals or "
            f"probabilities need {PEOPLE_FOR_AN_INTERVAL}. Add people."
        )


def fit_best(evaluation: Evaluation) -> TrainedModel:
    """Fit the best model to everyone; its uncertainty comes from the people it had held out."""
    development, name = evaluation.development or evaluation, evaluation.best
    study, result = development.study, evaluation.models[name]
    with threadpool_limits(1):
        candidate = Candidate(name, evaluation.estimators[name], study.X)
        fitted = candidate.fit(study.y, study.groups, slice(None))
        predictor = _as_data(fitted, study.X) if is_from_catalogue(candidate.estimator) else None
    validation = Validation(
        verdict=evaluation.verdict,
        split=evaluation.split,
        rows=len(evaluation.study.y),
        people=evaluation.study.people,
        beats_baseline=result.beats_baseline,
        adds_to_demographics=result.adds_to_demographics,
        scores=_scores(result.scores),
        person_scores=_scores(result.person_scores),
        baseline_scores=_scores(evaluation.models[BASELINE].scores),
        findings=tuple(dict.fromkeys(f.code for f in evaluation.findings if f.level == "warning")),
        seed=evaluation.resampling.seed,
        data_sha256=study.cohort.origin.sha256,
        simulated=study.cohort.is_simulated,
    )
    uncertainty = _uncertainty(study, development.models[name].held_out.predicted)
    card = ModelCard(
        name,
        study.outcome,
        study.inputs,
        uncertainty,
        validation,
        library_versions() | _other_versions(fitted),
        conditions_seen(study),
        tied_to_versions=predictor is None,
    )
    return TrainedModel(card, fitted, evaluation, predictor)


def _as_data(fitted: Any, X: np.ndarray) -> Chain | None:
    """None if a new scikit-learn keeps its fit in another way: objects are then the safe form."""
    try:
        predictor = export(fitted)
    except NoExport:
        return None
    rows = X[:: 1 + len(X) // _ROWS_COMPARED]
    return predictor if agree(predictor(rows), _own_outputs(fitted, rows)) else None


def _scores(estimates: Mapping[str, Estimate]) -> dict[str, Score]:
    return {name: Score(each.value, each.low, each.high) for name, each in estimates.items()}


def library_versions() -> dict[str, str]:
    from parselmouth import PRAAT_VERSION

    return {library: version(library) for library in LIBRARIES} | {"praat": PRAAT_VERSION}


def _other_versions(estimator: Any) -> dict[str, str]:
    """Of the further packages that an estimator's parts come from."""
    parts = estimator, *estimator.get_params().values()
    packages = {type(part).__module__.partition(".")[0] for part in parts} - {"sklearn", *LIBRARIES}
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(packages)}
    return {name: own for name, own in found.items() if isinstance(own, str)}


def _uncertainty(study: Study, held_out: np.ndarray) -> Interval | Calibration:
    if not study.outcome.is_class:
        has_floor = "updrs" in study.outcome.column.casefold() and study.y.min() >= 0
        return Interval(
            LEVEL, half_width(held_out - study.y, study.groups), 0.0 if has_floor else None
        )
    y, people = (np.tile(each, len(held_out)) for each in (study.y, study.person))
    slope, intercept = fit_sigmoid(log_odds(held_out.ravel()), y, people)
    return Calibration(
        slope, intercept, float(np.average(study.y, weights=group_weights(study.person)))
    )
