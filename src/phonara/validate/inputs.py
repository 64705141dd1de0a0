"""A model's inputs: finding them in a table, and knowing the values it was trained on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.lookup import match_columns
from phonara.cohort.plausibility import usable_numbers
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.tasks import find_measure

_WORDS_FOR_SEX = ("female", "male")
_SMALLEST_SHARE = 0.05

Patterns = str | Sequence[str]
InputChoice = Patterns | Mapping[str, Patterns] | None


@dataclass(frozen=True)
class Input:
    name: str
    kind: Literal["measure", "age", "sex"]
    low: float
    high: float
    """The least and the greatest value in training."""
    levels: tuple[str, ...] = ()
    """For sex, the labels coded 0 and 1."""
    recipe: str | None = None
    median: float | None = None
    """In training. Model files before format 4 lack it."""

    def is_far(self, values: np.ndarray) -> np.ndarray:
        """Beyond the training range by over its width, impossible, or tiny as in other units."""
        width = self.high - self.low
        far = (values < self.low - width) | (values > self.high + width)
        measure = find_measure(self.name)
        if measure and measure.unit in ("fraction", "s") and self.low > 0:
            far |= values < _SMALLEST_SHARE * self.low
        if measure and measure.possible[0] <= self.low and self.high <= measure.possible[1]:
            far |= (values < measure.possible[0]) | (values > measure.possible[1])
        return far


def input_sets(cohort: Cohort, chosen: InputChoice) -> dict[str, list[str]]:
    """The measures of each named set, or of one with no name."""
    if chosen is None:
        return {"": cohort.default_inputs}
    named = chosen if isinstance(chosen, Mapping) else {"": chosen}
    if not named or not all(map(len, named.values())):
        raise PhonaraError(f"{option('inputs')} has an empty set. Give it a name or a pattern.")
    try:
        return {str(name): cohort.select(patterns) for name, patterns in named.items()}
    except PhonaraError as error:
        raise PhonaraError(f"{error} Change {option('inputs')}.") from None


def parse_input_sets(texts: Sequence[str]) -> InputChoice:
    """Patterns as they are typed. `NAME=PATTERN` adds to a set of that name.

    >>> parse_input_sets(["voice=jitter*", "voice=hnr", "pen=drawing"])
    {'voice': ['jitter*', 'hnr'], 'pen': ['drawing']}
    """
    sets: dict[str, list[str]] = {}
    for text in texts:
        name, pattern = text.split("=", 1) if re.match(r"[\w +-]+=", text) else ("", text)
        sets.setdefault(name.strip(), []).append(pattern)
    if "" in sets and len(sets) > 1:
        raise PhonaraError(
            f"{option('inputs')}: name every set, as in voice=vowel, or none. "
            f"{quoted(sets[''][0])} has no name."
        )
    return sets or None


def describe_inputs(cohort: Cohort, columns: Sequence[str], rows: np.ndarray) -> list[Input]:
    """Those of the columns that vary over the rows, with their ranges."""
    inputs = []
    for name in columns:
        role, levels = cohort.roles[name], _sex_levels(cohort, name)
        values = _values(cohort, name, levels)[rows]
        known = values[~np.isnan(values)]
        if len(known) and known.min() < known.max():
            kind = "age" if role == Role.AGE else "sex" if role == Role.SEX else "measure"
            low, median, high = np.quantile(known, [0, 0.5, 1]).tolist()
            inputs.append(Input(name, kind, low, high, levels, cohort.recipes.get(name), median))  # type: ignore[arg-type]
    return inputs


def locate_inputs(cohort: Cohort, inputs: Sequence[Input]) -> dict[str, str]:
    """For each input that the table has, its column there."""
    found = match_columns([each.name for each in inputs if each.kind == "measure"], cohort.roles)
    for each in inputs:
        if each.kind != "measure" and (column := cohort.column(Role(each.kind))):
            found[each.name] = column
    return found


def mismatch(cohort: Cohort, wanted: Input, column: str) -> str | None:
    """Why a column of the right name does not hold what the model learned from, if it does not."""
    recipe = cohort.recipes.get(column)
    if wanted.recipe and recipe and recipe != wanted.recipe:
        return f"{column} was computed by {recipe} recipe, and the model's by {wanted.recipe}"
    levels = _sex_levels(cohort, column)
    if levels and not set(levels) & set(wanted.levels):
        return f"{column} is coded {listing(levels)}, and the model's {listing(wanted.levels)}"
    return None


def input_matrix(cohort: Cohort, inputs: Sequence[Input], as_written: bool = False) -> np.ndarray:
    """The inputs, of shape (rows, inputs). Stray impossible values are NaN unless `as_written`."""
    found = locate_inputs(cohort, inputs)
    if absent := [each.name for each in inputs if each.name not in found]:
        raise PhonaraError(
            f"{cohort.origin.source} lacks {quoted_list(absent, most=10)}, which the "
            f"model needs. Add the columns, join their table with {option('features')}, or train "
            f"without them by {option('inputs')}."
        )
    columns = [_values(cohort, found[each.name], each.levels, as_written) for each in inputs]
    return np.column_stack(columns) if columns else np.empty((cohort.rows, 0))


def _sex_levels(cohort: Cohort, column: str) -> tuple[str, ...]:
    if cohort.roles[column] != Role.SEX or cohort.sex is None:
        return ()
    commonest = tuple(sorted(cohort.sex.value_counts().index[:2]))
    return _WORDS_FOR_SEX if set(commonest) & set(_WORDS_FOR_SEX) else commonest


def _values(
    cohort: Cohort, column: str, levels: tuple[str, ...], as_written: bool = False
) -> np.ndarray:
    if levels and cohort.sex is not None:
        values = cohort.sex.map({level: code for code, level in enumerate(levels)}).astype(float)
    elif cohort.is_numeric(column):
        values = cohort.table[column] if as_written else pd.Series(usable_numbers(cohort, column))
    else:
        return np.full(cohort.rows, np.nan)
    if cohort.person is not None and cohort.roles[column] in (Role.AGE, Role.SEX):
        # Often given on a person's first row only. It is their own, so nothing leaks.
        values = values.fillna(values.groupby(cohort.person).transform("first"))
    return values.to_numpy()
