"""Models beside the baselines: their scores, and whether they truly do better."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field

import numpy as np
from sklearn.base import BaseEstimator

from phonara.validate import baselines
from phonara.validate.baselines import BASELINE, CURVED_AGE, DEMOGRAPHICS, MEDIAN
from phonara.validate.conformal import Coverage
from phonara.validate.crossval import Candidate, HeldOut
from phonara.validate.intervals import TAIL
from phonara.validate.scoring import FLAT, Draws, Estimate, Scorer, has_enough_people
from phonara.validate.study import Study

Key = tuple[str, str]
"""A model's name, and the part it plays."""
OWN, WITH_DEMOGRAPHICS, REFERENCE = "own", "with demographics", "reference"


@dataclass(frozen=True, eq=False)
class ModelResult:
    name: str
    scores: Mapping[str, Estimate]
    person_scores: Mapping[str, Estimate]
    gain: Estimate | None
    """The AUC over 0.5, or the MAE under that of the better constant: the mean or the median."""
    beats_baseline: bool
    added_gain: Estimate | None
    """How much better the measures with age and sex are than the best model without them."""
    adds_to_demographics: bool | None
    """None where the table has neither age nor sex."""
    held_out: HeldOut = field(repr=False)
    intervals: Coverage | None = None


def build_candidates(study: Study, estimators: Mapping[str, BaseEstimator]) -> dict[Key, Candidate]:
    """Everything that must be fitted to judge these estimators."""
    task = study.outcome.task
    nothing = np.zeros((len(study.y), 1))
    candidates = {(BASELINE, OWN): Candidate(BASELINE, baselines.baseline(task), nothing)}
    if not study.outcome.is_class:
        candidates[MEDIAN, REFERENCE] = Candidate(MEDIAN, baselines.median_baseline(), nothing)
    if study.demographics:
        model = baselines.plain_regression(task)
        candidates[DEMOGRAPHICS, OWN] = Candidate(DEMOGRAPHICS, model, study.age_and_sex)
    if study.demographic("age") is not None:
        # Else a flexible model would credit the measures with a bend that lies in age alone.
        model = baselines.plain_regression(task, degree=2)
        candidates[CURVED_AGE, REFERENCE] = Candidate(CURVED_AGE, model, study.age_and_sex)
    absent = [each not in study.inputs for each in study.demographics]
    both = np.hstack([study.X, study.age_and_sex[:, absent]]) if any(absent) else None
    for name, estimator in estimators.items():
        candidates[name, OWN] = Candidate(name, estimator, study.X)
        if both is not None:
            candidates[name, WITH_DEMOGRAPHICS] = Candidate(name, estimator, both)
    return candidates


def can_be_judged(study: Study) -> bool:
    return has_enough_people(study) and np.ptp(study.y) > 0


def compare(
    scorer: Scorer, held: Mapping[Key, HeldOut], by_record: bool = False
) -> dict[str, ModelResult]:
    """Score what `build_candidates` listed. The baselines come first.

    A verdict is read off the interval that is shown. With several models all their intervals are
    widened, to hold at once.
    """
    study = scorer.study
    names = [name for name, part in held if part == OWN]
    models = [name for name in names if name not in (BASELINE, DEMOGRAPHICS)]
    sizes = dict.fromkeys(models, len(study.inputs))
    sizes |= {BASELINE: 0, DEMOGRAPHICS: len(study.demographics)}
    draws = {key: scorer.draws(each, sizes.get(key[0], 0)) for key, each in held.items()}
    baseline = draws[BASELINE, OWN]
    constants = [draws[key] for key in ((BASELINE, OWN), (MEDIAN, REFERENCE)) if key in held]
    tails = dict.fromkeys(models, scorer.tail([draws[name, OWN] for name in models], baseline))

    added = {}
    if study.demographics:
        part = WITH_DEMOGRAPHICS if any(part == WITH_DEMOGRAPHICS for _, part in held) else OWN
        keys = ((DEMOGRAPHICS, OWN), (CURVED_AGE, REFERENCE))
        rivals = [draws[key] for key in keys if key in held] + constants
        tail = scorer.tail([draws[name, part] for name in models], rivals[0])
        added = {
            name: least_gain(scorer, draws[name, part], rivals, sizes[name], tail)
            for name in models
        }

    def by_person(name: str) -> Draws:
        own = held[name, OWN]
        # A person's rows span folds when recordings are split at random.
        own = pool_folds(own, held[BASELINE, OWN], study) if by_record else own
        return scorer.person_draws(own, sizes[name])

    people, results = {name: by_person(name) for name in names}, {}
    for name in names:
        own, tail = draws[name, OWN], tails.get(name, TAIL)
        overlap = scorer.overlap(own, baseline, sizes[name], tail)
        gain = None if name == BASELINE else least_gain(scorer, own, constants, sizes[name], tail)
        does_add = name in added and added[name].is_above_zero
        is_classifier = study.outcome.is_class and name != BASELINE
        may_be_flat = is_classifier and _is_often_flat(held[name, OWN], held[BASELINE, OWN])
        results[name] = ModelResult(
            name,
            scorer.estimates(own, baseline, overlap, tail, may_be_flat),
            scorer.estimates(people[name], people[BASELINE], overlap, tail, may_be_flat),
            gain,
            gain is not None and gain.is_above_zero,
            added.get(name),
            does_add if study.demographics else None,
            held[name, OWN],
        )
    return results


def _is_often_flat(held: HeldOut, baseline: HeldOut) -> bool:
    """Whether its probabilities are all but the baseline's in a tenth of the folds."""
    folds = held.folds + (held.folds.max() + 1) * np.arange(len(held.folds))[:, None]
    index = np.unique(folds, return_inverse=True)[1].ravel()
    squares = ((held.predicted - baseline.predicted) ** 2).ravel()
    gaps = np.sqrt(np.bincount(index, squares) / np.bincount(index))
    return len(gaps) > 1 and bool(np.mean(gaps < FLAT) >= 0.1)


def least_gain(
    scorer: Scorer,
    draws: Draws,
    rivals: Sequence[Draws],
    inputs: int,
    tail: float = TAIL,
    metric: str | None = None,
) -> Estimate:
    """The gain over the best of the rivals. Its interval is above zero only if each one's is."""
    gains = [astuple(scorer.gain(draws, rival, inputs, tail, metric)) for rival in rivals]
    return Estimate.of(*np.array(gains, dtype=float).min(axis=0))


def pool_folds(held: HeldOut, baseline: HeldOut, study: Study) -> HeldOut:
    """Probabilities that can be ranked across folds.

    A fold with many positives leaves few to train on, and gets lower probabilities. That is taken
    out, as far as the model follows its training people's prevalence.
    """
    if not study.outcome.is_class:
        return held
    within = baseline.predicted.copy()
    for label in np.unique(study.y):
        within[:, study.y == label] -= within[:, study.y == label].mean()
    spread = (within**2).sum()
    slope = np.clip((within * held.predicted).sum() / spread, 0, 1) if spread > 1e-12 else 0
    shift = baseline.predicted - baseline.predicted.mean()
    return HeldOut(held.predicted - slope * shift, np.zeros_like(held.folds))


def best_model(results: Mapping[str, ModelResult]) -> str:
    """The model with the greatest gain, preferring one that beats the baseline."""
    models = [name for name in results if name not in (BASELINE, DEMOGRAPHICS)] or list(results)

    def standing(name: str) -> tuple[bool, float]:
        gain = results[name].gain
        return results[name].beats_baseline, (gain.value or 0.0) if gain else -np.inf

    return max(models, key=standing)
