"""What every model is set beside: no inputs at all, and age and sex alone."""

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from phonara.validate.outcome import Task

BASELINE = "baseline"
DEMOGRAPHICS = "demographics"
MEDIAN = "median"
CURVED_AGE = "curved age"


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


def plain_regression(task: Task, degree: int = 1) -> BaseEstimator:
    """Linear or logistic regression, for a few inputs; with degree 2 it can bend."""
    regression = LogisticRegression(max_iter=300) if task == "classification" else Ridge()
    terms = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(imputer(), StandardScaler(), terms, regression)
