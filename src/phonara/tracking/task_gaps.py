"""What a course of several tasks lacks, since a task that is not done can show no change."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.core.errors import Finding
from phonara.core.prose import count, listing
from phonara.tracking.times import days_of

_MOST_PEOPLE = 10


def task_findings(cohort: Cohort) -> Iterator[Finding]:
    """For a table whose rows are days."""
    if not cohort.task_sets:
        return
    day = pd.Series(np.floor(days_of(cohort)[0]), cohort.table.index)
    takes = cohort.table[[f"{task}.takes" for task in cohort.task_sets]]
    by_day = takes.set_axis(list(cohort.task_sets), axis=1).gt(0).groupby([cohort.person, day])
    rows, lacking = by_day.sum(), []
    for task, own in rows.items():
        missed = own.eq(0).groupby(level=0).agg(["sum", "size"]).query("sum > 0")
        if people := [
            f"{who} ({lost} of {count(of, 'day')})"
            for who, lost, of in missed.sort_values("sum", ascending=False).itertuples()
        ]:
            lacking.append(f"{task} for {listing(people, _MOST_PEOPLE)}")
    if lacking:
        message = f"No usable {'; '.join(lacking)}. Their other tasks are followed without it."
        yield Finding("missing-tasks", message)
