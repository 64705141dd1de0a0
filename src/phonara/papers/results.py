"""A paper's methods and variants, run beside the baselines and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from phonara.models.setting import Setting
from phonara.papers.paper import Paper, Problem, Variant
from phonara.papers.scores import JUDGED, run_draws
from phonara.papers.trials import Run, Trial
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS, MEDIAN
from phonara.validate.comparison import OWN, build_candidates, least_gain
from phonara.validate.crossval import Candidate, Resampling, Split
from phonara.validate.intervals import TAIL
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


def plan_entries(
    paper: Paper,
    methods: Sequence[str],
    problem: Problem,
    study: Study,
    setting: Setting,
    resampling: Resampling,
) -> list[Entry]:
    """What is to be run for one problem."""

    def entry(kind: Kind, candidate: Candidate, variant: Variant | None = None) -> Entry:
        return Entry(problem, candidate.name, kind, Trial(study, candidate, resampling), variant)

    entries = [
        entry("baseline" if part == OWN else "reference", candidate)
        for (name, part), candidate in build_candidates(study, {}).items()
        if name in (BASELINE, MEDIAN, DEMOGRAPHICS)
    ]
    claimed = {claim.method for claim in paper.claims if claim.problem == problem} & set(methods)
    for title in filter(claimed.__contains__, methods):
        entries.append(
            entry("method", Candidate(title, paper.methods[title].build(setting), study.X))
        )
    for variant in (each for each in paper.variants if each.method in claimed):
        estimator = (variant.build or paper.methods[variant.method].build)(setting)
        X = variant.inputs(study, setting) if variant.inputs else study.X
        entries.append(entry("variant", Candidate(variant.title, estimator, X), variant))
    return entries


def score_entries(entries: Sequence[Entry], runs: Sequence[Mapping[Split, Run]]) -> list[Result]:
    """The results for one problem. The intervals of its methods and variants hold all at once."""
    scorer = Scorer(entries[0].trial.study, entries[0].trial.resampling.seed)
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
    sizes = {each: each.trial.candidate.X.shape[1] * (each.title != BASELINE) for each in entries}
    draws = {
        entry: run_draws(scorer, run, sizes[entry])
        for entry, run in zip(entries, runs, strict=True)
    }
    constants = [draws[each] for each in entries if each.title in (BASELINE, MEDIAN)]
    baseline = constants[0]
    fair = [each for each in entries if not (each.variant and each.variant.is_leak)]
    compared = [each for each in fair if each.kind in ("method", "variant")]
    joint = scorer.tail([draws[each] for each in compared], baseline)
    scores, gains = {}, {}
    for entry, run in zip(entries, runs, strict=True):
        own, tail = draws[entry], joint if entry in compared else TAIL
        overlap = scorer.overlap(own, baseline, sizes[entry], tail)
        scores[entry] = scorer.estimates(own, baseline, overlap, tail)
        if kept := run.held_out.kept:
            scores[entry]["n_features"] = Estimate.of(np.sum(kept, axis=1).mean(), np.nan, np.nan)
        if entry in fair and entry.title not in (BASELINE, MEDIAN):
            gains[entry] = {
                metric: least_gain(scorer, own, constants, sizes[entry], tail, metric)
                for metric in JUDGED
                if metric in own
            }
    return scores, gains
