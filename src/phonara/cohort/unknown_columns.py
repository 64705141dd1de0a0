"""Numeric columns with unknown names that may be ratings or covariates, not measures."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role, role_from_name
from phonara.cohort.scales import NO_ANSWER_CODES
from phonara.cohort.vocabulary import names_measure
from phonara.core.errors import Finding
from phonara.core.prose import listing, quoted
from phonara.core.spelling import command, option
from phonara.tasks import find_measure

_HIGHEST_RATING = 10
_HIGHEST_STAGE = 5
_MOST_NAMED = 40


def suspect_measures(
    values: Mapping[str, pd.Series],
    measures: list[str],
    stated: Collection[str],
    person: pd.Series | None,
    from_phonara: bool,
) -> dict[str, str]:
    """Each such column, and why. `from_phonara` says that `phonara measure` made the table."""
    unknown = [
        name
        for name in measures
        if name not in stated and not _is_known(name, values[name], from_phonara)
    ]
    if from_phonara:
        return dict.fromkeys(unknown, f"not made by {command('measure')}")
    fixed = _fixed_within_people(values, measures, person) if unknown else set()
    reasons = {}
    for name in unknown:
        if looks_like_rating(values[name].to_numpy()):
            reasons[name] = "a few small whole numbers, like a rating or a code"
        elif name in fixed:
            reasons[name] = "constant within each person"
    return reasons


def left_out_findings(cohort: Cohort, target: str | None = None) -> list[Finding]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in cohort.left_out.items():
        if name != target:
            by_reason.setdefault(reason, []).append(quoted(name))
    return [
        Finding(
            "columns-left-out",
            f"Not used as measures ({reason}): {listing(names, _MOST_NAMED)}. "
            f"{option('roles', {'COLUMN': 'measure'})} makes one an input, and a * in COLUMN "
            "stands for any text.",
        )
        for reason, names in by_reason.items()
    ]


def _is_known(name: str, values: pd.Series, from_phonara: bool) -> bool:
    measure = find_measure(name)
    if measure is None:
        is_sheets_copy = from_phonara and name.startswith("sheet_")
        return role_from_name(name) == Role.MEASURE or (names_measure(name) and not is_sheets_copy)
    # HTN is a name for HNR, and in a clinic's table for hypertension.
    return measure.unit != "dB" or not values.dropna().isin([0, 1]).all() or name == measure.name


def looks_like_rating(values: np.ndarray) -> bool:
    sizes = np.abs(np.unique(values[~np.isnan(values)]))
    sizes = sizes[~np.isin(sizes, NO_ANSWER_CODES)]
    if len(sizes) < 2:
        return False
    # Hoehn and Yahr's stages, and the mean of two raters, go in halves.
    step = 0.5 if sizes.max() <= _HIGHEST_STAGE else 1
    return bool(sizes.max() <= _HIGHEST_RATING and (sizes % step == 0).all())


def _fixed_within_people(
    values: Mapping[str, pd.Series], measures: list[str], person: pd.Series | None
) -> set[str]:
    """Columns that describe the person, in a table whose other columns describe recordings."""
    if person is None:
        return set()
    numbers = pd.DataFrame(np.column_stack([values[name] for name in measures]), columns=measures)
    by_person = numbers.groupby(person)
    varies = by_person.max() > by_person.min()
    if varies.any(axis=1).sum() < 5:
        return set()
    return set(numbers.columns[~varies.any() & (numbers.max() > numbers.min())])
