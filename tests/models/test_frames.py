"""A user's estimator that selects its inputs by name."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from phonara import learn
from phonara.models.build import build_models
from phonara.models.inspection.explain import explain
from phonara.models.inspection.parts import Inputs
from phonara.models.setting import Setting
from phonara.models.trust import dump_estimator, load_estimator

NAMES = ("jitter", "shimmer", "hnr", "age", "sex")
PEOPLE = np.arange(60) // 2
X = np.random.default_rng(0).normal(size=(60, 5))
SCORE = X[:, 2] - X[:, 0]
X[3, 2] = np.nan
GRID = {"ridge__alpha": [0.1, 100]}

# Each is its classes, and an estimator around a step that takes two columns.
CASES = {
    "pipeline": (0, lambda take: make_pipeline(take, learn.ScreePCA(), Ridge())),
    "grid search": (0, lambda take: GridSearchCV(make_pipeline(take, Ridge()), GRID, cv=3)),
    "tuned": (0, lambda take: learn.PersonTunedRegressor(make_pipeline(take, Ridge()), GRID)),
    "prepared": (0, lambda take: learn.PersonTunedRegressor(Ridge(), preparation=take)),
    "searched": (0, lambda take: learn.SearchTunedRegressor(make_pipeline(take, Ridge()), GRID)),
    "in clusters": (
        3,
        lambda take: learn.ClusterWiseClassifier(
            learn.EMClusters(2), make_pipeline(take, LogisticRegression())
        ),
    ),
    "no probabilities": (3, lambda take: make_pipeline(take, SVC())),
    "regressor for stages": (3, lambda take: make_pipeline(take, Ridge())),
    "ordinal": (3, lambda take: learn.OrdinalClassifier(make_pipeline(take, Ridge()))),
}


def fit(case, columns, names, width=3):
    classes, around = CASES[case]
    setting = Setting(classes=classes, ordered=classes > 0, rows=60, input_names=names)
    estimator = around(make_column_transformer((StandardScaler(), columns)))
    y = np.digitize(SCORE, [-0.5, 0.5]) if classes else SCORE
    return learn.fit_apart(
        build_models({"own": estimator}, setting)["own"], X[:, :width], y, PEOPLE
    )


def outputs(model, width=3):
    return getattr(model, "predict_proba", model.predict)(X[:, :width])


@pytest.mark.parametrize("case", CASES)
def test_columns_by_name_are_those_by_position_when_fitted_explained_and_reopened(case):
    named = fit(case, ["hnr", "jitter"], NAMES)
    np.testing.assert_allclose(outputs(named), outputs(fit(case, [2, 0], None)))
    explain(named, Inputs(X[:, :3], NAMES[:3], PEOPLE, "score"))
    if case != "grid search":  # it holds a scorer, which must be trusted by name
        opened = load_estimator(dump_estimator(named), "the file", ())
        np.testing.assert_array_equal(outputs(opened), outputs(named))


def test_age_and_sex_are_named_when_they_are_appended():
    named, placed = fit("tuned", ["hnr", "age"], NAMES, 5), fit("tuned", [2, 3], None, 5)
    np.testing.assert_allclose(outputs(named, 5), outputs(placed, 5))


def test_the_catalogue_is_given_no_names():
    built = (build_models(None, Setting(rows=60, input_names=each)) for each in (NAMES, None))
    assert len(set(map(repr, built))) == 1
