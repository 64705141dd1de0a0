"""Rows that lack a task. Having one may predict the outcome, so a task is never imputed."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.rejections import uneven_shares
from phonara.core.errors import Finding
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option
from phonara.tasks.indices import TASKS_OF_INDEX

_FEWEST_COMPLETE = 0.75


def tasks_present(cohort: Cohort, measures: Sequence[str]) -> pd.DataFrame:
    """For each task that gives one of the measures, the rows that have it."""
    return pd.DataFrame(
        {
            name: cohort.table[list(own)].notna().any(axis=1)
            for name, own in cohort.task_sets.items()
            if set(own) & set(measures)
        },
        cohort.table.index,
    )


def rare_tasks(cohort: Cohort, rows: np.ndarray) -> list[str]:
    """The tasks to leave out. The outcome has no say in it.

    The commonest is kept. Others join it while three quarters of its rows have them all.
    """
    present = tasks_present(cohort, cohort.measures).iloc[rows]
    fewest = _FEWEST_COMPLETE * present.sum().max()
    while present.size and present.sum().max() >= fewest:
        has = present.pop(present.sum().idxmax())
        present = present[has]
    return list(present) if len(rows) else []


def patchy_indices(
    cohort: Cohort, measures: Sequence[str], rows: np.ndarray
) -> tuple[list[str], list[Finding]]:
    """The indices that some rows lack, for want of a task or of bandwidth. They are left out."""
    own = [name for name in measures if name in TASKS_OF_INDEX and cohort.task_sets]
    known = cohort.table[own].iloc[rows].count()
    patchy = [name for name in own if 0 < known[name] < len(rows)]
    if not patchy:
        return [], []
    message = (
        f"Not used, as only some of the {count(len(rows), 'row')} have them: "
        f"{listing(f'{name} ({known[name]:,})' for name in patchy)}. To use one, give "
        f"{option('inputs', patchy[0])}."
    )
    return patchy, [Finding("indices-left-out", message, "note")]


def missing_task_findings(
    cohort: Cohort, outcome: str, measures: Sequence[str], rare: Sequence[str], rows: np.ndarray
) -> Iterator[Finding]:
    """`rows` are all that have a person and an outcome."""
    unused = [name for task in rare for name in cohort.task_sets[task]]
    present = tasks_present(cohort, [*measures, *unused]).iloc[rows]
    person = cohort.person_or_row.iloc[rows]
    if rare:
        shares = listing((f"{task} ({present[task].sum():,})" for task in rare), 20)
        message = (
            f"Not used, as too few of the {count(len(rows), 'row')} have them beside the other "
            f"tasks: {shares}. To use one, give {option('inputs', rare[0])}."
        )
        yield Finding("tasks-left-out", message)
    if lacking := [
        f"{task} for {listing(person[~has].unique(), 10)}"
        for task, has in present.drop(columns=rare).items()
        if not has.all()
    ]:
        message = f"No usable {'; '.join(lacking)}. A model uses only the rows with all its tasks."
        yield Finding("missing-tasks", message)
    uneven = []
    for task, has in present.items():
        # One person's days are not independent.
        cases = pd.DataFrame({"who": person, "has": has, "y": cohort.table[outcome].iloc[rows]})
        cases = cases.groupby(["who", "y"], as_index=False)["has"].any()
        shares, is_uneven = uneven_shares(cases["y"], ~cases["has"].to_numpy())
        uneven += [f"{task} is missing for {shares}"] if is_uneven else []
    if uneven:
        message = (
            f"Having a task at all predicts {quoted(outcome)}: {'; '.join(uneven)}. No model can "
            "learn from that here, but those who have such a task are a biased sample."
        )
        yield Finding("task-predicts-outcome", message)
