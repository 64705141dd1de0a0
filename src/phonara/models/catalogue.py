"""The models that Phonara knows by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from phonara.learn import (
    ClusterWiseClassifier,
    ClusterWiseRegressor,
    EMClusters,
    PersonTunedClassifier,
    PersonTunedRegressor,
    ScreePCA,
)
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS, imputer, standardiser
from phonara.validate.outcome import Task

_ROWS_A_TREE = 2000


@dataclass(frozen=True)
class Setting:
    """What a model is built for."""

    task: Task
    rows: int
    seed: int

    @property
    def is_class(self) -> bool:
        return self.task == "classification"


@dataclass(frozen=True)
class Model:
    name: str
    description: str
    build: Callable[[Setting], BaseEstimator]
    tasks: tuple[Task, ...] = ("regression", "classification")
    is_default: bool = False
    most_rows: int | None = None


def _on_standard_scores(regressor: BaseEstimator) -> BaseEstimator:
    """Penalties then mean the same whatever the outcome's unit."""
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


def _linear(setting: Setting) -> BaseEstimator:
    shared: dict[str, Any] = {"preparation": standardiser(), "random_state": setting.seed}
    if setting.is_class:
        grid = {"C": [0.1, 1, 0.01, 0.001]}
        return PersonTunedClassifier(LogisticRegression(max_iter=300), grid, **shared)
    penalties = [
        {"l1_ratio": [0.01], "alpha": [0.3, 0.03, 1.5, 10]},
        {"l1_ratio": [0.9], "alpha": [0.01, 0.05, 0.15]},
    ]
    return _on_standard_scores(PersonTunedRegressor(ElasticNet(tol=1e-3), penalties, **shared))


def _tuned_svm(setting: Setting, preparation: BaseEstimator) -> BaseEstimator:
    shared: dict[str, Any] = {
        "preparation": preparation,
        "n_splits": 3,
        "random_state": setting.seed,
    }
    if setting.is_class:
        return PersonTunedClassifier(SVC(class_weight="balanced"), {"C": [1, 0.1, 10]}, **shared)
    return PersonTunedRegressor(SVR(), {"C": [0.01, 0.1, 1]}, **shared)


def _svm(setting: Setting) -> BaseEstimator:
    svm = _tuned_svm(setting, standardiser())
    return svm if setting.is_class else _on_standard_scores(svm)


def _em_pca_svm(setting: Setting) -> BaseEstimator:
    clusterer = EMClusters(tol=0.01, random_state=setting.seed)
    in_each = _tuned_svm(setting, make_pipeline(StandardScaler(), ScreePCA(min_components=2)))
    if setting.is_class:
        return make_pipeline(imputer(), StandardScaler(), ClusterWiseClassifier(clusterer, in_each))
    clusterwise = _on_standard_scores(ClusterWiseRegressor(clusterer, in_each))
    return make_pipeline(imputer(), StandardScaler(), clusterwise)


def _random_forest(setting: Setting) -> BaseEstimator:
    shared = {
        "max_samples": _ROWS_A_TREE if setting.rows > 2 * _ROWS_A_TREE else None,
        "random_state": setting.seed,
    }
    if setting.is_class:
        return make_pipeline(imputer(), RandomForestClassifier(min_samples_leaf=2, **shared))
    return make_pipeline(
        imputer(), RandomForestRegressor(max_features=1 / 3, min_samples_leaf=3, **shared)
    )


def _gradient_boosting(setting: Setting) -> BaseEstimator:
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


CATALOGUE = {
    model.name: model
    for model in (
        Model(
            "linear",
            "Elastic net, or ridge logistic regression; the penalty is tuned",
            _linear,
            is_default=True,
        ),
        Model("random-forest", "100 trees, with fixed settings", _random_forest, is_default=True),
        Model(
            "gradient-boosting",
            "100 boosted trees of depth 3, with fixed settings",
            _gradient_boosting,
            is_default=True,
        ),
        Model(
            "svm", "Support vector machine with an RBF kernel; C is tuned", _svm, most_rows=20_000
        ),
        Model(
            "em-pca-svr",
            "EM clusters, then PCA and a tuned SVR in each (Nilashi et al. 2016)",
            _em_pca_svm,
            tasks=("regression",),
            most_rows=60_000,
        ),
        Model(
            "em-pca-svm",
            "EM clusters, then PCA and a tuned SVM in each (Nilashi et al. 2016)",
            _em_pca_svm,
            tasks=("classification",),
            most_rows=60_000,
        ),
    )
}

BASELINES = {
    BASELINE: "No inputs: the training people's mean, or their share of positives",
    DEMOGRAPHICS: "Age and sex alone, in a linear or logistic regression",
}


def describe_models() -> list[dict[str, Any]]:
    """What `phonara models` lists."""
    both: tuple[str, ...] = ("regression", "classification")
    rows = [(name, both, "always", description) for name, description in BASELINES.items()]
    rows += [
        (
            model.name,
            model.tasks,
            "by default" if model.is_default else "on request",
            model.description,
        )
        for model in CATALOGUE.values()
    ]
    return [dict(zip(("name", "tasks", "use", "description"), row, strict=True)) for row in rows]
