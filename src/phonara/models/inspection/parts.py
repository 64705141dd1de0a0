"""The parts of a fitted model, each with the inputs that it receives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from phonara.learn import (
    ClusterWiseClassifier,
    ClusterWiseRegressor,
    OrdinalClassifier,
    PersonTunedClassifier,
    PersonTunedRegressor,
    ScreePCA,
)
from phonara.learn.classes import SubsetClassifier
from phonara.learn.frames import as_fitted
from phonara.validate.study import Study

CLUSTERWISE = (ClusterWiseRegressor, ClusterWiseClassifier)


@dataclass(frozen=True, eq=False)
class Inputs:
    X: np.ndarray
    names: tuple[str, ...]
    person: np.ndarray
    outcome: str
    title_suffix: str = ""
    """Where in the model this is, such as ' in cluster 3'."""
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Inputs":
        names = tuple(each.name for each in study.inputs)
        return cls(study.X, names, study.person, study.outcome.title, labels=study.outcome.labels)

    def in_cluster(self, routes: np.ndarray, route: int) -> "Inputs":
        rows, suffix = routes == route, f" in cluster {route + 1}"
        return replace(self, X=self.X[rows], person=self.person[rows], title_suffix=suffix)

    def transformed(self, step: Any) -> "Inputs":
        if step is None or isinstance(step, str):
            return self
        X, names = np.asarray(step.transform(as_fitted(step, self.X))), self.names
        last = step[-1] if isinstance(step, Pipeline) else step
        if isinstance(last, ScreePCA):
            names = tuple(f"PC{k + 1}" for k in range(X.shape[1]))
        elif hasattr(last, "get_support"):
            names = tuple(np.array(names)[last.get_support()].tolist())
        elif X.shape[1] != len(names) or isinstance(last, ColumnTransformer):  # it may reorder
            names = tuple(f"input {k + 1}" for k in range(X.shape[1]))
        return replace(self, X=X, names=names)


def parts(model: Any, inputs: Inputs) -> Iterator[tuple[Any, Inputs]]:
    """The model and its nested estimators, in order. Of the clusters' models, only the largest."""
    yield model, inputs
    if isinstance(model, Pipeline):
        for step in model[:-1]:
            yield from parts(step, inputs)
            inputs = inputs.transformed(step)
        yield from parts(model[-1], inputs)
    elif isinstance(model, TransformedTargetRegressor):
        yield from parts(model.regressor_, replace(inputs, outcome=f"{inputs.outcome}, rescaled"))
    elif isinstance(model, OrdinalClassifier):
        yield from parts(model.regressor_, replace(inputs, outcome=f"the rank of {inputs.outcome}"))
    elif isinstance(model, SubsetClassifier):
        yield from parts(model.estimator_, inputs)
    elif isinstance(model, PersonTunedRegressor | PersonTunedClassifier):
        yield from parts(model.preparation_, inputs)
        yield from parts(model.estimator_, inputs.transformed(model.preparation_))
    elif isinstance(model, CLUSTERWISE):
        yield from parts(model.clusterer_, inputs)
        routes = model.routes(inputs.X)
        has_model = [hasattr(each, "fit") for each in model.estimators_]
        largest = int((np.bincount(routes, minlength=len(has_model)) * has_model).argmax())
        yield from parts(model.estimators_[largest], inputs.in_cluster(routes, largest))


def find_part(model: Any, inputs: Inputs, kind: Any) -> tuple[Any, Inputs]:
    """The first part of that class, or None."""
    found = (each for each in parts(model, inputs) if isinstance(each[0], kind))
    return next(found, (None, inputs))
