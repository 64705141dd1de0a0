"""Findings about a result, in plain words."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from phonara.core.errors import Finding
from phonara.core.prose import count, count_people, figure, listing, quoted
from phonara.core.spelling import option
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS
from phonara.validate.comparison import ModelResult, without_baselines
from phonara.validate.study import Study
from phonara.validate.subgroups import Subgroup

_ENOUGH_PEOPLE = 30
_ENOUGH_IN_A_CLASS = 15
_FEW_VALUES = 8


def demographic_confound(
    study: Study, results: Mapping[str, ModelResult], best: str
) -> Iterator[Finding]:
    if DEMOGRAPHICS not in results or not results[DEMOGRAPHICS].beats_baseline:
        return
    metric, words = study.outcome.primary, study.demographic_words
    alone, plain = (figure(results[name].scores[metric].value) for name in (DEMOGRAPHICS, BASELINE))
    if any(result.adds_to_demographics for result in results.values()):
        upshot = "The measures do add to that, but part of a model's score may come from there."
    else:
        upshot = (
            f"The measures give no significant improvement, so a model may only reflect {words}."
        )
    yield Finding(
        "demographic-confound",
        f"{quoted(study.outcome.title)} can be predicted from {words} alone: "
        f"{study.outcome.primary_title} {alone}, against {plain} for the baseline and "
        f"{figure(results[best].scores[metric].value)} for {best}. {upshot}",
    )


def too_few_people(study: Study) -> Iterator[Finding]:
    outcome, shortfall = study.outcome, None
    if study.people < _ENOUGH_PEOPLE:
        shortfall = count_people(study.people)
    if small := [(n, name) for name, n in study.class_sizes.items() if n < _ENOUGH_IN_A_CLASS]:
        fewest, name = min(small)
        shortfall = f"{count_people(fewest)} whose {quoted(outcome.column)} is {name}"
    if shortfall:
        upshot = (
            "Intervals are wide, and a real effect can be missed"
            if study.can_be_judged
            else "That is too few for an interval, or for a model to be said to beat the baseline"
        )
        yield Finding(
            "too-few-people", f"Only {shortfall}. {upshot}; more recordings of them will not help."
        )


def subgroup_findings(study: Study, best: str, subgroups: Sequence[Subgroup]) -> Iterator[Finding]:
    for by in dict.fromkeys(each.by for each in subgroups):
        bands = [each for each in subgroups if each.by == by]
        figures = listing(
            f"{figure(each.score.value)} ({each.name}, {count_people(each.people)})"
            for each in bands
            if each.score.value is not None
        )
        unscored = listing(each.name for each in bands if each.score.value is None)
        lows = [each.score.low for each in bands if each.score.low is not None]
        highs = [each.score.high for each in bands if each.score.high is not None]
        message = f"By {by}, {best} has {study.outcome.primary_title} {figures}."
        if not figures:
            message = f"By {by}, every subgroup has too few people for a score."
        elif unscored:
            message += f" Too few people for a score: {unscored}."
        if lows and max(lows) > min(highs):
            yield Finding("subgroup-gap", f"{message} The intervals do not overlap.")
        else:
            yield Finding("subgroup-results", message, "note")


def best_of_several(results: Mapping[str, ModelResult]) -> Iterator[Finding]:
    if (models := len(without_baselines(results))) > 1:
        message = (
            f"{count(models, 'model')} were compared. Their intervals are simultaneous, and the "
            "verdicts follow them, but the best one's score is slightly optimistic from selection."
        )
        yield Finding("best-of-several", message, "note")


def outcome_notes(study: Study) -> Iterator[Finding]:
    """How the outcome was read, where that is not evident."""
    outcome, values = study.outcome, np.unique(study.y)
    if outcome.labels and not outcome.positive:
        sizes = (
            len(np.unique(study.person[study.y == code])) for code in range(len(outcome.labels))
        )
        parts = (
            f"{label} ({count_people(n)})" for label, n in zip(outcome.labels, sizes, strict=True)
        )
        order = "ordered stages" if outcome.is_ordered else "classes in no order"
        message = f"{quoted(outcome.column)} is read as {order}: {listing(parts, most=20)}."
        message += (
            "" if outcome.is_ordered else f" If they have one, give it with {option('order')}."
        )
        yield Finding("outcome-kind", message, "note")
    elif not outcome.labels and len(values) <= _FEW_VALUES:
        message = (
            f"{quoted(outcome.column)} has only {len(values)} values, and is read as a score. For "
            f"ordered stages give {option('kind', 'stages')}, and for codes of groups "
            f"{option('kind', 'classes')}."
        )
        yield Finding("outcome-kind", message, "note")
    elif outcome.positive:
        negatives, positives = map(count_people, study.class_sizes.values())
        message = (
            f"Positive means that {quoted(outcome.column)} is {outcome.positive} "
            f"({positives}); negative, {outcome.negative} ({negatives})."
        )
        yield Finding("positive-class", message, "note")
