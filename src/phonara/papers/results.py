"""A paper's methods and variants, run beside the baselines and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from phonara.models.setting import Setting
from phonara.papers.claims import Problem, Variant
from phonara.papers.scores import JUDGED, MORE_METRICS, run_draws
from phonara.papers.trials import Run, Trial
from phonara.validate.baselines import BASELINE, MEDIAN
from phonara.validate.crossval import Resampling, Split
from phonara.validate.scoring import Estimate, Scorer
from phonara.validate.study import Study

Kind = Literal["baseline", "reference", "method", "variant"]


@dataclass(frozen=True, eq=False)
class Entry:
    problem: Problem
    title: str
    kind: Kind
    trial: Trial
    variant: Variant | None = None


_ByEntry = dict[Entry, dict[str, Estimate]]


@dataclass(frozen=True, eq=False)
class Result:
    entry: Entry
    paper_protocol: Mapping[str, Estimate]
    new_people: Mapping[str, Estimate]
    gains: Mapping[str, Estimate]
    """Over the baseline on new people, by metric. The baseline and a leak have none."""
    runs: Mapping[Split, Run] = field(repr=False)

    def beats_baseline(self, metric: str) -> bool | None:
        return self.gains[metric].is_above_zero if metric in self.gains else None

    @property
    def title(self) -> str:
        return self.entry.title

    @property
    def seconds(self) -> float:
        """The median time of one fit with its predictions."""
        return float(np.median(self.runs["record"].seconds))


@dataclass(frozen=True, eq=False)
class Results:
    """All that was measured, by problem. A paper's exhibits are made from this."""

    quick: bool
    full_grid: bool
    resampling: Resampling
    results: Mapping[Problem, Sequence[Result]] = field(repr=False)

    def study(self, problem: Problem) -> Study:
        return self.results[problem][0].entry.trial.study

    def setting(self, problem: Problem) -> Setting:
        return Setting.of(self.study(problem), self.resampling.seed, self.quick, self.full_grid)

    def of_kind(self, problem: Problem, kind: Kind) -> list[Result]:
        return [each for each in self.results[problem] if each.entry.kind == kind]

    def result(self, problem: Problem, title: str) -> Result | None:
        return next((each for each in self.results.get(problem, ()) if each.title == title), None)

    def results_of(self, title: str) -> list[Result]:
        """A method's result for each problem that it was run on."""
        return [each for problem in self.results if (each := self.result(problem, title))]


def score_entries(entries: Sequence[Entry], runs: Sequence[Mapping[Split, Run]]) -> list[Result]:
    """The results for one problem. The intervals of its methods and variants hold all at once."""
    scorer = Scorer(
        entries[0].trial.study, entries[0].trial.resampling.seed, more_metrics=MORE_METRICS
    )
    (by_record, _), (apart, gains) = (
        _score_split(scorer, entries, [run[split] for run in runs])
        for split in ("record", "person")
    )
    return [
        Result(entry, by_record[entry], apart[entry], gains.get(entry, {}), run)
        for entry, run in zip(entries, runs, strict=True)
        if entry.kind != "reference"
    ]


def _score_split(
    scorer: Scorer, entries: Sequence[Entry], runs: Sequence[Run]
) -> tuple[_ByEntry, _ByEntry]:
    """Each entry's scores, and its gains over the constants."""
    draws = {
        entry: run_draws(scorer, run, entry.trial.candidate.X.shape[1] * (entry.title != BASELINE))
        for entry, run in zip(entries, runs, strict=True)
    }
    constants = [draws[each] for each in entries if each.title in (BASELINE, MEDIAN)]
    fair = [each for each in entries if not (each.variant and each.variant.is_leak)]
    compared = [each for each in fair if each.kind in ("method", "variant")]
    scores, gains = {}, {}
    for entry, widening in scorer.widenings(draws, constants[0], compared).items():
        own = draws[entry]
        scores[entry] = scorer.estimates(own, constants[0], widening)
        if kept := own.held_out.kept:
            scores[entry]["n_features"] = Estimate.of(np.sum(kept, axis=1).mean())
        if entry in fair and own not in constants:
            gains[entry] = {
                metric: scorer.gain(own, constants, widening.tail, metric)
                for metric in JUDGED
                if metric in own.metrics
            }
    return scores, gains
