"""The description of a paper: its claims, its validation protocol, its methods and variants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted, suggestion
from phonara.models.catalogue import CATALOGUE
from phonara.models.entry import Build
from phonara.models.inspection.plot_data import Exhibit
from phonara.models.setting import Setting
from phonara.validate.study import Study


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
    """A method with other inputs, another estimator, or both. The paper does not claim it."""

    title: str
    method: str
    build: Build | None = None
    inputs: Callable[[Study, Setting], np.ndarray] | None = None
    may_explain_gap: bool = False
    is_leak: bool = False
    """Its inputs were derived from the test people's outcomes, so it gets no verdict."""


def claims(
    source: str, problem: Problem, metrics: str, rows: Mapping[str, Sequence[float | None]]
) -> list[Claim]:
    """A table of a paper: for each method, a figure or None for each of the spaced `metrics`."""
    return [
        Claim(source, problem, method, metric, figure)
        for method, figures in rows.items()
        for metric, figure in zip(metrics.split(), figures, strict=True)
        if figure is not None
    ]


@dataclass(frozen=True)
class Paper:
    name: str
    citation: str
    claims: Sequence[Claim]
    methods: Mapping[str, Method]
    """By the names in the claims."""
    protocol: str
    protocol_assumed: bool
    folds: tuple[int, int]
    """Repeats and folds."""
    quick_folds: tuple[int, int]
    quick_savings: str
    variants: Sequence[Variant] = ()
    datasets: Mapping[str, str] = field(default_factory=dict)
    """The public data set for each name of the paper's that is not one."""
    showcase: Sequence[str] = ()
    """The methods whose fitted models the report shows."""
    exhibits: Sequence[Callable[[Any], list[Exhibit]]] = ()
    """Further experiments for the report. Each takes the `Reproduction`."""
    has_grid: bool = False

    def methods_named(self, names: Sequence[str]) -> list[str]:
        """The methods that these names mean, the paper's or the catalogue's; all, if none."""
        found: set[str] = set()
        for name in names:
            own = [title for title in self.methods if plain_name(title) == plain_name(name)]
            same = [title for title, each in self.methods.items() if each.model == name.casefold()]
            if not (own or same):
                models = dict.fromkeys(each.model for each in self.methods.values())
                raise PhonaraError(
                    f"{self.name} has no method "
                    f"{quoted(name)}.{suggestion(name, [*self.methods, *models])} Give the paper's "
                    f"name for one, or one of {listing(models, most=30)}."
                )
            found.update(own or same)
        return [title for title in self.methods if title in found or not names]
