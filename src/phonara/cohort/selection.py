"""Choosing measures by name, pattern, task or features table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from phonara.cohort.lookup import match_columns, match_pattern
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted, suggestion
from phonara.core.spelling import option
from phonara.tasks import Task, all_tasks

if TYPE_CHECKING:
    from phonara.cohort.cohort import Cohort


def select_measures(cohort: Cohort, patterns: str | Iterable[str]) -> list[str]:
    measures, chosen = cohort.measures, set()
    for given in [patterns] if isinstance(patterns, str) else patterns:
        # A column's own name may hold a comma.
        parts = [given] if given in cohort.roles else given.split(",")
        for pattern in [part.strip() for part in parts if part.strip()] or [given]:
            columns = _matching(cohort, pattern)
            if not (found := set(columns) & set(measures)):
                raise PhonaraError(_no_match(cohort, pattern, columns))
            chosen |= found
    return [name for name in measures if name in chosen]


def _named_sets(cohort: Cohort) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    described = {name: cohort.measure(name).name for name in cohort.measures}
    for task in all_tasks():
        known = {measure.name for measure in task.known_measures}
        columns = [column for column, name in described.items() if name in known]
        sets.setdefault("voice" if task.medium == "audio" else "drawing", []).extend(columns)
        sets[task.name] = [name for name in columns if _may_be_of(cohort, name, task)]
    sets |= {name.casefold(): list(columns) for name, columns in cohort.feature_sets.items()}
    return {name: columns for name, columns in sets.items() if columns}


def _may_be_of(cohort: Cohort, column: str, task: Task) -> bool:
    """Drawing tasks share their measures' names, so the shape that was drawn decides."""
    shapes = [cohort.recipes[column]] if column in cohort.recipes else cohort.shapes
    return task.medium == "audio" or shapes in ([], [task.name])


def _matching(cohort: Cohort, pattern: str) -> list[str]:
    if pattern in cohort.measures:
        return [pattern]
    if "*" in pattern:
        return match_pattern(pattern, cohort.roles)
    named = _named_sets(cohort).get(pattern.casefold())
    return named or list(match_columns([pattern], cohort.roles).values())


def _no_match(cohort: Cohort, pattern: str, columns: list[str]) -> str:
    start = f"{cohort.origin.source}: {quoted(pattern)} matches no measure."
    if not columns:
        sets = list(_named_sets(cohort))
        return (
            f"{start}{suggestion(pattern, [*cohort.measures, *sets])} The measures are "
            f"{listing(map(quoted, cohort.measures), 10) or 'none'}"
            + (f", and the named sets are {listing(map(quoted, sets), 10)}." if sets else ".")
        )
    name, role = columns[0], cohort.roles[columns[0]]
    reason = f" ({cohort.left_out[name]})" if name in cohort.left_out else ""
    if name in cohort.conflicts:
        return f"{start} {cohort.conflicts[name]}"
    if role in ("age", "sex"):
        remedy = f"Add it with {option('with_', str(role))}."
    elif role in ("other", "quality") and cohort.is_numeric(name):
        remedy = f"If it is a measure, give {option('roles', {pattern: 'measure'})}."
    else:
        remedy = "It cannot be an input: choose other columns."
    return f"{start} The role of {quoted(name)} is {role}{reason}. {remedy}"
