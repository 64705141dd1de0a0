"""The steps against scikit-learn, beyond what the catalogue asks of them."""

import numpy as np
import pytest
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from phonara.learn import ANFISRegressor, RotationForestClassifier
from phonara.models.export import NoExport, export

X, NEW = np.split(np.random.default_rng(0).normal(size=(3300, 4)), [300])
SCORE = X[:, 0] + X[:, 1] * X[:, 2]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RandomForestClassifier(5, random_state=0),
        HistGradientBoostingClassifier(max_iter=5),
        MLPClassifier((6, 5), max_iter=10, random_state=0),
        KNeighborsClassifier(algorithm="brute"),
        GaussianNB(),
        BaggingClassifier(n_estimators=3, max_features=3, random_state=0),
        RotationForestClassifier(RandomForestClassifier(2), n_estimators=2),
    ],
    ids=lambda each: type(each).__name__,
)
def test_steps_give_the_probabilities_of_several_classes(estimator):
    estimator.fit(X, np.digitize(SCORE, [-1, 0, 1]))
    np.testing.assert_allclose(export(estimator)(NEW), estimator.predict_proba(NEW), atol=1e-12)


@pytest.mark.parametrize(
    "estimator",
    [
        *(SVR(kernel=name, coef0=0.5, degree=2) for name in ("linear", "poly", "sigmoid")),
        SVR(epsilon=100),
        ANFISRegressor(membership="triangular", n_memberships=2, epochs=2),
    ],
    ids=str,
)
def test_steps_give_the_scores_of_other_kernels_and_fuzzy_sets(estimator):
    estimator.fit(X[:, :2], SCORE)
    said = export(estimator)(NEW[:, :2])[:, 0]
    np.testing.assert_allclose(said, estimator.predict(NEW[:, :2]), atol=1e-9)


@pytest.mark.parametrize("rows", [20, 2000], ids=["interpreted", "compiled"])
def test_a_row_beside_a_threshold_takes_scikit_learns_branch(rows):
    tree = DecisionTreeRegressor().fit(X[:, :1], SCORE)
    thresholds = tree.tree_.threshold[tree.tree_.feature == 0]
    beside = np.resize(thresholds[:, None] * [1 - 1e-9, 1, 1 + 1e-9], (rows, 1))
    np.testing.assert_array_equal(export(tree)(beside)[:, 0], tree.predict(beside))


def test_equally_near_neighbours_are_chosen_as_scikit_learn_chooses():
    model = KNeighborsRegressor(3, algorithm="brute").fit(X.round(), SCORE)
    np.testing.assert_allclose(export(model)(NEW.round())[:, 0], model.predict(NEW.round()))


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        type("SVR", (SVR,), {"__module__": "mylab"})(),
        KNeighborsRegressor(p=1, algorithm="brute"),
        HistGradientBoostingRegressor(loss="poisson", max_iter=2),
        make_pipeline(SimpleImputer(missing_values=0), SVR()),
        make_pipeline(StandardScaler(with_mean=False), SVR()),
    ],
    ids=str,
)
def test_a_class_or_setting_that_no_step_stands_for_is_not_exported(estimator):
    with pytest.raises(NoExport):
        export(estimator.fit(X, np.abs(SCORE)))
