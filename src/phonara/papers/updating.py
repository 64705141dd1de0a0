"""The incremental-learning experiment: updating a cluster-wise model, against refitting it."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from phonara.learn import IncrementalClusterWiseRegressor, PersonKFold
from phonara.models.inspection.plot_data import Exhibit
from phonara.papers.reproduction import Reproduction

_FIRST_ROWS = 6
"""One day's recordings, in Telemonitoring."""


def _timed(fit: Callable[..., Any], *data: np.ndarray) -> tuple[Any, str]:
    start = time.perf_counter()
    return fit(*data), f"{time.perf_counter() - start:.2f}"


def update_against_refit(method: str, reproduction: Reproduction) -> list[Exhibit]:
    if not (results := reproduction.results_of(method)):
        return []
    study, template = results[0].entry.study, results[0].entry.candidate.estimator[-1].regressor
    groups = study.groups
    folds = PersonKFold(10, random_state=reproduction.resampling.seed).assign(study.y, groups)[0]
    test, added, known = folds == 0, np.flatnonzero(folds == 1), folds > 1
    X = StandardScaler().fit(study.X[known]).transform(study.X)
    sd = study.y[known].std()
    y = study.y / sd

    def mae(model: Any) -> str:
        return f"{sd * np.abs(model.predict(X[test]) - y[test]).mean():.2f}"

    model = IncrementalClusterWiseRegressor(template.clusterer, template.estimator)
    model.fit(X[known], y[known], groups[known])
    one_person = added[groups[added] == groups[added[0]]]
    batches = {
        "A few recordings of a new person": one_person[:_FIRST_ROWS],
        "The rest of that person's": one_person[_FIRST_ROWS:],
        "Several more people": np.setdiff1d(added, one_person),
    }
    rows = []
    for name, new in batches.items():
        if not len(new):
            continue
        known[new] = True
        _, update_s = _timed(model.partial_fit, X[new], y[new], groups[new])
        refitted, refit_s = _timed(clone(template).fit, X[known], y[known], groups[known])
        updated = f"{len(model.updated_)} of {len(model.estimators_)}"
        rows.append((name, len(new), updated, update_s, refit_s, mae(model), mae(refitted)))
    columns = (
        "Added",
        "Rows",
        "Clusters refitted",
        "Update, s",
        "Refit, s",
        "MAE, updated",
        "MAE, refitted",
    )
    caption = (
        f"{method}, which the paper fits once, is here updated with new rows. The errors are in "
        f"{study.outcome.title} of a tenth of the people, who are never added."
    )
    return [Exhibit("Incremental learning", caption, columns=columns, rows=rows)]
