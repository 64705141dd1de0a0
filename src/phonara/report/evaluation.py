"""An evaluation as a report that a clinician can read."""

import platform

from markupsafe import Markup

from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike, write_atomically
from phonara.core.measure import plain_name
from phonara.models.choosing import describe_model
from phonara.models.inspection.explaining import explain
from phonara.models.inspection.parts import Inputs
from phonara.models.trained import TrainedModel, library_versions
from phonara.report import figures
from phonara.report.cohort_table import cohort_table, source_name
from phonara.report.exhibits import draw_panels
from phonara.report.page import render
from phonara.tasks import find_measure
from phonara.validate.baselines import DEMOGRAPHICS
from phonara.validate.evaluation import Evaluation
from phonara.validate.metrics import METRICS
from phonara.validate.scoring import RESAMPLES

_MOST_IMPORTANT = 12
_MOST_ASSOCIATIONS = 60
# Shulman et al. 2010. They do not hold for the MDS revision of the scale.
_CHANGE_THAT_MATTERS = {"motorupdrs": 2.5, "totalupdrs": 4.3}


def write_evaluation_report(result: Evaluation | TrainedModel, path: PathLike) -> None:
    evaluation = result.evaluation if isinstance(result, TrainedModel) else result
    if evaluation is None:
        raise PhonaraError("A model file holds no cohort to report on. Use --report when training.")
    study = evaluation.study
    development = evaluation.development or evaluation
    inputs = Inputs.of(development.study)
    page = render(
        "evaluation.html",
        result=evaluation,
        development=development,
        study=study,
        outcome=study.outcome,
        best=evaluation.models[evaluation.best],
        metrics=METRICS,
        primary=METRICS[evaluation.metric].title,
        figures=_figures(evaluation),
        exhibits=explain(result.estimator, inputs) if isinstance(result, TrainedModel) else [],
        draw_panels=draw_panels,
        confusion=_confusion(evaluation),
        associations=evaluation.measures.associations[:_MOST_ASSOCIATIONS],
        change_that_matters=_CHANGE_THAT_MATTERS.get(plain_name(study.outcome.column)),
        descriptions={
            name: describe_model(name, evaluation.estimators.get(name))
            for name in evaluation.models
        },
        roles=list(Role),
        resamples=RESAMPLES,
        versions={"Python": platform.python_version()} | library_versions(),
        cohort_table=cohort_table,
        source_name=source_name,
        find_measure=find_measure,
    )
    write_atomically(path, page)


def _figures(evaluation: Evaluation) -> dict[str, Markup]:
    study, models, metric = evaluation.study, evaluation.models, evaluation.metric
    best = models[evaluation.best]
    predicted = best.held_out.predicted[0]
    drawn = {}
    if best.scores[metric].value is not None:
        # What the verdicts rest on: an AUC against chance, and an MAE's paired gain against zero.
        is_class = study.outcome.is_class
        rows = [
            (name, shown, name in evaluation.estimators)
            for name, each in models.items()
            if (shown := each.scores[metric] if is_class else each.gain)
        ]
        label, reference = ("AUC", 0.5) if is_class else ("Gain in MAE", 0)
        if rows:
            drawn["scores"] = figures.intervals(rows, f"{label} (higher is better)", reference)
    if not study.outcome.is_class:
        drawn["agreement"] = figures.predicted_against_observed(study, predicted)
        drawn["bland_altman"] = figures.bland_altman(study, predicted)
    elif "scores" in drawn:
        curves = {
            name: models[name].held_out for name in (best.name, DEMOGRAPHICS) if name in models
        }
        drawn["roc"] = figures.roc(study, curves)
        drawn["calibration"] = figures.calibration(study, predicted)
    if best.intervals:
        drawn["coverage"] = figures.coverage_by_person(best.intervals)
    if top := evaluation.importance[:_MOST_IMPORTANT]:
        loss = "Brier score" if study.outcome.is_class else "MAE"
        rows = [(each.input, each.loss, each.loss.is_above_zero) for each in top]
        drawn["importance"] = figures.intervals(rows, f"Rise in {loss} without the input", 0)
    if len(evaluation.measures.correlations) > 1:
        drawn["correlations"] = figures.correlation_matrix(evaluation.measures.correlations)
    return drawn


def _confusion(evaluation: Evaluation) -> list[tuple[str, int, int]]:
    """Each true class, with its recordings called positive and called negative."""
    study, scores = evaluation.study, evaluation.models[evaluation.best].scores
    if not study.outcome.is_class:
        return []
    positives, negatives = int(study.y.sum()), int((1 - study.y).sum())
    found = round(positives * (scores["sensitivity"].value or 0))
    cleared = round(negatives * (scores["specificity"].value or 0))
    return [
        (str(study.outcome.positive), found, positives - found),
        (str(study.outcome.negative), negatives - cleared, cleared),
    ]
