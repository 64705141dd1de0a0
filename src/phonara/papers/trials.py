"""Cross-validating many estimators under both splits, resumably."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from phonara.core.workers import Workers
from phonara.validate.crossval import Candidate, HeldOut, Resampling, Split, each_fold, predict_fold
from phonara.validate.study import Study


@dataclass(frozen=True, eq=False)
class Trial:
    study: Study
    candidate: Candidate
    resampling: Resampling

    @property
    def key(self) -> str:
        """The same for trials that must give the same predictions."""
        model = self.candidate.estimator, self.candidate.X
        design = self.study.y, self.study.groups, repr(self.resampling)
        return str(joblib.hash((version("phonara"), version("scikit-learn"), *model, *design)))


@dataclass(frozen=True, eq=False)
class Run:
    held_out: HeldOut
    seconds: list[float]


def journal_name(trials: Sequence[Trial]) -> str:
    return f"{joblib.hash(sorted(trial.key for trial in trials))}.resume"


def run_trials(
    trials: Sequence[Trial],
    workers: Workers,
    stage: str,
    journal: Path | None,
    splits: Sequence[Split] = ("record", "person"),
) -> list[Mapping[Split, Run]]:
    """Each trial under each split. Equal trials are run once."""
    keys = [trial.key for trial in trials]
    plans: dict[tuple[str, Split], np.ndarray] = {}
    calls: dict[str, Callable[[], Any]] = {}
    for key, trial in dict(zip(keys, trials, strict=True)).items():
        for split in splits:
            study, resampling = trial.study, replace(trial.resampling, split=split)
            plans[key, split] = folds = resampling.assign(study)
            fit = partial(_fold, trial.candidate, study.outcome, study.y, resampling.groups(study))
            for repeat, fold in each_fold(folds):
                calls[f"{key} {split} {repeat} {fold}"] = partial(fit, folds[repeat] == fold)

    done = dict(workers.resume(stage, list(calls), list(calls.values()).__getitem__, journal))
    in_order, runs = (done[index] for index in range(len(calls))), {}
    for plan, folds in plans.items():
        own = list(islice(in_order, len(each_fold(folds))))
        runs[plan] = Run(HeldOut.of(folds, [each[:2] for each in own]), [each[2] for each in own])
    return [{split: runs[key, split] for split in splits} for key in keys]


def _fold(*arguments: Any) -> tuple[list[float], list[bool] | None, float]:
    start = time.perf_counter()
    predicted, kept = predict_fold(*arguments)
    return predicted.tolist(), kept, time.perf_counter() - start
