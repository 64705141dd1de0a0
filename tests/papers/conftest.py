from functools import partial

import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara.papers.paper import Method, Paper, Problem, Variant, claims


def nearest(setting):
    return make_pipeline(StandardScaler(), KNeighborsRegressor(1))


@pytest.fixture
def small_paper(monkeypatch):
    """A made-up paper about simulated people whose voices name them, and say nothing else."""
    cohort = phonara.simulate(people=24, recordings=8, effect=0, fingerprint=0.95)
    monkeypatch.setattr("phonara.workflows.reproducing.load", lambda _: cohort)
    monkeypatch.setattr("phonara.workflows.reproducing.dataset_file", lambda _: None)
    problem = Problem("simulated", "motor_UPDRS")
    return partial(
        Paper,
        name="small",
        citation="A <made-up> paper.",
        claims=claims(
            "Table 1", problem, "mae r2 pa", {"1-NN": [0.1, 0.9, None], "MLR": [1, None, 0.9]}
        ),
        methods={"1-NN": Method("knn", nearest), "MLR": Method("mlr")},
        protocol="It splits recordings.",
        protocol_assumed=False,
        folds=(2, 4),
        quick_folds=(1, 4),
        quick_savings="1 repeat",
        variants=[
            Variant(
                "The answer as input", "1-NN", None, lambda study, _: study.y[:, None], True, True
            )
        ],
    )
