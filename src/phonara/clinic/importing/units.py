"""Jitter and shimmer, which programs give as fractions or in percent, as fractions."""

import re

import pandas as pd

from phonara.clinic.importing.cells import Cells, where
from phonara.core.errors import PhonaraError
from phonara.core.measure import Measure
from phonara.core.prose import quoted

# Voices have a median below the first as a fraction, and above the second in percent.
_UNCLEAR = {"jitter": (0.04, 0.1), "shimmer": (0.3, 0.5)}
# Units differ by 100. No value in Telemonitoring is 30 times its column's median.
_UNIT_RATIO = 50


def as_fractions(cells: Cells, column: str, measure: Measure, values: pd.Series) -> pd.Series:
    """By the values, since a heading's % may stand over fractions. Other measures are left."""
    limits = _UNCLEAR.get(measure.name.partition("_")[0])
    if not (measure.percent and limits and (values > 0).any()):
        return values
    median = values[values > 0].quantile(0.5, interpolation="lower")
    is_unclear = limits[0] < median <= limits[1] and column != measure.name
    if is_unclear and not re.search("%|percent", column.casefold()):
        raise PhonaraError(
            f"Column {quoted(column)} could hold fractions or percent. In the file, add (%) to its "
            f"heading, or for fractions name it {measure.name}."
        )
    is_percent = is_unclear or median > limits[1]
    is_apart = (values > 0) & ~values.between(median / _UNIT_RATIO, median * _UNIT_RATIO)
    problem = "This seems to be in another unit than the rest of its column."
    values = cells.bad.without(column, values, where(is_apart, problem))
    if is_percent:
        cells.notes.append(f"{quoted(column)} is read as percent, and stored as a fraction.")
    return values / 100 if is_percent else values
