"""Recordings, arrays and pictures to a table of measures."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from phonara.cohort.days import by_day
from phonara.cohort.lookup import match_columns
from phonara.cohort.measured import measured_cohort
from phonara.cohort.names.bids import participants_file
from phonara.cohort.names.files import FileNames
from phonara.cohort.names.recorded import resolve_times
from phonara.cohort.names.task_sources import stated_tasks, task_findings, with_source
from phonara.cohort.names.tasks import Stated
from phonara.cohort.options import DecimalMark
from phonara.cohort.rejections import rejections
from phonara.cohort.roles import Role
from phonara.cohort.sheets import Sheets, as_sheets, join_sheets
from phonara.core.collection import (
    AUDIO_SUFFIXES,
    Found,
    Source,
    as_paths,
    collect,
    skipped_findings,
)
from phonara.core.errors import Bug, Finding, PhonaraError
from phonara.core.files import PathLike, check_outputs, csv_text, is_stream, write_atomically
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option, spelled
from phonara.core.workers import Progress, Workers
from phonara.tables.dates import DateOrder
from phonara.tasks import (
    Task,
    default_task,
    distinct_tasks,
    find_measure,
    find_task,
)
from phonara.tasks.task import Options, Row
from phonara.voice.arrays import are_paths, collect_arrays
from phonara.workflows.measurements import Measurements
from phonara.workflows.reading import given_read_options
from phonara.workflows.textgrids import TextGrids

Inputs = PathLike | Sequence[PathLike] | ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]

_CRASHED = {
    "quality": "rejected",
    "reason": "Crashed: it ended the process that was measuring it, twice. Save it again as a WAV "
    "or a PNG, and report this if other programs open it.",
}


@spelled(reader="measure")
def measure(
    paths: Inputs,
    *,
    rate: float | None = None,
    task: str | None = None,
    people: Sheets = None,
    per: Literal["recording", "day", "person"] = "recording",
    file_pattern: str | None = None,
    channel: int | None = None,
    output: PathLike | None = None,
    textgrids: PathLike | None = None,
    corrections: PathLike | None = None,
    classic: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    person: str | None = None,
    person_pattern: str | None = None,
    one_row_per_person: bool = False,
    roles: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
) -> Measurements:
    """Measure the speech, or the traced spiral or meander, in each file or array.

    Parameters
    ----------
    paths : path, array, list of either, or dict of arrays by name
        Files, or folders to search. An array is one recording, of shape (samples,), (samples,
        channels) or (channels, samples): floats from -1 to 1, or integers on their type's scale.
    rate : int, optional
        The arrays' sample rate in hertz.
    task : str, optional
        What the person was asked to do: 'vowel', 'syllables', 'reading', 'monologue', 'spiral' or
        'meander'. By default a sheet's `task` column says, or the file's or its folder's name;
        failing those, a sound is a vowel. A picture's shape is recognised.
    people : path, DataFrame or list of them, optional
        Participant sheets, whose columns are joined to the files, or to a dict of arrays.
    per : {'recording', 'day', 'person'}
        What a row is. By day or person, takes are averaged and columns are `task.measure`.
    file_pattern : str, optional
        Where a path holds the id, the date or the task, as in ``"{id}_{date}_{task}"``.
    channel : int, optional
        The speaker's channel, counted from 1.
    output : path, optional
        Also save the table here as CSV. An interrupted run then resumes.
    textgrids : path, optional
        A folder in which to write each recording's marks, for Praat. Edited ones are kept.
    corrections : path, optional
        A folder of TextGrids. Those that have been edited are measured as they are marked.
    classic : bool, default False
        Only the vowel's 19 classic measures, which is quicker.
    jobs : int, default 1
        Processes to use; -1 for all cores.
    scheduler : str, optional
        The address of a Dask scheduler.
    progress : callable, optional
        Called with a stage's name, the steps done and their total.
    person, person_pattern, one_row_per_person, roles, ignore, missing, sheet, decimal, dates
        How to read `people`, as in `read`.

    Returns
    -------
    Measurements
        Its `table` has a row for each file: the measures, or the reason for none.

    Examples
    --------
    >>> from phonara.voice.synthesis import synthesise
    >>> samples = synthesise(f0_hz=210, rate_hz=16_000).samples
    >>> round(measure(samples, rate=16_000, classic=True).table["f0_mean"][0])
    210
    >>> result = measure("voices/", people="people.xlsx")  # doctest: +SKIP
    """
    reading = given_read_options(locals())
    if channel is not None and channel < 1:
        raise PhonaraError(f"{option('channel')} takes a channel's number, from 1.")
    if per not in ("recording", "day", "person"):
        raise PhonaraError(f"{option('per')} takes recording, day or person, not {quoted(per)}.")
    chosen = None if task is None else find_task(task)
    given: Any = list(paths) if isinstance(paths, Iterator) else paths  # such as Path.glob()
    sheets = as_sheets(people)
    if are_paths(given):
        if rate is not None:
            raise PhonaraError(f"A file states its own sample rate. Leave out {option('rate')}.")
        found, others = collect(given, chosen.medium if chosen else None)
        journal = None if output is None or is_stream(output) else Path(f"{output}.resume")
        names = FileNames.of([each.name for each in found], as_paths(given), file_pattern)
        sheets = sheets or as_sheets(participants_file(as_paths(given), names))
        ours = {os.path.realpath(each) for each in (*_files(sheets), output, journal) if each}
        notes = skipped_findings([f for f in others if os.path.realpath(f.path) not in ours])
        places: list[PurePath] = [Path(each.path).absolute() for each in found]
    else:
        if chosen and chosen.medium != "audio":
            raise PhonaraError(f"An array is taken for sound. Give each {chosen.name} as a file.")
        if (sheets or file_pattern) and not isinstance(given, Mapping):
            raise PhonaraError("Arrays need names to say whose they are. Give a dict by name.")
        (found, notes), journal = collect_arrays(given, rate), None
        places = [_as_file_name(each.name) for each in found]
        names = FileNames.of([each.as_posix() for each in places], pattern=file_pattern)
        names = replace(names, shown=[each.name for each in found])
    check_outputs([output], [*_files(sheets), *(each.path for each in found if not each.samples)])
    joined = join_sheets(sheets, reading, places, names)
    if per != "recording" and joined.person.isna().all():
        raise PhonaraError(
            f"{option('per', per)} needs to know whose each file is. Give "
            f"{option('people', 'SHEET')} or {option('file_pattern', 'PATTERN')}."
        )
    ignored = match_columns(["task", "item"], reading.ignore)
    in_sheet = joined.tasks.assign(**dict.fromkeys(ignored, ""))
    said = stated_tasks(names, places, in_sheet, joined.person, task, per != "recording")
    stated = [
        own if each.medium == "audio" else None for each, own in zip(found, said, strict=True)
    ]

    options = Options(channel=channel, classic=classic)
    tasks = tuple(
        replace(
            _task_of(each, its, chosen),
            options=replace(options, item=its.item if its else "", **own),
        )
        for each, its, own in zip(found, stated, joined.settings, strict=True)
    )
    grids = TextGrids.plan(found, places, textgrids, corrections)
    tasks, workers = grids.correcting(tasks), Workers(jobs, progress, scheduler)
    own = _measure_all(found, tasks, stated, workers, journal)
    notes = [*notes, *grids.write(found, tasks, list(own["reason"]), workers)]
    for row, reason in own["reason"].dropna().items():
        own.loc[row, "reason"] = with_source(reason, stated[row], task)
    own["recorded_at"], of_dates = resolve_times(
        names,
        joined.named,
        own["recorded_at"],
        joined.time_of_file,
        joined.time_of_person,
        joined.person,
    )
    table = pd.concat([own.iloc[:, :2], joined.columns, own.iloc[:, 2:]], axis=1)
    cohort = rows = measured_cohort(table, set(map(type, tasks)), joined)
    shown = table
    if per != "recording":
        rows = by_day(cohort, per_person=per == "person")
        shown, notes = rows.table.copy(), [*notes, *rows.findings]
    if output is not None:
        write_atomically(output, csv_text(shown))
    if journal:
        journal.unlink(missing_ok=True)  # another run with this output may have finished first
    findings = (
        *joined.findings,
        *notes,
        *task_findings(
            [its for each, its in zip(found, stated, strict=True) if each.medium == "audio"],
            (chosen or find_task("vowel")).name,
        ),
        *of_dates,
        *_shared_recordings(own, joined.person),
        *(each for outcome in cohort.columns(Role.OUTCOME) for each in rejections(cohort, outcome)),
    )
    return Measurements(shown, table, tuple(found), tasks, findings, rows)


def _files(sheets: Sequence[PathLike | pd.DataFrame]) -> list[PathLike]:
    return [each for each in sheets if not isinstance(each, pd.DataFrame)]


def _task_of(file: Found, stated: Stated | None, chosen: Task | None) -> Task:
    if stated and stated.is_known:
        return find_task(stated.task)
    return chosen or default_task(file.medium)


def _as_file_name(name: str) -> PurePath:
    """Names are matched without their suffix, and the end of `P01.2` is none."""
    return PurePath(name if PurePath(name).suffix.lower() in AUDIO_SUFFIXES else f"{name}.wav")


def _measure_all(
    found: Sequence[Found],
    tasks: Sequence[Task],
    stated: Sequence[Stated | None],
    workers: Workers,
    journal: Path | None,
) -> pd.DataFrame:
    refusals = [each.refusal if each else None for each in stated]

    def job(index: int) -> Callable[[], Row]:
        file = found[index]
        if refusals[index]:
            return partial(dict, quality="rejected", reason=refusals[index])
        return partial(_measure_one, tasks[index], file.source, file.name, _exists(file.source))

    keys = [
        f"{task.recipe} {task.options} {each.name if each.samples else _file_version(each.path)}"
        for each, task in zip(found, tasks, strict=True)
    ]
    keys = [key + (refusal or "") for key, refusal in zip(keys, refusals, strict=True)]
    kinds = distinct_tasks(tasks)
    text = {"recorded_at", "quality", "reason", "flags"}.union(*(t.text_details for t in kinds))
    # Columns, not a dictionary a row, keep a large batch small.
    cells = {
        name: np.full(len(found), np.nan, object if name in text else float)
        for name in ("recorded_at", *(name for task in kinds for name in task.columns))
    }
    for index, row in workers.resume("Measuring", keys, job, journal, _CRASHED):
        for name, value in row.items():
            if name in cells:
                cells[name][index] = value
    table = pd.DataFrame({"file": [each.name for each in found]} | cells)
    asked = [its or Stated(task.name) for its, task in zip(stated, tasks, strict=True)]
    table.insert(2, "task", [each.task for each in asked])
    table.insert(3, "item", [each.item or None for each in asked])
    if "shape" in table:
        table["task"] = table["task"].mask(
            table["task"] == default_task("picture").name, table["shape"]
        )
    return table.astype(dict.fromkeys((*text, "task", "item"), "str"))


def _exists(source: Source) -> bool:
    return isinstance(source, Path) and os.path.exists(source)  # noqa: PTH110 (it never raises)


def _measure_one(task: Task, source: Any, name: str, was_there: bool) -> Row:
    """Neither a bug nor a cluster's worker that cannot see the file makes it a bad recording."""
    if was_there and not _exists(source):
        raise PhonaraError(
            f"A worker cannot find {source}. It was moved, or that machine does not share the "
            "folder."
        )
    try:
        return {
            column: value if isinstance(value, str) else float(f"{value:.9g}")
            for column, value in task.measure_file(source).items()
            if value is not None
        }
    except (PhonaraError, MemoryError):
        raise
    except Exception as error:
        raise Bug(
            f"A bug in Phonara stopped it measuring {name} ({type(error).__name__}: {error}). The "
            "file is not at fault."
        ) from error


def _file_version(path: str) -> str:
    """Changes when the file does."""
    try:
        about = Path(path).stat()
    except OSError:
        return path
    return f"{about.st_size} {about.st_mtime_ns} {os.path.realpath(path)}"


def _shared_recordings(table: pd.DataFrame, person: pd.Series) -> list[Finding]:
    """Equal measures to nine digits are the same sound or picture, whatever the file's format."""
    measures = list(filter(find_measure, table))
    known = table[(table["quality"] == "ok") & person.notna()]
    copies = known.groupby(pd.util.hash_pandas_object(known[measures], index=False), sort=False)
    shared = [
        " = ".join(f"{table['file'][row]} ({person[row]})" for row in rows)
        for rows in copies.groups.values()
        if len(rows) > 1 and person[rows].nunique() > 1
    ]
    message = (
        f"{count(len(shared), 'recording')} under two people: {listing(shared, len(shared))}. "
        "Remove the copies that are not their own."
    )
    return [Finding("shared-recordings", message)] if shared else []
