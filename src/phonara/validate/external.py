"""Training on one cohort and scoring on another."""

from dataclasses import replace
from functools import partial

import numpy as np

from phonara.core.workers import Workers
from phonara.validate.comparison import build_candidates, compare
from phonara.validate.coverage import calibrate, coverage
from phonara.validate.crossval import Candidate, HeldOut
from phonara.validate.evaluation import Evaluation, conclude
from phonara.validate.outcomes.outcome import Outcome
from phonara.validate.scoring import Scorer
from phonara.validate.study import Study


def evaluate_externally(development: Evaluation, second: Study, workers: Workers) -> Evaluation:
    """The best model and the intervals' width are settled on the first cohort alone."""
    first, resampling = development.study, development.resampling
    candidates, unseen = (
        build_candidates(each, development.estimators) for each in (first, second)
    )
    calls = [
        partial(_predict, each, first.outcome, first.y, first.groups, unseen[key].X)
        for key, each in candidates.items()
    ]
    outputs = zip(candidates, workers.run("Testing on the second cohort", calls), strict=True)
    one_fold = np.zeros((1, len(second.y)), dtype=int)
    scorer = Scorer(second, resampling.seed, cross_validated=False)
    results = compare(scorer, {key: HeldOut(output[None], one_fold) for key, output in outputs})
    for name, result in results.items():
        uncertainty = calibrate(first, development.models[name].held_out)
        results[name] = replace(result, intervals=coverage(second, result.held_out, uncertainty))
    findings = [
        replace(finding, message=f"In the first cohort: {finding.message}")
        for finding in development.findings
        if finding.level == "warning"
    ]
    evaluation = conclude(
        scorer,
        results,
        development.best,
        "external",
        resampling,
        development.estimators,
        findings,
        development.confounders,
    )
    return replace(evaluation, development=development, importance=development.importance)


def _predict(
    candidate: Candidate, outcome: Outcome, y: np.ndarray, groups: np.ndarray, X: np.ndarray
) -> np.ndarray:
    return candidate.predict(candidate.fit(y, groups, slice(None)), X, outcome)
