"""Prediction intervals from the errors made on held-out people."""

import math
from dataclasses import dataclass, field

import numpy as np

from phonara.learn.groups import group_codes, group_weights
from phonara.validate.crossval import HeldOut
from phonara.validate.study import Study

LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Coverage:
    """How the intervals fared on people who had no part in setting their width."""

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


def half_width(errors: np.ndarray, groups: np.ndarray, level: float = LEVEL) -> float:
    """The error that a new person's recording stays within, with probability `level`.

    This is hierarchical conformal prediction (Lee, Barber and Willett 2023): each of the n people
    has weight 1 / (n + 1), shared among their errors, and the new person's share lies at infinity.
    `errors` has shape (repeats, rows). With too few people for the level, the result is infinite.
    """
    codes = group_codes(groups, errors.shape[1])
    weights = np.tile(group_weights(codes), len(errors)) / (len(errors) * (codes.max() + 2))
    sizes = np.abs(errors).ravel()
    order = np.argsort(sizes)
    enough = np.searchsorted(np.cumsum(weights[order]), level - 1e-9)
    return float(sizes[order[enough]]) if enough < len(sizes) else math.inf


def cross_validated_coverage(study: Study, held: HeldOut) -> Coverage | None:
    """Each fold's people are given the width that the other folds' errors call for."""
    errors = held.predicted - study.y
    reach = np.empty(len(study.y))
    for fold in np.unique(held.folds[0]):
        others = held.folds[0] != fold
        reach[~others] = half_width(errors[:, others], study.groups[others])
    return coverage(study, errors, reach)


def coverage(study: Study, errors: np.ndarray, reach: np.ndarray | float) -> Coverage | None:
    if not np.isfinite(reach).all():
        return None
    inside = (np.abs(errors) <= reach).mean(axis=0)
    by_person = np.bincount(study.person, inside) / np.bincount(study.person)
    return Coverage(LEVEL, 2 * float(np.mean(reach)), float(by_person.mean()), by_person)
