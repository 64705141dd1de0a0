"""Running an optimiser."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from phonara.learn.search.budget import Budget, BudgetExhausted
from phonara.learn.search.optimisers import OPTIMISERS, Optimiser


class Minimum(NamedTuple):
    candidate: Any
    cost: float
    curve: np.ndarray
    """The least cost after each evaluation."""


def minimise(
    cost: Callable[..., float],
    dimensions: int,
    optimiser: str | Optimiser = "cbo",
    *,
    decode: Callable[[np.ndarray], Hashable] = lambda position: tuple(position.tolist()),
    evaluations: int = 1000,
    population: int = 20,
    seed: int = 0,
) -> Minimum:
    """The best candidate in at most `evaluations` calls of `cost`, never two for one candidate.

    Positions lie in the unit cube, and `decode` makes a candidate of each.

    >>> found = minimise(lambda x: (x[0] - 0.3) ** 2 + (x[1] - 0.8) ** 2, 2, "wsa")
    >>> np.round(found.candidate, 2)
    array([0.3, 0.8])
    """
    if isinstance(optimiser, str) and optimiser not in OPTIMISERS:
        raise ValueError(f"optimiser must be one of {', '.join(OPTIMISERS)}, not {optimiser!r}.")
    if evaluations < 1 or population < 4:
        raise ValueError("evaluations must be at least 1, and population at least 4.")
    budget = Budget(cost, decode, dimensions, evaluations, seed)
    with suppress(BudgetExhausted):
        (OPTIMISERS[optimiser] if isinstance(optimiser, str) else optimiser)(budget, population)
    return Minimum(
        decode(budget.best), budget.best_cost, np.minimum.accumulate([*budget.costs.values()])
    )
