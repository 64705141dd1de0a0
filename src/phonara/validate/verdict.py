"""A model's result in one sentence."""

from collections.abc import Mapping, Sequence

from phonara.core.errors import Finding
from phonara.core.prose import figure, interval
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS
from phonara.validate.comparison import ModelResult, can_be_judged
from phonara.validate.scoring import primary_metric, primary_title
from phonara.validate.split_gap import SplitGap
from phonara.validate.study import Study

_WHOM = {
    "person": "on new people",
    "external": "on the second cohort",
    "record": "on people it was trained on",
}


def verdict(
    study: Study,
    results: Mapping[str, ModelResult],
    name: str,
    split: str,
    findings: Sequence[Finding],
    gaps: Sequence[SplitGap],
) -> str:
    parts = [_standing(study, results, name, split).removesuffix(".")]
    is_confounded = any(each.code == "recording-confound" for each in findings)
    if is_confounded and results[name].beats_baseline and name != DEMOGRAPHICS:
        parts.append("however, how the recordings were made also predicts the outcome")
    for gap in (each for each in gaps if split == "record" and each.model == name):
        parts.append(
            f"this says nothing of new people, for whom it scores {figure(gap.apart.value)}"
        )
    return "; ".join(parts) + "."


def _standing(study: Study, results: Mapping[str, ModelResult], name: str, split: str) -> str:
    model, title = results[name], study.outcome.title
    if study.outcome.is_class:
        if model.scores["auc"].value is None:
            accuracy = figure(model.scores["accuracy"].value)
            return (
                f"{name} cannot be set against the baseline {_WHOM[split]}, which has one class "
                f"only: its accuracy there is {accuracy}."
            )
        auc = interval(model.scores["auc"], "95% CI ")
        evidence = f"its AUC for {title} is {auc}, where chance is 0.50"
    else:
        own, plain = (figure(results[each].scores["mae"].value) for each in (name, BASELINE))
        evidence = (
            f"its mean error in {title} is {own}, against {plain} for always guessing the mean"
        )
        if model.gain:
            gain = interval(model.gain, "95% CI ")
            evidence += f"; its gain over the better of the mean and the median is {gain}"
    if name == BASELINE:
        metric = primary_metric(study)
        return (
            f"Only the baseline was validated: its {primary_title(study)} for {title} is "
            f"{figure(model.scores[metric].value)}."
        )
    claim = "beats" if model.beats_baseline else "does not beat"
    return f"{name} {claim} the baseline {_WHOM[split]}: {evidence}{_qualification(study, model)}."


def _qualification(study: Study, model: ModelResult) -> str:
    if model.beats_baseline:
        if model.name == DEMOGRAPHICS or model.adds_to_demographics is None:
            return ""
        if model.adds_to_demographics:
            return f", and the measures add to {study.demographic_words}"
        return f", but with no significant improvement over {study.demographic_words}"
    if model.gain is None or (model.gain.value or 0) <= 0:
        return ""
    if not can_be_judged(study):
        return ", and there are too few people to trust the difference"
    return ", a difference that could be chance"
