"""How often a model is said to beat the baseline when the labels are shuffled, for each design.

    python benchmarks/null_rates.py [--shuffles 400] [--model NAME] [--design NAME]...

The measures are real, from the tables in PHONARA_DATA. The stated rate is 2.5%: one side of a 95%
interval. Without --model, the model is an untuned ridge or logistic regression.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import sklearn

import phonara
from phonara.core.workers import Workers
from phonara.models.build import build_models
from phonara.models.setting import Setting
from phonara.validate.baselines import plain_regression
from phonara.validate.comparison import build_candidates, compare
from phonara.validate.crossval import Resampling, cross_validate
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.paired import compare_pairs
from phonara.validate.preparation import prepare_study
from phonara.validate.scoring import Scorer

DESIGNS = {
    "score": ("park-tapping", "Rating", {}),
    "two classes": ("hlavnicka-2017", "group", {"positive": "PD"}),
    "three classes": ("hlavnicka-2017", "group", {}),
    "stages": ("park-tapping", "Rating", {"kind": "stages"}),
    "few people's stages": ("hlavnicka-2017", "hoehn_yahr_scale", {"kind": "stages"}),
    "within people": ("lsvt", "acceptable", {}),
    "sites": ("park-speech", "status", {}),
    "two models": ("hlavnicka-2017", "group", {}),
}


def shuffled(study, design, random):
    """Each person gets another's labels, from the same site; or their own, in another order."""
    people = [np.flatnonzero(study.groups == each) for each in np.unique(study.groups)]
    sites = study.levels("id_style")[0] if design == "sites" else np.zeros(len(study.y))
    site_of, donors = sites[[rows[0] for rows in people]], np.arange(len(people))
    for site in np.unique(site_of) if design != "within people" else ():
        donors[site_of == site] = random.permutation(donors[site_of == site])
    y = study.y.copy()
    for rows, donor in zip(people, donors, strict=True):
        y[rows] = np.resize(random.permutation(study.y[people[donor]]), len(rows))
    return replace(study, y=y)


def wins(study, design, model, seed):
    estimator = plain_regression(study.outcome)
    if model:
        estimator = build_models(model, Setting.of(study, seed))[model]
    study, models = shuffled(study, design, np.random.default_rng(seed)), {"it": estimator}
    if design == "two models":
        names, models["other"] = [each.name for each in study.inputs], estimator
        halves = {"it": names[::2], "other": names[1::2]}
        study = replace(study, input_sets=halves, model_sets={name: name for name in halves})
    resampling = Resampling("id_style" if design == "sites" else "person", repeats=1, seed=seed)
    held = cross_validate(build_candidates(study, models), study, resampling, Workers(), "")
    results = compare(scorer := Scorer(study, seed), held)
    if design == "two models":
        return compare_pairs(scorer, results, [("it", "other")], scorer.primary)[0].better == "it"
    return results["it"].beats_baseline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shuffles", type=int, default=400)
    parser.add_argument("--model")
    parser.add_argument("--design", action="append", choices=DESIGNS)
    options = parser.parse_args()
    sklearn.set_config(skip_parameter_validation=True)  # only for speed
    for design in options.design or DESIGNS:
        name, target, how = DESIGNS[design]
        cohort = phonara.read(Path(os.environ["PHONARA_DATA"], name, "table.csv"))
        study = prepare_study(cohort, define_outcome(cohort, target, **how))
        study = replace(study, demographics=(), age_and_sex=study.age_and_sex[:, :0])
        won = [wins(study, design, options.model, seed) for seed in range(options.shuffles)]
        print(f"| {design} | {name} | {sum(won)} of {len(won)} | {np.mean(won):.1%} |", flush=True)


if __name__ == "__main__":
    main()
