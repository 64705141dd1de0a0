"""The result of validating models, and the steps that make it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from phonara.core.errors import Finding
from phonara.core.prose import count_people
from phonara.core.workers import Workers
from phonara.validate import audits
from phonara.validate.associations import MeasureSummary, summarise_measures
from phonara.validate.baselines import BASELINE
from phonara.validate.comparison import ModelResult, best_model, build_candidates, compare
from phonara.validate.conditions import mixed_conditions
from phonara.validate.confounds import recording_confound
from phonara.validate.coverage import coverage
from phonara.validate.crossval import Candidate, Resampling, cross_validate
from phonara.validate.importance import Importance, permutation_importance
from phonara.validate.scoring import Scorer
from phonara.validate.selection import Selection, summarise_selection
from phonara.validate.split_gap import SplitGap, identity_leak, measure_split_gaps
from phonara.validate.study import Study
from phonara.validate.subgroups import Subgroup, subgroup_results
from phonara.validate.verdict import verdict


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Everything that validation found. The terminal, JSON and HTML are views of this."""

    verdict: str
    best: str
    split: str
    """'person', 'record', or 'external' for a second cohort."""
    models: Mapping[str, ModelResult] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    study: Study = field(repr=False)
    """The cohort that the scores are from."""
    resampling: Resampling = field(repr=False)
    estimators: Mapping[str, BaseEstimator] = field(repr=False)
    subgroups: tuple[Subgroup, ...] = field(repr=False)
    measures: MeasureSummary = field(repr=False)
    split_gaps: tuple[SplitGap, ...] = field(default=(), repr=False)
    importance: tuple[Importance, ...] = field(default=(), repr=False)
    development: "Evaluation | None" = field(default=None, repr=False)
    """For a second cohort, the cross-validation on the first."""

    @property
    def metric(self) -> str:
        return self.study.outcome.primary

    @property
    def confusion(self) -> pd.DataFrame:
        """The best model's recordings by observed and predicted label, over the repeats."""
        outcome, held = self.study.outcome, self.models[self.best].held_out
        each = map(partial(outcome.confusion, self.study.y), held.predicted, held.folds)
        table = pd.DataFrame(np.mean(list(each), axis=0), outcome.labels, outcome.labels)
        return table.rename_axis(index="observed", columns="predicted")

    @cached_property
    def selections(self) -> dict[str, Selection]:
        """For each model that chooses among its inputs, what the folds chose."""
        first = self.development or self
        found = {
            name: summarise_selection(first.study, each.held_out)
            for name, each in first.models.items()
        }
        return {name: each for name, each in found.items() if each}

    @property
    def repeats_and_folds(self) -> tuple[int, int]:
        folds = self.models[BASELINE].held_out.folds
        return len(folds), int(folds.max()) + 1

    @property
    def design(self) -> str:
        if self.development:
            return f"models trained on {count_people(self.development.study.people)} elsewhere"
        repeats, folds = self.repeats_and_folds
        how = "people kept apart" if self.split == "person" else "recordings split at random"
        return f"{repeats} × {folds}-fold cross-validation with {how}"

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        study, (repeats, folds) = self.study, self.repeats_and_folds
        return {
            "task": study.outcome.task,
            "target": study.outcome.column,
            "above": study.outcome.above,
            "positive": study.outcome.positive,
            "rows": len(study.y),
            "people": study.people,
            "excluded": dict(study.exclusions),
            "simulated": study.cohort.is_simulated,
            "sha256": study.cohort.origin.sha256,
            "split": self.split,
            "folds": folds,
            "repeats": repeats,
            "seed": self.resampling.seed,
            "inputs": [each.name for each in study.inputs],
            "metric": self.metric,
            "best": self.best,
            "verdict": self.verdict,
            "models": {name: self._model_dict(result) for name, result in self.models.items()},
            "findings": [asdict(finding) for finding in self.findings],
            "subgroups": [asdict(subgroup) for subgroup in self.subgroups],
            "split_gaps": [asdict(gap) for gap in self.split_gaps],
            "importance": [asdict(each) for each in self.importance],
            "associations": [asdict(each) for each in self.measures.associations],
            "development": self.development.as_dict() if self.development else None,
        }

    def _model_dict(self, result: ModelResult) -> dict[str, Any]:
        return {
            "scores": {name: asdict(score) for name, score in result.scores.items()},
            "person_scores": {name: asdict(score) for name, score in result.person_scores.items()},
            "gain": asdict(result.gain) if result.gain else None,
            "beats_baseline": result.beats_baseline,
            "added_gain": asdict(result.added_gain) if result.added_gain else None,
            "adds_to_demographics": result.adds_to_demographics,
            "verdict": verdict(
                self.study, self.models, result.name, self.split, self.findings, self.split_gaps
            ),
            "intervals": result.intervals.as_dict() if result.intervals else None,
            "selection": asdict(chosen) if (chosen := self.selections.get(result.name)) else None,
        }


def evaluate_study(
    study: Study, estimators: Mapping[str, BaseEstimator], resampling: Resampling, workers: Workers
) -> Evaluation:
    """Cross-validate the estimators beside the baselines, and audit the result."""
    candidates = build_candidates(study, estimators)
    held = cross_validate(candidates, study, resampling, workers, "Cross-validating")
    scorer, by_record = Scorer(study, resampling.seed), resampling.split == "record"
    results = compare(scorer, held, by_record)
    best = best_model(results)
    if not by_record:
        results = {
            name: replace(result, intervals=coverage(study, result.held_out))
            for name, result in results.items()
        }

    gaps = measure_split_gaps(scorer, candidates, held, resampling, workers)
    importance: tuple[Importance, ...] = ()
    if best in estimators:
        candidate = Candidate(best, estimators[best], study.X)
        importance = permutation_importance(candidate, study, resampling, workers)
    findings = [
        *recording_confound(scorer, results[best], resampling),
        *identity_leak(study, gaps),
        *audits.best_of_several(results),
        *mixed_conditions(study),
    ]
    evaluation = conclude(
        scorer, results, best, resampling.split, resampling, estimators, findings, gaps
    )
    return replace(evaluation, importance=importance)


def conclude(
    scorer: Scorer,
    results: Mapping[str, ModelResult],
    best: str,
    split: str,
    resampling: Resampling,
    estimators: Mapping[str, BaseEstimator],
    findings: list[Finding],
    gaps: tuple[SplitGap, ...] = (),
) -> Evaluation:
    """Add the verdict and the audits that need no further fitting."""
    study = scorer.study
    subgroups = subgroup_results(scorer, results[best].draws, results[BASELINE].draws)
    findings = [
        *findings,
        *audits.demographic_confound(study, results, best),
        *audits.too_few_people(study),
        *audits.positive_class(study),
        *study.findings,
        *audits.subgroup_findings(study, best, subgroups),
    ]
    return Evaluation(
        verdict=verdict(study, results, best, split, findings, gaps),
        best=best,
        split=split,
        models=results,
        findings=tuple(sorted(findings, key=lambda finding: finding.level == "note")),
        study=study,
        resampling=resampling,
        estimators=estimators,
        subgroups=subgroups,
        measures=summarise_measures(study),
        split_gaps=gaps,
    )
