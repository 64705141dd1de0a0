"""A cohort and a question, as the arrays that validation works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels
from phonara.core.errors import Finding
from phonara.core.prose import listing
from phonara.learn.groups import group_codes
from phonara.validate.inputs import Input
from phonara.validate.outcomes.outcome import Outcome

PEOPLE_FOR_AN_INTERVAL = 10
CLASS_FOR_AN_INTERVAL = 5


@dataclass(frozen=True, eq=False)
class Study:
    cohort: Cohort = field(repr=False)
    outcome: Outcome
    inputs: tuple[Input, ...] = field(repr=False)
    demographics: tuple[Input, ...] = field(repr=False)
    rows: np.ndarray = field(repr=False)
    """Which of the cohort's rows are used."""
    X: np.ndarray = field(repr=False)
    age_and_sex: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    person: np.ndarray = field(repr=False)
    groups: np.ndarray = field(repr=False)
    """What a split keeps whole: a person, or several ids that may be one person."""
    exclusions: Mapping[str, int]
    findings: tuple[Finding, ...] = field(repr=False)
    input_sets: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    """The measures of each set that is compared with others."""
    site: str | None = None
    """The column whose values are left out in turn."""
    model_sets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The set that each model uses, if it does not use all the inputs."""

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @property
    def class_sizes(self) -> dict[str, int]:
        """The people in each of the outcome's parts."""
        parts = self.outcome.parts(self.y)
        return {name: len(np.unique(self.person[rows])) for name, rows in parts.items()}

    @property
    def has_enough_people(self) -> bool:
        """A bootstrap of a handful of people understates chance, so they get no interval."""
        is_thin = any(0 < size < CLASS_FOR_AN_INTERVAL for size in self.class_sizes.values())
        is_thin |= self.site is not None and self._within_site_contrast()[0] < CLASS_FOR_AN_INTERVAL
        return self.people >= PEOPLE_FOR_AN_INTERVAL and not is_thin

    @property
    def information(self) -> float:
        """The share of the evidence that is left when classes are compared only within sites."""
        return 1.0 if self.site is None else self._within_site_contrast()[1]

    def _within_site_contrast(self) -> tuple[float, float]:
        """The people outside their site's largest class; Gini impurity within sites over total."""
        if not self.outcome.labels or self.site is None:
            return self.people, 1.0
        cells = np.unique(np.c_[self.levels(self.site)[0], self.y, self.person], axis=0)
        counts = pd.crosstab(cells[:, 0], cells[:, 1]).to_numpy()
        within, total = (
            (each.sum(axis=1) - (each**2).sum(axis=1) / each.sum(axis=1)).sum()
            for each in (counts, counts.sum(axis=0, keepdims=True))
        )
        return counts.sum() - counts.max(axis=1).sum(), within / total if within else 1.0

    @property
    def can_be_judged(self) -> bool:
        return self.has_enough_people and bool(np.ptp(self.y) > 0)

    def subset(self, rows: np.ndarray) -> "Study":
        arrays = {name: getattr(self, name)[rows] for name in ("rows", "X", "age_and_sex", "y")}
        person, groups = (
            group_codes(each[rows], len(arrays["y"])) for each in (self.person, self.groups)
        )
        return replace(self, person=person, groups=groups, **arrays)

    def using(self, input_set: str) -> "Study":
        """With only that set's measures, and any age and sex that were asked for."""
        if not input_set:
            return self
        measures = set(self.input_sets[input_set])
        kept = [each.kind != "measure" or each.name in measures for each in self.inputs]
        return replace(self, inputs=tuple(compress(self.inputs, kept)), X=self.X[:, kept])

    def for_model(self, name: str) -> "Study":
        return self.using(self.model_sets.get(name, ""))

    def levels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Each row's place among a column's values, -1 if it has none; and those values."""
        codes, values = pd.factorize(self.cohort.table[column].iloc[self.rows], sort=True)
        return codes, list(as_labels(pd.Series(values)))

    def person_means(self, values: np.ndarray) -> np.ndarray:
        """Each person's mean of the values that they have; NaN if they have none."""
        known = ~np.isnan(values)
        counts = np.bincount(self.person[known], minlength=self.people)
        sums = np.bincount(self.person[known], values[known], minlength=self.people)
        return sums / np.where(counts, counts, np.nan)

    def demographic(self, kind: str) -> np.ndarray | None:
        kinds = [each.kind for each in self.demographics]
        return self.age_and_sex[:, kinds.index(kind)] if kind in kinds else None

    @property
    def demographic_words(self) -> str:
        return listing(each.kind for each in self.demographics)
