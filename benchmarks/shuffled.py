"""Every classifier's person-wise AUC when the diagnoses are shuffled between people.

python benchmarks/shuffled.py
"""

from dataclasses import replace

import numpy as np

import phonara
from phonara.core.workers import Workers
from phonara.models.catalogue import CATALOGUE, suitable_models
from phonara.models.setting import Setting
from phonara.validate.crossval import Candidate, Resampling, cross_validate
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.preparation import prepare_study
from phonara.validate.scoring import Scorer

SHUFFLES = 8


def main():
    cohort = phonara.load("naranjo")
    real, aucs = prepare_study(cohort, define_outcome(cohort, "status")), {}
    status = real.y[np.unique(real.groups, return_index=True)[1]]
    for seed in range(SHUFFLES):
        study = replace(real, y=np.random.default_rng(seed).permutation(status)[real.groups])
        setting = Setting.of(study, seed, quick=True)
        candidates = {
            name: Candidate(name, CATALOGUE[name].estimator(setting), study.X)
            for name in suitable_models(setting)
        }
        held = cross_validate(
            candidates, study, Resampling(folds=3, repeats=1, seed=seed), Workers(-1), ""
        )
        for name, each in held.items():
            aucs.setdefault(name, []).append(Scorer(study, seed).draws(each).metrics["auc"][0])
    for name, own in aucs.items():
        print(f"{name}: {np.mean(own):.2f} ± {np.std(own, ddof=1) / np.sqrt(SHUFFLES):.2f}")


if __name__ == "__main__":
    main()
