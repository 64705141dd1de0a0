"""What every model is set beside: no inputs at all, and age and sex alone."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from phonara.learn import PersonTunedClassifier, PersonTunedRegressor
from phonara.validate.outcome import Task

BASELINE = "baseline"
DEMOGRAPHICS = "demographics"
MEDIAN = "median"


def imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", keep_empty_features=True)


def standardiser() -> Pipeline:
    return make_pipeline(imputer(), StandardScaler())


def baseline(task: Task) -> BaseEstimator:
    """The training people's mean, or their share of positives."""
    return DummyClassifier(strategy="prior") if task == "classification" else DummyRegressor()


def median_baseline() -> BaseEstimator:
    """On a skewed score the median has a lower MAE than the mean, with no inputs either."""
    return DummyRegressor(strategy="median")


def demographics(task: Task, seed: int) -> BaseEstimator:
    """A penalised regression on age and sex, with squares and products so that it can bend."""
    terms = make_pipeline(imputer(), StandardScaler(), PolynomialFeatures(include_bias=False))
    shared: dict[str, Any] = {"preparation": terms, "n_splits": 3, "random_state": seed}
    if task == "classification":
        logistic = LogisticRegression(solver="newton-cholesky")
        return PersonTunedClassifier(logistic, {"C": [1, 0.05, 0.002]}, **shared)
    return PersonTunedRegressor(Ridge(), {"alpha": [1, 100, 10_000]}, **shared)
