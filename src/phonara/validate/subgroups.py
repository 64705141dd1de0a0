"""Results by sex and by age band."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phonara.validate.comparison import pool_folds
from phonara.validate.crossval import HeldOut
from phonara.validate.scoring import Estimate, Scorer, has_enough_people
from phonara.validate.study import Study


@dataclass(frozen=True)
class Subgroup:
    """The primary metric among some of the people; empty if they are too few."""

    by: str
    name: str
    people: int
    score: Estimate
    baseline: Estimate


def subgroup_results(scorer: Scorer, model: HeldOut, baseline: HeldOut) -> tuple[Subgroup, ...]:
    """Folds are pooled, since few of them hold both classes of a subgroup."""
    study, results = scorer.study, []
    if not study.demographics:
        return ()
    overlap = scorer.overlap(scorer.draws(model), scorer.draws(baseline), len(study.inputs))
    pooled = [pool_folds(each, baseline, study) for each in (model, baseline)]
    for by, name, rows in _subgroups(study):
        people, scores = len(np.unique(study.person[rows])), [Estimate(None, None, None)] * 2
        if has_enough_people(study, rows):
            among = Scorer(study, scorer.seed, rows=rows)
            own, plain = (among.draws(each) for each in pooled)
            # Only the subgroup's own people are both trained on and scored.
            share = overlap * people / study.people
            scores = [among.estimates(each, plain, share)[among.primary] for each in (own, plain)]
        if people:
            results.append(Subgroup(by, name, people, *scores))
    return tuple(results)


def sex_name(level: str) -> str:
    return level if level in ("female", "male") else f"sex {level}"


def person_means(study: Study, values: np.ndarray) -> np.ndarray:
    """Each person's mean of the values that they have; NaN if they have none."""
    known = ~np.isnan(values)
    counts = np.bincount(study.person[known], minlength=study.people)
    sums = np.bincount(study.person[known], values[known], minlength=study.people)
    return sums / np.where(counts, counts, np.nan)


def _subgroups(study: Study) -> Iterator[tuple[str, str, np.ndarray]]:
    for about, values in zip(study.demographics, study.age_and_sex.T, strict=True):
        if about.kind == "sex":
            for code, level in enumerate(about.levels):
                yield "sex", sex_name(level), values == code
            continue
        ages = person_means(study, values)
        young, old = np.ceil(np.nanquantile(ages, [1 / 3, 2 / 3]))
        ages = ages[study.person]
        yield "age", f"under {young:g}", ages < young
        yield "age", f"{young:g} to {old - 1:g}", (young <= ages) & (ages < old)
        yield "age", f"{old:g} and over", ages >= old
