"""How often prediction intervals hold for people who had no part in setting their width."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phonara.validate.conformal import LEVEL
from phonara.validate.crossval import HeldOut, training_rows
from phonara.validate.study import Study


@dataclass(frozen=True, eq=False)
class Coverage:
    level: float
    width: float
    covered: float
    """The share of a person's recordings inside their interval, averaged over people."""
    by_person: np.ndarray = field(repr=False)

    @property
    def poorly_covered(self) -> int:
        """How many people have most of their recordings outside the interval."""
        return int((self.by_person < 0.5).sum())

    @property
    def spread(self) -> str:
        """How coverage varies by person, as a sentence."""
        return (
            f"By person that runs from {self.by_person.min():.0%} to {self.by_person.max():.0%}, "
            f"and is under half for {self.poorly_covered:,} of {len(self.by_person):,}."
        )

    def as_dict(self) -> dict[str, object]:
        marks = np.quantile(self.by_person, [0, 0.1, 0.5, 1]).tolist()
        return {
            "level": self.level,
            "width": self.width,
            "coverage": self.covered,
            "coverage_by_person": dict(zip(("min", "p10", "median", "max"), marks, strict=True)),
            "people_poorly_covered": self.poorly_covered,
        }


def calibrate(study: Study, held: HeldOut, rows: np.ndarray | slice = slice(None)) -> Any:
    """The outcome's uncertainty, from these rows' held-out predictions."""
    people = study.person[rows], study.groups[rows]
    return study.outcome.calibrate(study.y[rows], held.predicted[:, rows], *people)


def coverage(study: Study, held: HeldOut, uncertainty: Any = None) -> Coverage | None:
    """With no `uncertainty` given, each fold gets the one that the other folds call for."""
    if not study.outcome.has_intervals:
        return None
    found = np.empty((2, *held.folds.shape))
    for rows in (held.folds[0] == fold for fold in np.unique(held.folds[0])):
        own = uncertainty or calibrate(study, held, training_rows(study.groups, rows))
        for repeat, predicted in enumerate(held.predicted):
            found[:, repeat, rows] = study.outcome.cover(study.y[rows], predicted[rows], own)
    inside, width = found.mean(axis=1)
    if not np.isfinite(width).all():
        return None
    by_person = study.person_means(inside)
    return Coverage(LEVEL, float(width.mean()), float(by_person.mean()), by_person)
