"""Metaheuristics. Each moves a population about the unit cube until its budget is exhausted."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from phonara.learn.search.budget import Budget, BudgetExhausted

Optimiser = Callable[[Budget, int], None]
"""Takes the budget and the size of the population."""

_STRIDERS_PER_TERRITORY = 5


def random_search(budget: Budget, population: int) -> None:
    while True:
        budget.evaluate(budget.sample(population))


def colliding_bodies(budget: Budget, population: int) -> None:
    """Kaveh and Mahdavi (2014): the worse half hits the better, with decreasing restitution."""
    half = population // 2
    bodies = budget.sample(2 * half)
    while True:
        costs = budget.evaluate(bodies)
        order = costs.argsort(kind="stable")
        # Mass is 1 / cost, so costs must be above zero.
        masses = 1 / (costs[order, None] - min(costs.min(), 0) + 1e-12)
        stationary, moving = bodies[order[:half]], bodies[order[half:]]
        heavy, light, restitution = masses[:half], masses[half:], 1 - budget.progress
        velocity = (stationary - moving) / (heavy + light)
        after = np.vstack(
            [(1 + restitution) * light * velocity, (light - restitution * heavy) * velocity]
        )
        bodies = (
            np.vstack([stationary, stationary]) + budget.random.uniform(-1, 1, after.shape) * after
        )


def water_striders(budget: Budget, population: int) -> None:
    """Kaveh and Dadras Eslamlou (2020): each territory's worst courts, feeds or is replaced."""
    striders, random = budget.sample(population), budget.random
    costs, territories = budget.evaluate(striders), max(population // _STRIDERS_PER_TERRITORY, 1)

    def move(strider: int, position: np.ndarray) -> bool:
        before, position = costs[strider], position[None]
        costs[strider], striders[strider] = budget.evaluate(position)[0], position[0]
        return bool(costs[strider] < before)

    while True:
        ranked = costs.argsort(kind="stable")
        for members in (ranked[start::territories] for start in range(territories)):
            female, male = members[0], members[-1]
            low, high = striders[members].min(axis=0), striders[members].max(axis=0)
            courting, feeding, rebirth = budget.sample(3)
            courting += random.random() < 0.5  # mating fails, so he overshoots
            if move(male, striders[male] + courting * (striders[female] - striders[male])):
                continue
            if not move(male, striders[male] + 2 * feeding * (budget.best - striders[male])):
                move(male, low + rebirth * (high - low))


def _cuttlefish(budget: Budget, population: int, is_refined: bool) -> None:
    cells, group = budget.sample(population), np.arange(population)[:, None] % 4
    costs = budget.evaluate(cells)
    while True:
        best = budget.best
        reflection, visibility = budget.random.uniform(-1, 1, (2, *cells.shape))
        radius = 1 - budget.progress if is_refined else 0.5
        origin = best if is_refined else 0.5
        proposed = np.choose(
            group,
            [
                origin + reflection * (cells - origin) + (best - cells),
                best + 2 * radius * visibility * (best - cells),
                best + radius * visibility * (best - best.mean()),
                budget.sample(population),
            ],
        )
        proposed_costs = budget.evaluate(proposed)
        better = proposed_costs < costs
        cells[better], costs[better] = proposed[better], proposed_costs[better]


def cuttlefish(budget: Budget, population: int) -> None:
    """Eesa et al. (2013). A position is a reflection plus a visibility, in four groups of cells:
    about each cell, about the best, between the best and its own mean, and at random."""
    _cuttlefish(budget, population, is_refined=False)


def refined_cuttlefish(budget: Budget, population: int) -> None:
    """Our stand-in for OCFA, of which Dutta et al. give no account: `cuttlefish` that reflects
    about the best position, not the cube's centre, and whose visibility narrows with time."""
    _cuttlefish(budget, population, is_refined=True)


def grasshoppers(budget: Budget, population: int) -> None:
    """Saremi et al. (2017): a swarm about the best, repelled when near and drawn when far."""
    swarm = budget.sample(population)
    while True:
        budget.evaluate(swarm)
        comfort = 1 - (1 - 4e-5) * budget.progress
        towards = swarm - swarm[:, None]
        distance = np.linalg.norm(towards, axis=2, keepdims=True)
        scaled = 1 + 3 * distance / max(distance.max(), 1e-300)  # the force is tuned to 1 to 4
        force = 0.5 * np.exp(-scaled / 1.5) - np.exp(-scaled)
        interaction = (force * towards / np.maximum(distance, 1e-300)).sum(axis=1)
        # The published sum grows with the swarm and fades with the dimensions; this one does not.
        interaction /= max(np.abs(interaction).mean(), 1e-300)
        swarm = budget.best + comfort**2 / 2 * interaction * budget.sample(population)


def grey_wolves(budget: Budget, population: int) -> None:
    """Mirjalili et al. (2014): each wolf goes to the mean of positions about the three leaders."""
    pack = budget.sample(population)
    leaders, costs = pack[:0], np.empty(0)
    while True:
        costs, first = np.unique(np.r_[costs, budget.evaluate(pack)], return_index=True)
        leaders, costs = np.vstack([leaders, pack])[first[:3]], costs[:3]
        A, C = budget.random.random((2, len(leaders), *pack.shape))
        prey, wolves = leaders[:, None] - 0.5, pack - 0.5
        A = 2 * (1 - budget.progress) * (2 * A - 1)
        pack = 0.5 + (prey - A * np.abs(2 * C * prey - wolves)).mean(axis=0)


OPTIMISERS: dict[str, Optimiser] = {
    "cbo": colliding_bodies,
    "wsa": water_striders,
    "tcfa": cuttlefish,
    "ocfa": refined_cuttlefish,
    "mgoa": grasshoppers,
    "mgwo": grey_wolves,
    "random": random_search,
}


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
