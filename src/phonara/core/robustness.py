"""How each measure bears a room, a telephone and codecs, and the rule that calls it robust.

benchmarks/robustness.py writes the figures.
"""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FIGURES = Path(__file__).with_name("robustness.csv")

_LEAST_ICC = 0.8
_MOST_BIAS_SD = 0.25
_LEAST_MEASURED = 0.9
_FEWEST_PAIRS = 20


@dataclass(frozen=True)
class Agreement:
    """Between real recordings and their copies under one condition. None if it cannot be had."""

    pairs: int
    """Of original and copy that both have a value."""
    accepted: float | None
    """The share of copies that were not rejected, where the original has a value."""
    measured: float | None
    """The share of the same copies that have a value."""
    icc: float | None
    """ICC(2,1), followed by its 95% interval."""
    icc_low: float | None
    icc_high: float | None
    bias: float | None
    """The mean of the copy less the original, in the measure's unit."""
    bias_sd: float | None
    """The same, in standard deviations between people."""

    @property
    def passes(self) -> bool:
        # A rejected copy gets a reason and no number, so it does not count against a measure.
        return (
            self.pairs >= _FEWEST_PAIRS
            and (self.icc or 0) >= _LEAST_ICC
            and abs(self.bias_sd or 0) <= _MOST_BIAS_SD
            and (self.measured or 0) >= _LEAST_MEASURED * (self.accepted or 1)
        )


@dataclass(frozen=True)
class Robustness:
    """Of one measure in one task."""

    task: str
    recipe: str
    benchmarked_on: str
    """The task whose recordings were used."""
    measure: str
    conditions: Mapping[str, Agreement]

    @property
    def is_robust(self) -> bool:
        return all(each.passes for each in self.conditions.values())


def is_benchmarked(item: str) -> bool:
    """Of vowels, only /a/ is. A telephone cuts into the others' F1, and can double their pitch."""
    return not re.fullmatch("[eiou]+", item)


@cache
def benchmarked() -> tuple[Robustness, ...]:
    found: dict[tuple[str, str, str, str], dict[str, Agreement]] = {}
    for row in csv.DictReader(FIGURES.read_text(encoding="utf-8").splitlines()):
        key = row.pop("task"), row.pop("recipe"), row.pop("benchmarked_on"), row.pop("measure")
        condition, pairs = row.pop("condition"), int(row.pop("pairs"))
        numbers = {name: float(cell) if cell else None for name, cell in row.items()}
        found.setdefault(key, {})[condition] = Agreement(pairs, **numbers)
    return tuple(Robustness(*key, conditions) for key, conditions in found.items())
