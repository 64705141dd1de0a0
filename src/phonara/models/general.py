"""General-purpose learners, each ready for a table's inputs as they are."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from phonara.learn import (
    DeepBeliefRegressor,
    KernelELMClassifier,
    KernelELMRegressor,
    PersonTunedClassifier,
    PersonTunedRegressor,
    SparseLSSVR,
)
from phonara.learn.logistic import logistic_penalty
from phonara.models import learners
from phonara.models.learners import on_standard_scores
from phonara.models.setting import Setting
from phonara.validate.baselines import imputer, standardiser

_ROWS_A_TREE = 2000


def linear(setting: Setting) -> BaseEstimator:
    shared: dict[str, Any] = {"preparation": standardiser(), "random_state": setting.seed}
    if setting.is_class:
        grid = [
            {name: [value]}
            for C in (0.1, 1, 0.01, 0.001)
            for name, value in logistic_penalty(C).items()
        ]
        return PersonTunedClassifier(LogisticRegression(max_iter=300), grid, **shared)
    penalties = [
        {"l1_ratio": [0.01], "alpha": [0.3, 0.03, 1.5, 10]},
        {"l1_ratio": [0.9], "alpha": [0.01, 0.05, 0.15]},
    ]
    return on_standard_scores(PersonTunedRegressor(ElasticNet(tol=1e-3), penalties, **shared))


def random_forest(setting: Setting) -> BaseEstimator:
    shared = {
        "max_samples": _ROWS_A_TREE if setting.rows > 2 * _ROWS_A_TREE else None,
        "random_state": setting.seed,
    }
    if setting.is_class:
        return make_pipeline(imputer(), RandomForestClassifier(min_samples_leaf=2, **shared))
    return make_pipeline(
        imputer(), RandomForestRegressor(max_features=1 / 3, min_samples_leaf=3, **shared)
    )


def gradient_boosting(setting: Setting) -> BaseEstimator:
    boosting = HistGradientBoostingClassifier if setting.is_class else HistGradientBoostingRegressor
    trees = boosting(
        learning_rate=0.06,
        max_depth=3,
        max_features=0.5,
        max_bins=63,
        min_samples_leaf=max(3, setting.rows // 25),
        early_stopping=False,  # it would hold out recordings, not people
        random_state=setting.seed,
    )
    return make_pipeline(imputer(), trees)


def mlr(setting: Setting) -> BaseEstimator:
    return make_pipeline(imputer(), StandardScaler(), LinearRegression())


def tree(setting: Setting) -> BaseEstimator:
    grid = {"min_samples_leaf": [0.05, 0.2, 0.01, 0.002]}
    shared: dict[str, Any] = {"preparation": imputer(), "random_state": setting.seed}
    if setting.is_class:
        return PersonTunedClassifier(
            DecisionTreeClassifier(random_state=setting.seed), grid, **shared
        )
    return PersonTunedRegressor(DecisionTreeRegressor(random_state=setting.seed), grid, **shared)


def svm(setting: Setting) -> BaseEstimator:
    if setting.is_class:
        return learners.tuned_svm(setting, standardiser())
    return make_pipeline(imputer(), StandardScaler(), learners.svm(setting))


def nn(setting: Setting) -> BaseEstimator:
    return make_pipeline(imputer(), StandardScaler(), learners.network(setting))


def anfis(setting: Setting, **settings: Any) -> BaseEstimator:
    """Not scaled beforehand, so that its rules are in the measures' own units."""
    return make_pipeline(imputer(), learners.anfis(setting, **settings))


def dbn(setting: Setting) -> BaseEstimator:
    network = DeepBeliefRegressor(epochs=setting.epochs, random_state=setting.seed)
    return make_pipeline(imputer(), network)


def hslssvr(setting: Setting) -> BaseEstimator:
    return PersonTunedRegressor(
        SparseLSSVR(random_state=setting.seed),
        {"C": [0.01, 0.3, 10]},
        preparation=standardiser(),
        n_splits=3,
        random_state=setting.seed,
    )


def knn(setting: Setting) -> BaseEstimator:
    # A fold of the smallest cohort has too few rows for the larger numbers.
    grid = {"n_neighbors": [k for k in (5, 1, 15, 45) if k == 1 or 4 * k <= setting.rows]}
    shared: dict[str, Any] = {"preparation": standardiser(), "random_state": setting.seed}
    if setting.is_class:
        return PersonTunedClassifier(KNeighborsClassifier(algorithm="brute"), grid, **shared)
    return PersonTunedRegressor(KNeighborsRegressor(algorithm="brute"), grid, **shared)


def kelm(setting: Setting) -> BaseEstimator:
    Cs = (0.001, 0.01, 0.1, 1, 10, 100, 1000)
    if setting.is_class:
        machine = KernelELMClassifier(C=Cs, random_state=setting.seed)
        return PersonTunedClassifier(machine, preparation=standardiser(), random_state=setting.seed)
    scaled = on_standard_scores(KernelELMRegressor(C=Cs, random_state=setting.seed))
    return make_pipeline(imputer(), StandardScaler(), scaled)
