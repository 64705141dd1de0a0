"""An objective on the unit cube, with a budget of evaluations."""

from collections.abc import Callable, Hashable

import numpy as np

_PROPOSALS_PER_EVALUATION = 10


class BudgetExhausted(Exception):
    """Ends the search."""


class Budget:
    """Evaluates positions and keeps the best, until it raises `BudgetExhausted`.

    `decode` turns a position into the candidate that `cost` is given. A candidate met before is not
    evaluated again and is not charged, but a search that proposes little else is ended.
    """

    def __init__(
        self,
        cost: Callable[..., float],
        decode: Callable[[np.ndarray], Hashable],
        dimensions: int,
        evaluations: int,
        seed: int,
    ) -> None:
        self.dimensions, self.random = dimensions, np.random.default_rng(seed)
        self.costs: dict[Hashable, float] = {}
        self.best, self.best_cost = np.full(dimensions, 0.5), np.inf
        self._cost, self._decode, self._evaluations, self._proposals = cost, decode, evaluations, 0

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return max(len(self.costs), self._proposals / _PROPOSALS_PER_EVALUATION) / self._evaluations

    def sample(self, count: int) -> np.ndarray:
        return self.random.random((count, self.dimensions))

    def evaluate(self, positions: np.ndarray) -> np.ndarray:
        """Each row's cost. Rows outside the cube are first clipped to it, in place."""
        return np.array(
            [self._evaluate_one(each) for each in np.clip(positions, 0, 1, out=positions)]
        )

    def _evaluate_one(self, position: np.ndarray) -> float:
        if self.progress >= 1:
            raise BudgetExhausted
        self._proposals += 1
        candidate = self._decode(position)
        if (cost := self.costs.get(candidate)) is None:
            cost = self.costs[candidate] = float(self._cost(candidate))
            if not np.isfinite(cost):
                raise ValueError(f"The cost of {candidate} is {cost}.")
        if cost < self.best_cost:
            self.best, self.best_cost = position.copy(), cost
        return cost
