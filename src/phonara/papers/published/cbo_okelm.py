"""Dutta et al. (2023): colliding bodies choose the inputs, and water striders tune a kernel ELM."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier

from phonara.cohort.roles import Role
from phonara.learn.search.optimisers import OPTIMISERS
from phonara.models.catalogue import CATALOGUE, selective
from phonara.models.inspection.plot_data import Exhibit, Plot, Series
from phonara.models.setting import Setting
from phonara.papers.paper import Claim, Method, Paper, Problem, Variant
from phonara.papers.reproduction import Reproduction
from phonara.validate.study import Study

_DATASETS = ("speech-pd", "voice-pd", "handpd-meander", "handpd-spiral")
_PROBLEMS = [Problem(name, "status") for name in _DATASETS]
_SEEDS = 3

# The paper's tables, with a column for each data set.
_TABLES: dict[tuple[str, str], dict[str, list[float | None]]] = {
    ("Table 2", "accuracy"): {
        "CBO-OKELM": [0.9568, 0.9634, 0.9249, 0.9236],
        "TCFA": [0.8572, 0.9343, 0.8734, 0.8844],
        "OCFA": [0.8727, 0.9448, 0.893, 0.8914],
        "KNN": [0.7663, 0.873, 0.7826, 0.8329],
        "DT": [0.827, 0.8468, 0.7951, 0.7985],
    },
    ("Table 1", "n_features"): {
        "CBO-OKELM": [7, 6, 4, 3],
        "MGOA": [None, 8, None, 5],
        "MGWO": [None, 9, None, 7],
        "OCFA": [None, 17, None, 8],
    },
}
_CLAIMS = [
    Claim(source, problem, method, metric, figure)
    for column, problem in enumerate(_PROBLEMS)
    for (source, metric), rows in _TABLES.items()
    for method, figures in rows.items()
    if (figure := figures[column]) is not None
]


def _chosen_on_all_rows(by_person: bool, study: Study, setting: Setting) -> np.ndarray:
    """A leak: the inputs are selected once, using the test rows' labels too."""
    groups = study.groups if by_person else None
    selector = selective.selector(setting, "cbo").fit(scale(study.X), study.y, groups)
    return study.X[:, selector.support_]


def _with_other_columns(study: Study, setting: Setting) -> np.ndarray:
    """HandPD's files have age and sex, and Sakar's a UPDRS score that leaks the diagnosis."""
    outcomes = study.cohort.table[study.cohort.columns(Role.OUTCOME)]
    scores = outcomes.loc[:, outcomes.nunique() > 2]  # the rest are the diagnosis itself
    return np.c_[study.X, study.age_and_sex, scores.to_numpy(float)[study.rows]]


def _tuned_kelm(setting: Setting) -> BaseEstimator:
    return make_pipeline(StandardScaler(), selective.tuner(setting, "wsa"))


def _convergence(problem: Problem, reproduction: Reproduction) -> list[Exhibit]:
    if problem not in reproduction.results:
        return []
    study, setting = reproduction.study(problem), reproduction.setting(problem)

    def mean_curve(build: Callable[[Setting, str], Any], optimiser: str) -> Series:
        curves = []
        for k in range(_SEEDS):
            search = build(replace(setting, seed=(setting.seed + k) % 2**32), optimiser)
            curve = search.fit(scale(study.X), study.y, study.groups).curve_
            curves.append(np.pad(curve, (0, search.evaluations - len(curve)), "edge"))
        mean = np.mean(curves, axis=0)
        return Series(optimiser, np.arange(len(mean))[4:] + 1, mean[4:])

    searches = {"Feature selection": selective.selector, "Tuning C and gamma": selective.tuner}
    panels = [
        Plot("Evaluations", "Lowest cost", [mean_curve(build, each) for each in OPTIMISERS], title)
        for title, build in searches.items()
    ]
    caption = (
        f"Every optimiser on all the rows, with each person left out in turn; the mean of {_SEEDS} "
        "seeds. A metaheuristic is useful only if it ends below random search."
    )
    return [Exhibit(f"Convergence on {problem.dataset}", caption, panels)]


PAPER = Paper(
    name="cbo-okelm",
    citation=(
        "Dutta, Zakari, Albagory and Sait (2023). Colliding bodies optimization with machine "
        "learning based Parkinson's disease diagnosis. Computer Systems Science & Engineering, "
        "doi 10.32604/csse.2023.026461."
    ),
    claims=_CLAIMS,
    methods={
        "CBO-OKELM": Method("cbo-okelm", reported_s=1.216),
        "TCFA": Method("tcfa-okelm", reported_s=1.812),
        "OCFA": Method("ocfa-okelm", reported_s=1.564),
        "MGOA": Method("mgoa-okelm"),
        "MGWO": Method("mgwo-okelm"),
        "KNN": Method("knn", lambda _: make_pipeline(StandardScaler(), KNeighborsClassifier())),
        "DT": Method("tree", lambda setting: DecisionTreeClassifier(random_state=setting.seed)),
    },
    protocol=(
        "The paper states no test split, so 10-fold cross-validation with recordings split at "
        "random is assumed. So is that its Speech PD is oxford, and its Voice PD sakar-2013."
    ),
    protocol_assumed=True,
    folds=(1, 10),
    quick_folds=(1, 10),
    quick_savings="each search has half the evaluations",
    variants=[
        Variant(
            "Random search for inputs and settings", "CBO-OKELM", CATALOGUE["random-okelm"].build
        ),
        Variant(
            "Age, sex and any UPDRS score as inputs too",
            "CBO-OKELM",
            inputs=_with_other_columns,
            may_explain_gap=True,
            is_leak=True,
        ),
        Variant("All inputs, with the ELM tuned", "CBO-OKELM", _tuned_kelm),
        *(
            Variant(
                f"Inputs chosen on all rows, judged by {unit}",
                "CBO-OKELM",
                _tuned_kelm,
                partial(_chosen_on_all_rows, unit == "person"),
                may_explain_gap=True,
                is_leak=True,
            )
            for unit in ("record", "person")
        ),
    ],
    datasets={"speech-pd": "oxford", "voice-pd": "sakar-2013"},
    showcase=["CBO-OKELM"],
    exhibits=[partial(_convergence, each) for each in _PROBLEMS],
)
