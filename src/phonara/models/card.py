"""What travels with a model. These classes' fields are part of the model file's format."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from phonara.validate.inputs import Input
from phonara.validate.outcome import Outcome


@dataclass(frozen=True)
class Score:
    """A value with its 95% interval. Each is None where the data could not give it."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Interval:
    level: float
    half_width: float
    floor: float | None
    """0 for a UPDRS score, below which nothing is predicted."""

    @property
    def is_valid(self) -> bool:
        return (
            0 < self.level < 1
            and 0 <= self.half_width < math.inf
            and math.isfinite(self.floor or 0)
        )


@dataclass(frozen=True)
class Calibration:
    """A sigmoid on the model's log odds, fitted to held-out people."""

    slope: float
    intercept: float
    prevalence: float

    @property
    def is_valid(self) -> bool:
        return 0 < self.prevalence < 1 and math.isfinite(self.slope + self.intercept)


@dataclass(frozen=True)
class Validation:
    """Totals and scores only: findings' messages may name people, so only their codes are kept."""

    verdict: str
    split: str
    rows: int
    people: int
    beats_baseline: bool
    adds_to_demographics: bool | None
    scores: Mapping[str, Score]
    person_scores: Mapping[str, Score]
    baseline_scores: Mapping[str, Score]
    findings: tuple[str, ...]
    seed: int
    data_sha256: str
    simulated: bool


@dataclass(frozen=True)
class ModelCard:
    """Everything about a model but how it predicts."""

    name: str
    outcome: Outcome
    inputs: tuple[Input, ...]
    uncertainty: Interval | Calibration
    validation: Validation
    versions: Mapping[str, str]
    conditions: Mapping[str, tuple[str, ...]] = field(
        default_factory=lambda: {"recipe": ("unknown",)}
    )
    """The recipes, bandwidths and compressions of the training rows. Format 1 knew of none."""
    tied_to_versions: bool = False
    """Whether the estimator is kept as objects, which other `versions` may not rebuild."""
