"""Validating, training and predicting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from phonara.errors import PhonaraError
from phonara.files import PathLike
from phonara.models.catalogue import ModelChoices, Setting, build_models
from phonara.models.file import open_model
from phonara.models.predicting import predict_cohort
from phonara.models.trained import TrainedModel, check_trainable, fit_best
from phonara.validate.crossval import Protocol, Split
from phonara.validate.evaluation import Evaluation, evaluate_study
from phonara.validate.external import evaluate_externally
from phonara.validate.outcome import define_outcome
from phonara.validate.pairing import pair_studies
from phonara.validate.study import prepare_study
from phonara.workers import Progress, Workers
from phonara.workflows.reading import Data, as_cohort


@dataclass(frozen=True, kw_only=True)
class Question:
    """The options that `evaluate` and `train` share."""

    target: str
    models: ModelChoices = None
    above: float | None = None
    positive: str | None = None
    with_: Sequence[str] | str = ()
    split: Split = "person"
    folds: int = 10
    repeats: int | None = None
    seed: int = 0
    test: Data | None = None
    test_target: str | None = None
    test_ids_differ: bool = False
    jobs: int = 1
    progress: Progress | None = None


def evaluate(data: Data, target: str, **options: Any) -> Evaluation:
    """Validate models of the outcome `target`, beside the baselines.

    `models` takes names from the catalogue and scikit-learn estimators, in a list or by name in a
    dict. The other options are the command line's: `above`, `positive`, `with_`, `split`, `folds`,
    `repeats`, `seed`, `test`, `test_target`, `test_ids_differ` and `jobs`.

    >>> import phonara
    >>> from sklearn.linear_model import LinearRegression
    >>> cohort = phonara.simulate(people=60, effect=0.9)
    >>> result = evaluate(cohort, "motor_UPDRS", models={"ols": LinearRegression()}, repeats=1)
    >>> result.models["ols"].beats_baseline
    True
    """
    return _evaluate(data, Question(target=target, **options), to_train=False)


def train(data: Data, target: str, **options: Any) -> TrainedModel:
    """Validate as `evaluate` does, then fit the best model to everyone.

    People are always kept apart, whatever `split` says: the model's intervals depend on it.
    """
    question = replace(Question(target=target, **options), split="person")
    return fit_best(_evaluate(data, question, to_train=True))


def predict(
    model: TrainedModel | PathLike,
    data: Data,
    *,
    extrapolate: bool = False,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """One row for each of the table's: a prediction with its uncertainty, or a reason for none.

    `extrapolate` gives a number even for a row unlike the training data. `prevalence` is the share
    of positives where the model is used, if that is not the training cohort's.
    """
    trained = model if isinstance(model, TrainedModel) else open_model(model)
    return predict_cohort(trained, as_cohort(data), extrapolate, prevalence)


def _evaluate(data: Data, question: Question, to_train: bool) -> Evaluation:
    protocol = Protocol(question.split, question.folds, question.repeats, question.seed)
    workers = Workers(question.jobs, question.progress)
    cohort = as_cohort(data)
    outcome = define_outcome(cohort, question.target, question.above, question.positive)
    with_ = question.with_.split(",") if isinstance(question.with_, str) else question.with_
    study, second = prepare_study(cohort, outcome, with_), None
    if question.test is not None:
        if question.split == "record":
            raise PhonaraError("--test scores new people, so it does not go with --split record.")
        other = as_cohort(question.test)
        study, second = pair_studies(study, other, question.test_target, question.test_ids_differ)
    models = build_models(question.models, Setting(outcome.task, len(study.y), protocol.seed))
    if to_train:
        check_trainable(study, models)
    evaluation = evaluate_study(study, models, protocol, workers)
    return evaluate_externally(evaluation, second, workers) if second else evaluation
