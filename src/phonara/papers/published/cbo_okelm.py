"""Dutta et al. (2023): colliding bodies choose the inputs, and water striders tune a kernel ELM."""

from dataclasses import replace
from functools import partial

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
from phonara.papers.claims import Method, Problem, Variant
from phonara.papers.paper import Paper, claims
from phonara.papers.results import Results
from phonara.validate.study import Study

SPEECH, VOICE, MEANDER, SPIRAL = (
    Problem(name, "status") for name in ("speech-pd", "voice-pd", "handpd-meander", "handpd-spiral")
)
_SEEDS = 3

_CLAIMS = [
    *claims(
        "Table 2",
        SPEECH,
        "accuracy",
        {
            "CBO-OKELM": [0.9568],
            "TCFA": [0.8572],
            "OCFA": [0.8727],
            "KNN": [0.7663],
            "DT": [0.827],
        },
    ),
    *claims(
        "Table 1",
        SPEECH,
        "n_features",
        {
            "CBO-OKELM": [7],
        },
    ),
    *claims(
        "Table 2",
        VOICE,
        "accuracy",
        {
            "CBO-OKELM": [0.9634],
            "TCFA": [0.9343],
            "OCFA": [0.9448],
            "KNN": [0.873],
            "DT": [0.8468],
        },
    ),
    *claims(
        "Table 1",
        VOICE,
        "n_features",
        {
            "CBO-OKELM": [6],
            "MGOA": [8],
            "MGWO": [9],
            "OCFA": [17],
        },
    ),
    *claims(
        "Table 2",
        MEANDER,
        "accuracy",
        {
            "CBO-OKELM": [0.9249],
            "TCFA": [0.8734],
            "OCFA": [0.893],
            "KNN": [0.7826],
            "DT": [0.7951],
        },
    ),
    *claims(
        "Table 1",
        MEANDER,
        "n_features",
        {
            "CBO-OKELM": [4],
        },
    ),
    *claims(
        "Table 2",
        SPIRAL,
        "accuracy",
        {
            "CBO-OKELM": [0.9236],
            "TCFA": [0.8844],
            "OCFA": [0.8914],
            "KNN": [0.8329],
            "DT": [0.7985],
        },
    ),
    *claims(
        "Table 1",
        SPIRAL,
        "n_features",
        {
            "CBO-OKELM": [3],
            "MGOA": [5],
            "MGWO": [7],
            "OCFA": [8],
        },
    ),
]


def _chosen_on_all_rows(by_person: bool, study: Study, setting: Setting) -> np.ndarray:
    """The leak: the inputs are chosen once, with the test rows' labels in sight."""
    selector = selective.selector(setting, "cbo")
    return study.X[
        :, selector.fit(scale(study.X), study.y, study.groups if by_person else None).support_
    ]


def _with_other_columns(study: Study, setting: Setting) -> np.ndarray:
    """HandPD's files have age and sex, and Sakar's a UPDRS score that gives the diagnosis away."""
    outcomes = study.cohort.table[study.cohort.columns(Role.OUTCOME)]
    scores = outcomes.loc[:, outcomes.nunique() > 2]  # the rest are the diagnosis itself
    return np.c_[study.X, study.age_and_sex, scores.to_numpy(float)[study.rows]]


def _tuned_kelm(setting: Setting) -> BaseEstimator:
    return make_pipeline(StandardScaler(), selective.tuner(setting, "wsa"))


def _convergence(problem: Problem, measured: Results) -> list[Exhibit]:
    if problem not in measured.results:
        return []
    study, setting = measured.study(problem), measured.setting(problem)
    panels = []
    for title, build in (
        ("Choosing inputs", selective.selector),
        ("Tuning C and gamma", selective.tuner),
    ):
        series = []
        for optimiser in OPTIMISERS:
            searches = [
                build(replace(setting, seed=(setting.seed + k) % 2**32), optimiser)
                for k in range(_SEEDS)
            ]
            budget = searches[0].evaluations
            curves = [each.fit(scale(study.X), study.y, study.groups).curve_ for each in searches]
            mean = np.mean(
                [np.pad(each, (0, budget - len(each)), "edge") for each in curves], axis=0
            )
            series.append(Series(optimiser, np.arange(budget)[4:] + 1, mean[4:]))
        panels.append(Plot("Evaluations", "Least cost", series, title))
    caption = (
        f"Every optimiser on all the rows, with each person left out in turn; the mean of {_SEEDS} "
        "seeds. A metaphor earns its keep only if it ends below random search."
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
    datasets={SPEECH.dataset: "oxford", VOICE.dataset: "sakar-2013"},
    showcase=["CBO-OKELM"],
    exhibits=[partial(_convergence, each) for each in (SPEECH, VOICE, MEANDER, SPIRAL)],
)
