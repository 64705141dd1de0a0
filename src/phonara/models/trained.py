"""A model fitted to a whole cohort, with what must travel with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from phonara.errors import PhonaraError
from phonara.learn.groups import group_weights
from phonara.learn.sigmoid import fit_sigmoid, log_odds
from phonara.validate.baselines import BASELINE
from phonara.validate.comparison import PEOPLE_FOR_A_VERDICT
from phonara.validate.conditions import conditions_seen
from phonara.validate.conformal import LEVEL, half_width
from phonara.validate.crossval import Entrant
from phonara.validate.evaluation import Evaluation
from phonara.validate.inputs import Input
from phonara.validate.outcome import Outcome
from phonara.validate.scoring import Estimate
from phonara.validate.study import Study

LIBRARIES = ("phonara", "scikit-learn", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class Interval:
    level: float
    half_width: float
    floor: float | None
    """0 for a UPDRS score, below which nothing is predicted."""


@dataclass(frozen=True)
class Calibration:
    """A sigmoid on the model's log odds, fitted to held-out people."""

    slope: float
    intercept: float
    prevalence: float


@dataclass(frozen=True)
class Validation:
    """Totals and scores only: findings' messages may name people, so only their codes are kept."""

    verdict: str
    split: str
    rows: int
    people: int
    beats_baseline: bool
    adds_to_demographics: bool | None
    scores: Mapping[str, Estimate]
    person_scores: Mapping[str, Estimate]
    baseline_scores: Mapping[str, Estimate]
    findings: tuple[str, ...]
    seed: int
    data_sha256: str
    simulated: bool


@dataclass(frozen=True)
class ModelCard:
    """Everything about a model but its fitted estimator. These fields are the file's format."""

    name: str
    outcome: Outcome
    inputs: tuple[Input, ...]
    uncertainty: Interval | Calibration
    validation: Validation
    versions: Mapping[str, str]
    conditions: Mapping[str, tuple[str, ...]] = field(
        default_factory=lambda: {"recipe": ("unknown",)}
    )
    """The recipes, bandwidths and compressions of the training rows. Format 1 knew of none."""


@dataclass(frozen=True, eq=False)
class TrainedModel:
    card: ModelCard
    estimator: Any = field(repr=False)
    evaluation: Evaluation | None = field(default=None, repr=False)
    """The full result that it was trained with. It holds the cohort, so it is never saved."""


def check_trainable(study: Study, models: Mapping[str, object]) -> None:
    if not models:
        raise PhonaraError("A baseline cannot be saved. Choose a --model from `phonara models`.")
    if (people := study.groups.max() + 1) < PEOPLE_FOR_A_VERDICT:
        raise PhonaraError(
            f"{study.cohort.origin.source} has {people} people, and honest intervals or "
            f"probabilities need {PEOPLE_FOR_A_VERDICT}. Add people."
        )


def fit_best(evaluation: Evaluation) -> TrainedModel:
    """Fit the best model to everyone; its uncertainty comes from the people it had held out."""
    development, name = evaluation.development or evaluation, evaluation.best
    study, result = development.study, evaluation.models[name]
    with threadpool_limits(1):
        entrant = Entrant(name, evaluation.estimators[name], study.X)
        fitted = entrant.fit(study.y, study.groups, slice(None))
    validation = Validation(
        verdict=evaluation.verdict,
        split=evaluation.split,
        rows=len(evaluation.study.y),
        people=evaluation.study.people,
        beats_baseline=result.beats_baseline,
        adds_to_demographics=result.adds_to_demographics,
        scores=result.scores,
        person_scores=result.person_scores,
        baseline_scores=evaluation.models[BASELINE].scores,
        findings=tuple(dict.fromkeys(f.code for f in evaluation.findings if f.level == "warning")),
        seed=evaluation.protocol.seed,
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
        library_versions(),
        conditions_seen(study),
    )
    return TrainedModel(card, fitted, evaluation)


def library_versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}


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
