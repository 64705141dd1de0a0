"""The experiment of adding people to a cluster-wise model, against fitting it afresh."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from phonara.learn import IncrementalClusterWiseRegressor, PersonKFold
from phonara.models.inspection.plot_data import Exhibit
from phonara.papers.results import Results

_FIRST_ROWS = 6
"""One day's recordings, in Telemonitoring."""


def _timed(work: Callable[[], Any]) -> tuple[Any, str]:
    start = time.perf_counter()
    return work(), f"{time.perf_counter() - start:.2f}"


def update_against_refit(method: str, measured: Results) -> list[Exhibit]:
    if not (results := measured.results_of(method)):
        return []
    trial = results[0].entry.trial
    study, template = trial.study, trial.candidate.estimator[-1].regressor
    folds, groups = (
        PersonKFold(10, random_state=measured.resampling.seed).assign(study.y, study.groups)[0],
        study.groups,
    )
    test, newcomers = folds == 0, np.flatnonzero(folds == 1)
    known = folds > 1
    X = StandardScaler().fit(study.X[known]).transform(study.X)
    spread = study.y[known].std()
    y = study.y / spread

    def mae(model: Any) -> str:
        return f"{spread * np.abs(model.predict(X[test]) - y[test]).mean():.2f}"

    model = IncrementalClusterWiseRegressor(template.clusterer, template.estimator)
    model.fit(X[known], y[known], groups[known])
    one_person = newcomers[groups[newcomers] == groups[newcomers[0]]]
    arrivals = {
        "A few recordings of a new person": one_person[:_FIRST_ROWS],
        "The rest of that person's": one_person[_FIRST_ROWS:],
        "Several more people": np.setdiff1d(newcomers, one_person),
    }
    rows = []
    for name, new in ((name, new) for name, new in arrivals.items() if len(new)):
        known[new] = True
        _, update_s = _timed(lambda: model.partial_fit(X[new], y[new], groups[new]))  # noqa: B023
        afresh, refit_s = _timed(lambda: clone(template).fit(X[known], y[known], groups[known]))
        touched = f"{len(model.updated_)} of {len(model.estimators_)}"
        rows.append((name, len(new), touched, update_s, refit_s, mae(model), mae(afresh)))
    columns = (
        "What arrives",
        "Rows",
        "Clusters refitted",
        "Update, s",
        "Fresh fit, s",
        "MAE, updated",
        "MAE, fresh",
    )
    caption = (
        f"{method}, which the paper fits once, here takes in new rows. The errors are in "
        f"{study.outcome.title} of a tenth of the people, who are never added."
    )
    return [Exhibit("Incremental learning", caption, columns=columns, rows=rows)]
