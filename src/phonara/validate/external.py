"""Training on one cohort and scoring on another."""

from dataclasses import replace
from functools import partial

import numpy as np

from phonara.core.workers import Workers
from phonara.validate.comparison import build_candidates, compare
from phonara.validate.conformal import coverage, half_width
from phonara.validate.crossval import Candidate, HeldOut
from phonara.validate.evaluation import Evaluation, conclude
from phonara.validate.scoring import Scorer
from phonara.validate.study import Study


def evaluate_externally(development: Evaluation, second: Study, workers: Workers) -> Evaluation:
    """The best model and the intervals' width are settled on the first cohort alone."""
    first, resampling, estimators = (
        development.study,
        development.resampling,
        development.estimators,
    )
    candidates = build_candidates(first, estimators)
    unseen = build_candidates(second, estimators)
    tasks = [
        partial(_predict, each, first.y, first.groups, unseen[key].X)
        for key, each in candidates.items()
    ]
    one_fold = np.zeros((1, len(second.y)), dtype=int)
    outputs = workers.run("Testing on the second cohort", tasks)
    held = {
        key: HeldOut(output[None], one_fold)
        for key, output in zip(candidates, outputs, strict=True)
    }

    scorer = Scorer(second, resampling.seed, cross_validated=False)
    results = compare(scorer, held)
    for name, result in results.items() if not first.outcome.is_class else ():
        reach = half_width(development.models[name].held_out.predicted - first.y, first.groups)
        intervals = coverage(second, result.held_out.predicted - second.y, reach)
        results[name] = replace(result, intervals=intervals)
    findings = [
        replace(finding, message=f"In the first cohort: {finding.message}")
        for finding in development.findings
        if finding.level == "warning"
    ]
    evaluation = conclude(
        scorer, results, development.best, "external", resampling, estimators, findings
    )
    return replace(evaluation, development=development, importance=development.importance)


def _predict(candidate: Candidate, y: np.ndarray, groups: np.ndarray, X: np.ndarray) -> np.ndarray:
    return candidate.predict(candidate.fit(y, groups, slice(None)), X)
