"""Cross-validating many estimators under both splits, in a way that survives an interruption."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from phonara.core.workers import Workers
from phonara.validate.crossval import Candidate, HeldOut, Resampling, Split, predict_fold
from phonara.validate.study import Study


@dataclass(frozen=True, eq=False)
class Trial:
    study: Study
    candidate: Candidate
    resampling: Resampling

    @property
    def key(self) -> str:
        """The same for trials that must give the same predictions."""
        study, candidate = self.study, self.candidate
        ingredients = (
            candidate.estimator,
            candidate.X,
            study.y,
            study.groups,
            repr(self.resampling),
        )
        return str(joblib.hash((version("phonara"), version("scikit-learn"), *ingredients)))


@dataclass(frozen=True, eq=False)
class Run:
    held_out: HeldOut
    seconds: list[float] = field(default_factory=list)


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
    runs: dict[tuple[str, Split], Run] = {}
    steps: list[tuple[str, Split, int, int]] = []
    tasks: list[Callable[[], Any]] = []
    for key, trial in dict(zip(keys, trials, strict=True)).items():
        for split in splits:
            resampling = replace(trial.resampling, split=split)
            folds, groups = resampling.assign(trial.study), resampling.groups(trial.study)
            runs[key, split] = Run(HeldOut(np.empty(folds.shape), folds))
            for repeat, fold in np.ndindex(len(folds), folds.max() + 1):
                steps.append((key, split, repeat, fold))
                tasks.append(
                    partial(_fold, trial.candidate, trial.study.y, groups, folds[repeat], fold)
                )

    names = [" ".join(map(str, step)) for step in steps]
    done = dict(workers.resume(stage, names, tasks.__getitem__, journal))
    for index, (key, split, repeat, fold) in enumerate(steps):
        predicted, kept, seconds = done[index]
        runs[key, split].held_out.add(repeat, fold, predicted, kept)
        runs[key, split].seconds.append(seconds)
    return [{split: runs[key, split] for split in splits} for key in keys]


def _fold(*which: Any) -> tuple[list[float], list[bool] | None, float]:
    start = time.perf_counter()
    predicted, kept = predict_fold(*which)
    return predicted.tolist(), kept, time.perf_counter() - start
