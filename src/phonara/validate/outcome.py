"""What is predicted: a score, or one class against the rest."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels, label_key
from phonara.cohort.plausibility import usable_numbers
from phonara.cohort.roles import Role
from phonara.cohort.vocabulary import names_classes
from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import count, listing, quoted

Task = Literal["regression", "classification"]

_ILL = re.compile(
    r"pd|pwpd?|p|parkinson.*|patients?|cases?|disease[d]?|ill|sick|severe|als|yes|y|true|pos.*"
)
_WELL = re.compile(r"hc|h|co?n?tr.*|con|co|c|health.*|normal|no.*|n|false|neg.*|mild|0")
_MOST_CODES = 10


@dataclass(frozen=True)
class Outcome:
    column: str
    task: Task
    above: float | None = None
    positive: str | None = None
    negative: str | None = None
    """Names of the two classes. The negative one may stand for several labels."""

    @property
    def is_class(self) -> bool:
        return self.task == "classification"

    @property
    def title(self) -> str:
        return self.column if self.above is None else f"{self.column} > {self.above:g}"

    def values(self, cohort: Cohort) -> np.ndarray:
        """Each row's score, or 1 and 0 for the classes; NaN where it has none."""
        if self.is_class and self.above is None:
            keys = as_labels(cohort.table[self.column]).map(label_key, na_action="ignore")
            return np.where(keys.isna(), np.nan, keys == label_key(self.positive or ""))
        scores = usable_numbers(cohort, self.column)
        return (
            scores
            if self.above is None
            else np.where(np.isnan(scores), np.nan, scores > self.above)
        )


def define_outcome(
    cohort: Cohort, target: str, above: float | None = None, positive: str | None = None
) -> Outcome:
    column, source = cohort.find(target), cohort.origin.source
    if cohort.roles[column] in (Role.PERSON, Role.FILE) or cohort.table[column].dtype.kind == "M":
        outcomes = listing(map(quoted, cohort.columns(Role.OUTCOME))) or "a score or a diagnosis"
        raise PhonaraError(f"{source}: {quoted(column)} is not an outcome. Try {outcomes}.")
    if above is not None and positive is not None:
        raise PhonaraError("--above and --positive both say what is positive. Give one of them.")
    labels = labels_of(cohort, column)
    if len(labels) < 2:
        held = f"only {quoted(labels[0])}" if labels else "no values"
        raise PhonaraError(
            f"{source}: {quoted(column)} has {held}, so there is nothing to predict."
        )

    if above is not None:
        if not cohort.is_numeric(column) or not math.isfinite(above):
            raise PhonaraError(
                f"{source}: --above needs a number and a column of scores, and {quoted(column)} "
                f"holds {listing(map(quoted, labels))}. For classes, use --positive."
            )
        return Outcome(column, "classification", above, f"above {above:g}", f"{above:g} or below")
    if positive is None and len(labels) > 2:
        is_coded = len(labels) <= _MOST_CODES and all(each.lstrip("-").isdigit() for each in labels)
        if cohort.is_numeric(column) and not (is_coded and names_classes(column)):
            return Outcome(column, "regression")
        remedy = (
            "If it is a score, add 'score' to its name" if is_coded else "Correct any misspelling"
        )
        raise PhonaraError(
            f"{source}: {quoted(column)} has {count(len(labels), 'class', 'classes')} "
            f"({listing(map(quoted, labels))}). {remedy}, or set one class against the rest with "
            "--positive LABEL."
        )
    if positive is None:
        chosen = ill_class(labels) or labels[-1]
    else:
        chosen = _stated(positive, labels, column, source)
    rest = [label for label in labels if label != chosen]
    return Outcome(
        column, "classification", None, chosen, rest[0] if len(rest) == 1 else f"not {chosen}"
    )


def labels_of(cohort: Cohort, column: str) -> list[str]:
    return list(as_labels(cohort.table[column].dropna().drop_duplicates().sort_values()))


def ill_class(labels: list[str]) -> str | None:
    """Of two labels, the word for illness, or the one that is not a word for health."""
    first, second = (
        bool(_ILL.fullmatch(each)) - bool(_WELL.fullmatch(each)) for each in map(plain_name, labels)
    )
    return None if first == second else labels[second > first]


def _stated(positive: str, labels: list[str], column: str, source: str) -> str:
    wanted = label_key(str(positive)).removesuffix(".0")
    for label in labels:
        if label_key(label) == wanted:
            return label
    raise PhonaraError(
        f"{source}: {quoted(column)} has no class {quoted(positive)}. Give --positive one of "
        f"{listing(map(quoted, labels), most=10)}."
    )
