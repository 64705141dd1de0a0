"""The parts of a paper: its problems, its claimed figures, its methods and their variants."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from phonara.models.catalogue import CATALOGUE
from phonara.models.setting import Setting
from phonara.validate.study import Study

Build = Callable[[Setting], BaseEstimator]


class Problem(NamedTuple):
    """A data set and an outcome as the paper has them. The target may be like 'score > 20'."""

    dataset: str
    target: str

    def __str__(self) -> str:
        return f"{self.target} in {self.dataset}"


@dataclass(frozen=True)
class Claim:
    source: str
    problem: Problem
    method: str
    metric: str
    claimed: float


@dataclass(frozen=True)
class Method:
    model: str
    """Its name in the catalogue."""
    as_published: Build | None = None
    """Where the paper fixes what the catalogue would tune."""
    reported_s: float | None = None
    """The time that the paper gives for it, on its first outcome."""

    def build(self, setting: Setting) -> BaseEstimator:
        return (self.as_published or CATALOGUE[self.model].build)(setting)


@dataclass(frozen=True)
class Variant:
    """A trial beside one method: with other inputs, another estimator, or both."""

    title: str
    method: str
    build: Build | None = None
    inputs: Callable[[Study, Setting], np.ndarray] | None = None
    may_explain_gap: bool = False
    is_leak: bool = False
    """Its inputs were made with the test people's outcomes, so it gets no verdict."""
