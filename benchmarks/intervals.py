"""How often the 95% intervals hold the truth, in simulated cohorts.

    python benchmarks/intervals.py [--model NAME]... [--kind KIND]... [--cohorts N] [--uneven]

The truth is what the model, fitted to the whole cohort, scores on 6,000 new people. Age and sex
bear on nothing here, so that is each subgroup's truth too, and a second cohort's. With several
models, a cohort counts as covered only if all their intervals hold.
"""

import argparse
import pickle
from collections import defaultdict
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import sklearn

import phonara
from phonara.cohort.simulate import VOICE_MEASURES, simulate
from phonara.core.workers import Workers
from phonara.models.build import build_models
from phonara.models.setting import Setting
from phonara.validate.baselines import BASELINE
from phonara.validate.comparison import build_candidates, compare
from phonara.validate.crossval import HeldOut, Resampling, cross_validate
from phonara.validate.metrics import Sample
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.preparation import prepare_study
from phonara.validate.scoring import Scorer
from phonara.validate.subgroups import subgroup_results

NEW_PEOPLE, TOP_QUARTER = 6000, 35.5
KINDS, CUTS = (
    ("score", "binary", "classes", "stages"),
    {"classes": [26, 34], "stages": [23, 30, 37]},
)
CHIEF = ("score", "gain", "subgroups", "second cohort", "beats the baseline")


@dataclass(frozen=True)
class Cell:
    kind: str
    people: int
    effect: float
    uneven: bool
    """One recording a person, not five; and a quarter positive, or a skewed score."""

    def table(self, people, *seed):
        entropy = [
            *seed,
            KINDS.index(self.kind),
            self.people,
            round(100 * self.effect),
            self.uneven,
        ]
        table = simulate(
            people=people,
            recordings=1 if self.uneven else 5,
            effect=self.effect,
            seed=int(np.random.SeedSequence(entropy).generate_state(1)[0]),
        ).table
        score, group = table.pop("motor_UPDRS"), table.pop("group")
        if self.kind in CUTS:
            return table.assign(outcome=np.digitize(score, CUTS[self.kind]))
        if self.kind == "binary":
            return table.assign(outcome=1 * (score > TOP_QUARTER if self.uneven else group == "PD"))
        return table.assign(outcome=np.exp(score / 12) if self.uneven else score)

    def study(self, *seed):
        """Reading a table takes longer than a quick model's fits, so one study is refilled."""
        table = self.table(self.people, *seed)
        return replace(
            first_study(self),
            X=table[list(VOICE_MEASURES)].to_numpy(),
            y=table["outcome"].to_numpy(),
            age_and_sex=np.column_stack([table["age"], table["sex"] == "M"]),
        )


@cache
def first_study(cell):
    table = replace(cell, kind="score").table(cell.people, 0, 1)
    if cell.kind != "score":
        table["outcome"] = table["person"].factorize()[0] % (1 + len(CUTS.get(cell.kind, [0])))
    cohort = phonara.read(table, roles={"outcome": "outcome"})
    return prepare_study(cohort, define_outcome(cohort, "outcome", kind=cell.kind))


@cache
def new_people(cell):
    table = cell.table(NEW_PEOPLE, 0, 0)[:: 1 if cell.uneven else 5]
    return table[list(VOICE_MEASURES)].to_numpy(), table["outcome"].to_numpy()


def true_scores(cell, said, study):
    y = new_people(cell)[1]
    one = np.zeros(len(y), int)
    outcome = study.outcome
    if cell.kind in ("binary", "classes"):
        # Precision and the like hold at the cohort's share of positives, which a study chooses.
        weights = np.bincount(study.y)[None] / np.bincount(y)
        scores = outcome.score(y, said, Sample(one, y, weights))
    else:
        scores = outcome.score(y, said, Sample(one, one, np.ones((1, 1))))
        scores.pop("adjusted_r2", None)  # it depends on the number of rows, so has no truth
    return {name: values[0] for name, values in scores.items()}


def fit(study, second, cell, models):
    """For each candidate: held-out predictions, those for the second cohort, and the truth."""
    candidates = build_candidates(
        replace(study, demographics=()), build_models(models, Setting.of(study, seed=0))
    )
    held, fits = cross_validate(candidates, study, Resampling(), Workers(), ""), {}
    for key, candidate in candidates.items():
        fitted = candidate.fit(study.y, study.groups, slice(None))
        outside, said = (
            candidate.predict(fitted, X, study.outcome) for X in (second.X, new_people(cell)[0])
        )
        truth = true_scores(cell, said, study)
        fits[key] = astuple(held[key])[:2], outside[None], truth
    return fits


def trial(cell, seed, models, folder):
    """Each interval's kind, and whether it held."""
    study, second = cell.study(seed, 1), cell.study(seed, 2)
    if not study.can_be_judged or 0 in study.class_sizes.values():
        return
    path = folder and folder / f"{'-'.join(map(str, (*models, *astuple(cell), seed)))}.pickle"
    if path and path.exists():
        fits = pickle.loads(path.read_bytes())
    else:
        fits = fit(study, second, cell, models)
        if path:
            path.write_bytes(pickle.dumps(fits))
    held = {key: HeldOut(*each[0]) for key, each in fits.items()}
    outside = {
        key: HeldOut(each[1], np.zeros(each[1].shape[:2], int)) for key, each in fits.items()
    }
    results = compare(Scorer(replace(study, demographics=()), 0), held)
    tested = compare(Scorer(replace(second, demographics=()), 0, cross_validated=False), outside)
    truths = {name: each[2] for (name, _), each in fits.items()}
    metric, sign = study.outcome.primary, -1 if cell.kind == "score" else 1
    constant = max(sign * truths[name][metric] for name in truths.keys() - models)

    def holds(kind, pairs):
        if all(estimate.low is not None for estimate, _ in pairs):
            yield kind, all(estimate.low <= truth <= estimate.high for estimate, truth in pairs)

    for name in truths[BASELINE]:
        pairs = [(results[each].scores[name], truths[each][name]) for each in models]
        yield from holds("score" if name == metric else name, pairs)
    gains = [(results[each].gain, sign * truths[each][metric] - constant) for each in models]
    yield from holds("gain", gains)
    pairs = [(tested[each].scores[metric], truths[each][metric]) for each in models]
    yield from holds("second cohort", pairs)
    for each in subgroup_results(
        Scorer(study, 0), results[models[0]].draws, results[BASELINE].draws
    ):
        yield from holds("subgroups", [(each.score, truths[models[0]][metric])])
    yield "beats the baseline", any(results[each].beats_baseline for each in models)


def show(tallies):
    print(f"| outcome | people | effect | {' | '.join(CHIEF)} | other metrics |")
    for cell, tally in tallies.items():
        chief = [
            f"{np.mean(tally[kind]):.1%} of {len(tally[kind])}" if tally[kind] else "none"
            for kind in CHIEF
        ]
        others = [f"{kind} {np.mean(tally[kind]):.0%}" for kind in tally if kind not in CHIEF]
        print("", *astuple(cell)[:3], *chief, ", ".join(others), "", sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", help="linear unless given")
    parser.add_argument("--kind", action="append", choices=KINDS)
    parser.add_argument("--people", action="append", type=int)
    parser.add_argument("--cohorts", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--uneven", action="store_true", help="unbalanced or skewed, 1 recording")
    parser.add_argument("--cache", type=Path, help="keeps the fits, to try other intervals on")
    options = parser.parse_args()
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)  # only for speed
    if options.cache:
        options.cache.mkdir(exist_ok=True)
    tallies = {
        Cell(kind, people, effect, options.uneven): defaultdict(list)
        for kind in options.kind or KINDS
        for people in options.people or (20, 40, 200)
        for effect in (0.0, 0.6)
    }
    try:
        for seed in range(options.first_seed, options.first_seed + options.cohorts):
            for cell, tally in tallies.items():
                for kind, held in trial(cell, seed, options.model or ["linear"], options.cache):
                    tally[kind].append(held)
    finally:  # an interrupted run shows what it has
        show(tallies)


if __name__ == "__main__":
    main()
