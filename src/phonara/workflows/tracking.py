"""Following people between visits."""

import math
import os
from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.options import ReadOptions
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.core.prose import quoted
from phonara.core.workers import Progress, Workers
from phonara.tracking.backtest import Tracking, follow
from phonara.tracking.timeline import as_day
from phonara.tracking.timelines import days_of, gather
from phonara.workflows.modelling import needs_measuring
from phonara.workflows.reading import Data, as_cohort


def track(
    data: Data,
    target: str,
    *,
    visits: Data | None = None,
    people: PathLike | None = None,
    file_pattern: str | None = None,
    channel: int | None = None,
    on: str | float | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Tracking:
    """Forecast each person's next score, check the past forecasts, and flag changes of voice.

    `data` is a table of dated measures, or a folder of recordings. The scores are in it, or in the
    sheet `visits`. `on` is the date or day to forecast for. `people`, `file_pattern` and `channel`
    are those of `measure`, and the other options those of `read`.

    >>> import phonara
    >>> track(phonara.simulate_course(people=30), "motor_UPDRS").skill.voice_helped
    True
    """
    options, workers = ReadOptions(**reading), Workers(jobs, progress, scheduler)
    if not 0 <= seed < 2**32:
        raise PhonaraError(f"--seed must be from 0 to {2**32 - 1}.")
    either = replace(options, where_present=visits is not None)
    is_folder = isinstance(data, str | os.PathLike) and needs_measuring(data)
    if (people, file_pattern, channel) != (None, None, None) and not is_folder:
        raise PhonaraError(
            "--people, --file-pattern and --channel are for a folder of recordings. For a table's "
            "scores, use --visits."
        )
    sheet = None
    if visits is not None:
        sheet = as_cohort(
            visits, either if is_folder else replace(either, sheet=None), "the visits"
        )
        sheet.find(target)
    if isinstance(data, str | os.PathLike) and is_folder:
        from phonara.workflows.measuring import measure  # slow to import

        measured = measure(
            data,
            people=_roster(sheet) if people is None else people,
            file_pattern=file_pattern,
            channel=channel,
            classic=True,
            dates=options.dates,
            **vars(workers),
        )
        cohort, of_files = measured.cohort, measured.findings
    else:
        cohort, of_files = as_cohort(data, either), ()
    gathered = gather(cohort, target, sheet)
    # The visits' own finding names the people without recordings.
    told = [each for each in of_files if each.code != "unmatched-people" or people is not None]
    gathered = replace(gathered, findings=[*told, *gathered.findings])
    day = None if on is None else _day(on, days_of(cohort)[1])
    return follow(gathered, cohort.origin.source, cohort.is_simulated, day, seed, workers)


def _roster(visits: Cohort | None) -> pd.DataFrame:
    if visits is None:
        raise PhonaraError("Recordings need scores. Give a sheet of them with --visits.")
    days_of(visits)  # so that a sheet without people or days stops before any measuring
    assert visits.person is not None
    return pd.DataFrame({"person": visits.person.dropna().unique()})


def _day(on: str | float, is_dated: bool) -> float:
    try:
        day = as_day(date.fromisoformat(str(on))) if is_dated else float(on)
    except ValueError:
        day = math.nan
    if not math.isfinite(day):
        kind = "a date such as 2027-03-01" if is_dated else "a number of days"
        raise PhonaraError(f"--on takes {kind} for this table, not {quoted(on)}.")
    return day
