"""What a model is built for."""

from dataclasses import dataclass
from typing import TypeVar

from phonara.validate.study import Study

EPOCHS, QUICK_EPOCHS = 200, 20

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Setting:
    classes: int = 0
    """How many the outcome has; 0 for a score."""
    ordered: bool = False
    """Whether the classes are stages. With no classes, the score is a stage's rank."""
    rows: int
    seed: int = 0
    quick: bool = False
    """Less training, for a first look."""
    full_grid: bool = False
    """Try every candidate of the SVR grid."""
    inputs: int = 1
    input_names: tuple[str, ...] | None = None
    """If given, a user's estimator gets a data frame with these columns."""

    @classmethod
    def of(cls, study: Study, seed: int, quick: bool = False, full_grid: bool = False) -> "Setting":
        return cls(
            classes=len(study.outcome.labels),
            ordered=study.outcome.is_ordered,
            rows=len(study.y),
            seed=seed,
            quick=quick,
            full_grid=full_grid,
            inputs=len(study.inputs),
        )

    def pick(self, for_regression: T, for_classification: T) -> T:
        return for_classification if self.classes else for_regression

    @property
    def epochs(self) -> int:
        return QUICK_EPOCHS if self.quick else EPOCHS
