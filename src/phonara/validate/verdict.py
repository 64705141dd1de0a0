"""A model's result in one sentence."""

from collections.abc import Mapping, Sequence

from phonara.core.prose import figure, in_sentence, interval, listing
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS
from phonara.validate.comparison import ModelResult
from phonara.validate.sites import people_compared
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
    confounders: Sequence[str],
    gaps: Sequence[SplitGap],
) -> str:
    whom = _WHOM.get(split, f"on new people, with each {split} left out in turn")
    parts = [_claim(study, results, name, whom)]
    if confounders and results[name].beats_baseline and name != DEMOGRAPHICS:
        parts.append(f"however, the outcome is also predicted by {listing(confounders)}")
    # The primary metric is blind to a shift that moves everyone at a site across the threshold.
    if study.site and (metric := study.outcome.secondary):
        own, plain = (figure(results[each].scores[metric].value) for each in (name, BASELINE))
        title = in_sentence(study.outcome.metrics[metric].title)
        parts.append(f"pooled, its {title} is {own}, against {plain} for the baseline")
    if 0 < (compared := people_compared(study)) < study.people:
        parts.append(
            f"that rests on {compared:,} of the {study.people:,} people, "
            f"as the others' {split} has one class"
        )
    for gap in (each for each in gaps if split == "record" and each.model == name):
        parts.append(
            f"this says nothing of new people, for whom it scores {figure(gap.apart.value)}"
        )
    return "; ".join(parts) + "."


def _claim(study: Study, results: Mapping[str, ModelResult], name: str, whom: str) -> str:
    model, outcome = results[name], study.outcome
    own, plain = (results[each].scores[outcome.primary] for each in (name, BASELINE))
    subject = f"its {outcome.primary_title} for {outcome.title} is"
    if own.value is None:
        return (
            f"{name} cannot be compared with the baseline {whom}, since no test set has two "
            f"classes: its accuracy is {figure(model.scores['accuracy'].value)}"
        )
    if model.gain is None:
        return f"Only the baseline was validated: {subject} {figure(own.value)}"
    if outcome.chance is None:
        rivals = "the better of the mean and the median"
        rivals += f", overall or within each {study.site}," if study.site else ""
        evidence = (
            f"{figure(own.value)}, against {figure(plain.value)} for predicting the mean; its gain "
            f"over {rivals} is {interval(model.gain, '95% CI ')}"
        )
    else:
        evidence = f"{interval(own, '95% CI ')}, where chance is {figure(outcome.chance)}"
    claim = "beats" if model.beats_baseline else "does not beat"
    return f"{name} {claim} the baseline {whom}: {subject} {evidence}{_qualification(study, model)}"


def _qualification(study: Study, model: ModelResult) -> str:
    if model.beats_baseline:
        if model.name == DEMOGRAPHICS or model.adds_to_demographics is None:
            return ""
        if model.adds_to_demographics:
            return f", and the measures add to {study.demographic_words}"
        return f", but with no significant improvement over {study.demographic_words}"
    if model.gain is None or (model.gain.value or 0) <= 0:
        return ""
    if not study.can_be_judged:
        return ", and there are too few people to trust the difference"
    return ", a difference that is not statistically significant"
