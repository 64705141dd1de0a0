"""Validating, training and predicting."""

import os
from collections.abc import Sequence
from types import SimpleNamespace

import pandas as pd

from phonara.cohort.datasets import find_dataset
from phonara.core.collection import can_be_measured
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.core.spelling import option
from phonara.core.workers import Progress, Workers
from phonara.models.build import ModelChoices, build_models
from phonara.models.file import open_model
from phonara.models.predicting import predict_cohort
from phonara.models.setting import Setting
from phonara.models.trained import TrainedModel, check_trainable, fit_best
from phonara.validate.crossval import Resampling
from phonara.validate.evaluation import Evaluation, evaluate_study
from phonara.validate.external import evaluate_externally
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.pairing import pair_studies
from phonara.validate.study import prepare_study
from phonara.workflows.reading import Data, as_cohort


def evaluate(
    data: Data,
    target: str,
    *,
    models: ModelChoices = None,
    above: float | None = None,
    positive: str | None = None,
    with_: Sequence[str] | str = (),
    split: str = "person",
    folds: int = 10,
    repeats: int | None = None,
    seed: int = 0,
    test: Data | None = None,
    test_target: str | None = None,
    test_ids_differ: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Validate models of an outcome on new people, beside the baselines.

    Parameters
    ----------
    data : Cohort, DataFrame, path or str
        A table, or a public data set's name. `read` takes the options for reading it.
    target : str
        The outcome's column.
    models : str, estimator, list or dict
        Names from the catalogue and scikit-learn estimators; in a dict, under your own names.
    above : float, optional
        Predict whether the score is above this.
    positive : str, optional
        Predict this class against the rest.
    with_ : str or list of str
        'age', 'sex' or both, as further inputs.
    split : {'person', 'record'}
        'record' puts one person on both sides, as many papers do.
    folds, repeats : int
        Of cross-validation. There are 3 repeats by default, and fewer in large tables.
    seed : int
        The same seed gives the same result, on any number of processes.
    test : as `data`, optional
        A second cohort to score on.
    test_target : str, optional
        Its outcome's column, if that is named otherwise.
    test_ids_differ : bool
        Whether ids found in both cohorts are different people.
    jobs : int
        Processes to use; -1 is one on each core.
    scheduler : str, optional
        The address of a Dask cluster to work on.
    progress : callable, optional
        Called with a stage's name, the steps done and the steps in all.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import phonara
    >>> from sklearn.linear_model import LinearRegression
    >>> cohort = phonara.simulate(people=60, effect=0.9)
    >>> result = evaluate(cohort, "motor_UPDRS", models={"ols": LinearRegression()}, repeats=1)
    >>> result.models["ols"].beats_baseline
    True
    """
    return _evaluate(SimpleNamespace(**locals()), to_train=False)


def train(
    data: Data,
    target: str,
    *,
    models: ModelChoices = None,
    above: float | None = None,
    positive: str | None = None,
    with_: Sequence[str] | str = (),
    split: str = "person",
    folds: int = 10,
    repeats: int | None = None,
    seed: int = 0,
    test: Data | None = None,
    test_target: str | None = None,
    test_ids_differ: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> TrainedModel:
    """Validate as `evaluate` does, then fit the best model to everyone.

    Parameters
    ----------
    data, target, models, above, positive, with_, folds, repeats, seed
        As in `evaluate`.
    split : str
        As in `evaluate`, but 'record' is taken as 'person': the model's intervals depend on it.
    test, test_target, test_ids_differ, jobs, scheduler, progress
        As in `evaluate`.

    Returns
    -------
    TrainedModel
        For `predict` and `save_model`. Its `evaluation` is the validation's result.
    """
    split = "person" if split == "record" else split
    return fit_best(_evaluate(SimpleNamespace(**locals()), to_train=True))


def predict(
    model: TrainedModel | PathLike,
    data: Data | Sequence[PathLike],
    *,
    extrapolate: bool = False,
    prevalence: float | None = None,
    trusted: Sequence[str] = (),
) -> pd.DataFrame:
    """For each row or recording, a prediction with its uncertainty, or a reason for none.

    Parameters
    ----------
    model : TrainedModel or path
        A model from `train`, or its file.
    data : Cohort, DataFrame, path or list of paths
        A table, or recordings or pictures to measure first.
    extrapolate : bool
        Give a number even for a row unlike the training data.
    prevalence : float, optional
        The share of positives where the model is used, if that is not the training cohort's.
    trusted : list of str
        Any classes of your own in the model's file, as `module.Class`.

    Returns
    -------
    DataFrame
        One row for each of the data's, with `prediction`, its uncertainty, `verdict` and `reason`.
    """
    trained = model if isinstance(model, TrainedModel) else open_model(model, trusted=trusted)
    if isinstance(data, list | tuple) or (
        isinstance(data, str | os.PathLike) and needs_measuring(data)
    ):
        from phonara.workflows.measuring import measure_for  # slow to import

        data = measure_for(trained, data).cohort
    return predict_cohort(trained, as_cohort(data), extrapolate, prevalence)


def needs_measuring(given: PathLike) -> bool:
    """Whether a name means recordings or pictures, and not a table or a public data set."""
    return can_be_measured(given) and not find_dataset(str(given))


def _evaluate(question: SimpleNamespace, to_train: bool) -> Evaluation:
    resampling = Resampling(question.split, question.folds, question.repeats, question.seed)
    workers = Workers(question.jobs, question.progress, question.scheduler)
    cohort = as_cohort(question.data)
    outcome = define_outcome(cohort, question.target, question.above, question.positive)
    with_ = question.with_.split(",") if isinstance(question.with_, str) else question.with_
    study, second = prepare_study(cohort, outcome, with_), None
    if question.test is not None:
        if question.split == "record":
            raise PhonaraError(
                f"{option('test')} scores new people, so it does not go with "
                f"{option('split', 'record')}."
            )
        other = as_cohort(question.test)
        study, second = pair_studies(study, other, question.test_target, question.test_ids_differ)
    models = build_models(question.models, Setting.of(study, resampling.seed))
    if to_train:
        check_trainable(study, models)
    evaluation = evaluate_study(study, models, resampling, workers)
    return evaluate_externally(evaluation, second, workers) if second else evaluation
