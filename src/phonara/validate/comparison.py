"""Models beside the baselines: their scores, and whether they truly do better."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import BaseEstimator

from phonara.validate import baselines
from phonara.validate.baselines import BASELINE, CURVED_AGE, DEMOGRAPHICS, MEDIAN
from phonara.validate.conformal import Coverage
from phonara.validate.crossval import Entrant, HeldOut
from phonara.validate.scoring import Estimate, Scorer, estimates
from phonara.validate.study import Study

PEOPLE_FOR_A_VERDICT = 10
CLASS_FOR_A_VERDICT = 5

Key = tuple[str, str]
"""A model's name, and the part it plays."""
OWN, WITH_DEMOGRAPHICS, REFERENCE = "own", "with demographics", "reference"


@dataclass(frozen=True, eq=False)
class ModelResult:
    name: str
    scores: Mapping[str, Estimate]
    person_scores: Mapping[str, Estimate]
    gain: Estimate | None
    """How much better than the baseline on the primary metric: MAE, or AUC."""
    beats_baseline: bool
    added_gain: Estimate | None
    """How much better the measures with age and sex are than age and sex alone."""
    adds_to_demographics: bool | None
    """None where the table has neither age nor sex."""
    held_out: HeldOut = field(repr=False)
    intervals: Coverage | None = None


def line_up(study: Study, estimators: Mapping[str, BaseEstimator]) -> dict[Key, Entrant]:
    """Everything that must be fitted to judge these estimators."""
    task = study.outcome.task
    nothing = np.zeros((len(study.y), 1))
    entrants = {(BASELINE, OWN): Entrant(BASELINE, baselines.baseline(task), nothing)}
    if not study.outcome.is_class:
        entrants[MEDIAN, REFERENCE] = Entrant(MEDIAN, baselines.median_baseline(), nothing)
    if study.demographics:
        model = baselines.plain_regression(task)
        entrants[DEMOGRAPHICS, OWN] = Entrant(DEMOGRAPHICS, model, study.age_and_sex)
    if study.demographic("age") is not None:
        # Else a flexible model would credit the measures with a bend that lies in age alone.
        model = baselines.plain_regression(task, degree=2)
        entrants[CURVED_AGE, REFERENCE] = Entrant(CURVED_AGE, model, study.age_and_sex)
    absent = [each not in study.inputs for each in study.demographics]
    both = np.hstack([study.X, study.age_and_sex[:, absent]]) if any(absent) else None
    for name, estimator in estimators.items():
        entrants[name, OWN] = Entrant(name, estimator, study.X)
        if both is not None:
            entrants[name, WITH_DEMOGRAPHICS] = Entrant(name, estimator, both)
    return entrants


def can_be_judged(study: Study) -> bool:
    """Resampling a handful of people understates chance, so they earn no positive verdict."""
    classes = (study.people_in(0), study.people_in(1)) if study.outcome.is_class else ()
    return study.people >= PEOPLE_FOR_A_VERDICT and all(n >= CLASS_FOR_A_VERDICT for n in classes)


def compare(
    scorer: Scorer, held: Mapping[Key, HeldOut], by_record: bool = False
) -> dict[str, ModelResult]:
    """Score what `line_up` listed. The baselines come first."""
    study = scorer.study
    names = [name for name, part in held if part == OWN]
    models = [name for name in names if name not in (BASELINE, DEMOGRAPHICS)]
    sizes = dict.fromkeys(models, len(study.inputs)) | {DEMOGRAPHICS: len(study.demographics)}
    draws = {key: scorer.draws(each, sizes.get(key[0], 0)) for key, each in held.items()}
    merit = {key: scorer.merit(each) for key, each in draws.items()}
    constants = [key for key in ((BASELINE, OWN), (MEDIAN, REFERENCE)) if key in held]

    def judge(keys: list[Key], rivals: list[Key]) -> dict[str, tuple[Estimate, bool]]:
        """Each one's gain over the first rival, and whether it surely beats them all."""
        if not keys:
            return {}
        gains = [scorer.gains([merit[key] - merit[rival] for key in keys]) for rival in rivals]
        return {
            key[0]: (its[0], can_be_judged(study) and all(gain.is_above_zero for gain in its))
            for key, its in zip(keys, zip(*gains, strict=True), strict=True)
        }

    beats = judge([(name, OWN) for name in models], constants)
    adds = {}
    if study.demographics:
        beats |= judge([(DEMOGRAPHICS, OWN)], constants)
        part = WITH_DEMOGRAPHICS if any(part == WITH_DEMOGRAPHICS for _, part in held) else OWN
        rivals = [key for key in ((DEMOGRAPHICS, OWN), (CURVED_AGE, REFERENCE)) if key in held]
        adds = judge([(name, part) for name in models], rivals + constants)

    results = {}
    for name in names:
        own = held[name, OWN]
        averaged = _as_one_fold(own, held[BASELINE, OWN], study) if by_record else own
        gain, does_beat = beats.get(name, (None, False))
        added, does_add = adds.get(name, (None, False if study.demographics else None))
        person_scores = estimates(scorer.person_draws(averaged, sizes.get(name, 0)))
        scores = estimates(draws[name, OWN])
        results[name] = ModelResult(
            name, scores, person_scores, gain, does_beat, added, does_add, own
        )
    return results


def _as_one_fold(held: HeldOut, baseline: HeldOut, study: Study) -> HeldOut:
    """When a person's rows span folds, take out each fold's prevalence, and pool them."""
    if not study.outcome.is_class:
        return held
    level = held.predicted - baseline.predicted + study.y.mean()
    return HeldOut(level, np.zeros_like(held.folds))


def best_model(results: Mapping[str, ModelResult]) -> str:
    """The model with the greatest gain, preferring one that beats the baseline."""
    models = [name for name in results if name not in (BASELINE, DEMOGRAPHICS)] or list(results)

    def standing(name: str) -> tuple[bool, float]:
        gain = results[name].gain
        return results[name].beats_baseline, (gain.value or 0.0) if gain else -np.inf

    return max(models, key=standing)
