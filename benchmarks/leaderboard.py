"""The whole catalogue on every public data set, with people kept apart.

    python benchmarks/leaderboard.py [--intervals] > docs/leaderboard.md

An interrupted run resumes.
"""

import sys
from itertools import islice

import phonara
from phonara.cli.terminal import progress_bar
from phonara.cohort.datasets import DATASETS
from phonara.core.prose import figure, interval
from phonara.core.workers import Workers
from phonara.models.catalogue import CATALOGUE, suitable_models
from phonara.models.setting import Setting
from phonara.papers.trials import Trial, journal_name, run_trials
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS
from phonara.validate.comparison import OWN, build_candidates, compare
from phonara.validate.crossval import Candidate, Resampling
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.preparation import prepare_study
from phonara.validate.scoring import Scorer
from phonara.workflows.reproducing import journal_in_cache

PROTOCOL = Resampling("person", folds=5, repeats=1)
PREFACE = """# Leaderboard

Every model of the [catalogue](models.md) on every [public data set](datasets.md), by one 5-fold
cross-validation with people kept apart. `python benchmarks/leaderboard.py` writes this page, and
`phonara evaluate DATA --target COLUMN --model all` compares the catalogue on your own table.

**The top score of many is flattered by the choosing.** The leading models differ by far less than
their uncertainty, so another deal of the people would crown another, and the winner is likely to do
worse on the next cohort. With `--intervals` the script adds 95% intervals that hold for all the
models at once, and marks those that beat the baseline. See the `demographics` row too.

In the NewHandPD tables many patients share rows, and so must share a fold. That leaves few separate
patients to tune on, and the `-okelm` searches, which count errors, often settle on calling everyone
a control."""


def trials_for(study):
    setting = Setting.of(study, PROTOCOL.seed)
    candidates = build_candidates(study, {})
    for name in suitable_models(setting):
        candidates[name, OWN] = Candidate(name, CATALOGUE[name].estimator(setting), study.X)
    return {key: Trial(study, candidate, PROTOCOL) for key, candidate in candidates.items()}


def table(title, columns, metric):
    """Rows are in the order of their mean score over the columns."""
    names = dict.fromkeys(name for results in columns.values() for name in results)

    def standing(name):
        scores = [each[name].scores[metric].value for each in columns.values() if name in each]
        mean = sum(scores) / len(scores)
        return name not in (BASELINE, DEMOGRAPHICS), mean if metric == "mae" else -mean

    def cell(result):
        if result and "--intervals" not in sys.argv:
            return figure(result.scores[metric].value)
        text = interval(result.scores[metric]).replace(" to ", "–") if result else ""
        return f"**{text}**" if result and result.beats_baseline else text

    print(f"\n## {title}\n\n| model | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name in sorted(names, key=standing):
        print(f"| `{name}` | {' | '.join(cell(each.get(name)) for each in columns.values())} |")


def main():
    studies = {}
    for dataset in DATASETS:
        cohort = phonara.load(dataset.name)
        for outcome in dataset.outcomes:
            title = dataset.name if outcome == "status" else outcome
            studies[title] = prepare_study(cohort, define_outcome(cohort, outcome))
    planned = {title: trials_for(study) for title, study in studies.items()}
    trials = [trial for own in planned.values() for trial in own.values()]
    columns = {"auc": {}, "mae": {}}
    with progress_bar() as progress, journal_in_cache(journal_name(trials)) as journal:
        runs = iter(run_trials(trials, Workers(-1, progress), "Fitting", journal, ["person"]))
        for title, own in planned.items():
            held = [run["person"].held_out for run in islice(runs, len(own))]
            scorer = Scorer(studies[title], PROTOCOL.seed)
            columns[scorer.primary][title] = compare(scorer, dict(zip(own, held, strict=True)))
        print(PREFACE)
        table("Diagnosis, by AUC", columns["auc"], "auc")
        table("Telemonitoring, by MAE", columns["mae"], "mae")


if __name__ == "__main__":
    main()
