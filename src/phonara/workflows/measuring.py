"""Recordings and pictures to a table of measures."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.build import build_cohort
from phonara.cohort.cohort import Cohort
from phonara.cohort.names.files import FileNames
from phonara.cohort.names.recorded import settle_times
from phonara.cohort.options import ReadOptions
from phonara.cohort.rejections import rejections
from phonara.cohort.roles import Role, is_known_name
from phonara.cohort.sheet import Joined, join_sheet, without_sheet
from phonara.core.collection import Found, as_paths, collect, passed_over_findings
from phonara.core.errors import Bug, Finding, PhonaraError
from phonara.core.files import PathLike, check_outputs, csv_text, is_stream, write_atomically
from phonara.core.prose import count, listing
from phonara.core.workers import Progress, Workers
from phonara.drawing import glossary as drawing
from phonara.tables.frames import table_from_frame
from phonara.tables.reader import read_table
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tasks.vowel_measures import CLASSIC
from phonara.voice.analysis import Overrides, Row, measure_file
from phonara.voice.recipe import (
    CONDITION_COLUMNS,
    RECIPE,
    SETTING_COLUMNS,
    STATUS_COLUMNS,
    TEXT_COLUMNS,
)

_ABOUT = (*STATUS_COLUMNS, *SETTING_COLUMNS, *CONDITION_COLUMNS)
_OF_PICTURES = (*STATUS_COLUMNS, *drawing.CONDITION_COLUMNS, *drawing.MEASURE_NAMES)
_RESERVED = ("file", "recorded_at", *_ABOUT, *(each.name for each in VOWEL.measures), *_OF_PICTURES)
_MEASURES = {*(each.name for each in CLASSIC), *drawing.MEASURE_NAMES}
_TEXT = (*TEXT_COLUMNS, "shape")
_CRASHED = {
    "quality": "rejected",
    "reason": "Crashed: it ended the process that was measuring it, twice. Save it again as a WAV "
    "or a PNG, and report this if other programs open it.",
}


@dataclass(frozen=True, eq=False)
class Measurements:
    table: pd.DataFrame = field(repr=False)
    """One row a file, as in the CSV. The sheet's columns are text."""
    paths: tuple[str, ...] = field(repr=False)
    findings: tuple[Finding, ...]

    @cached_property
    def cohort(self) -> Cohort:
        return _as_cohort(self.table)

    def write_report(
        self, path: PathLike, *, jobs: int = 1, progress: Progress | None = None
    ) -> None:
        """One HTML file that shows what was measured in each recording or picture."""
        from phonara.report.recordings import write_recordings_report  # slow to import

        check_outputs([path], self.paths)
        write_recordings_report(
            self.table, self.paths, self.findings, path, Workers(jobs, progress)
        )

    def write_overlays(
        self, folder: PathLike, *, jobs: int = 1, progress: Progress | None = None
    ) -> None:
        """For each picture, a PNG with the lines that were found in it."""
        from phonara.report.drawings import write_overlays  # slow to import

        write_overlays(
            dict(zip(self.paths, self.table["file"], strict=True)),
            Path(folder),
            Workers(jobs, progress),
        )


def measure(
    paths: PathLike | Sequence[PathLike],
    *,
    people: PathLike | pd.DataFrame | None = None,
    file_pattern: str | None = None,
    channel: int | None = None,
    output: PathLike | None = None,
    classic: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Measurements:
    """Measure the sustained vowel, or the traced spiral or meander, in each file and folder.

    `people` is a participant sheet, read with the options of `read`. `file_pattern` says where a
    path holds the id or the date, as in `"visit*/{id}_{date}"`. `channel`, from 1, is the
    speaker's. With `output` the table is also saved there, and an interrupted run resumes.
    `classic` keeps to the 19 classic measures.
    """
    workers, options = Workers(jobs, progress, scheduler), ReadOptions(**reading)
    if channel is not None and channel < 1:
        raise PhonaraError("--channel takes a channel's number, from 1.")
    found, others = collect(paths)
    sheet_file = None if isinstance(people, pd.DataFrame) else people
    check_outputs([output], [sheet_file, *(each.path for each in found)])
    names = FileNames.of([each.name for each in found], as_paths(paths), file_pattern)
    joined = _join(people, options, found, names)
    journal = None if output is None or is_stream(output) else Path(f"{output}.resume")

    settings = joined.settings.fillna({"channel": channel or np.nan}).to_numpy()
    table = _measure_all(found, settings, classic, workers, journal)
    table["recorded_at"], of_dates = settle_times(
        names,
        joined.named,
        table["recorded_at"],
        joined.time_of_file,
        joined.time_of_person,
        joined.person,
    )
    table = pd.concat([table.iloc[:, :2], joined.columns, table.iloc[:, 2:]], axis=1)
    if output is not None:
        write_atomically(output, csv_text(table))
    if journal:
        journal.unlink(missing_ok=True)  # another run with this output may have finished first
    ours = {os.path.realpath(each) for each in (sheet_file, output, journal) if each}
    findings = (
        *joined.findings,
        *passed_over_findings([each for each in others if os.path.realpath(each.path) not in ours]),
        *of_dates,
        *_same_under_two_people(table, joined.person),
        *_rejections(table, joined),
    )
    return Measurements(table, tuple(each.path for each in found), findings)


def _join(
    people: PathLike | pd.DataFrame | None,
    options: ReadOptions,
    found: Sequence[Found],
    names: FileNames,
) -> Joined:
    if people is None:
        return without_sheet(names, options.dates)
    if isinstance(people, pd.DataFrame):
        table = table_from_frame(people, "the sheet")
    else:
        table = read_table(Path(people), is_known_name, options.sheet)
    paths = [Path(each.path).absolute() for each in found]
    return join_sheet(table, options, paths, names, _RESERVED)


def _measure_all(
    found: Sequence[Found],
    settings: np.ndarray,
    classic: bool,
    workers: Workers,
    journal: Path | None,
) -> pd.DataFrame:
    def task_for(index: int) -> Callable[[], Row]:
        if found[index].is_picture:
            from phonara.drawing.analysis import measure_picture_file  # slow to import

            return _of_file(measure_picture_file, found[index])
        *chosen, channel = (None if np.isnan(each) else each for each in settings[index].tolist())
        overrides = replace(Overrides(*chosen), channel=None if channel is None else int(channel))
        return _of_file(partial(measure_file, overrides=overrides, classic=classic), found[index])

    keys = [
        f"{RECIPE} {drawing.recipe()} {classic} {own.tolist()} {_version_of(each.path)}"
        for each, own in zip(found, settings, strict=True)
    ]
    columns = ["recorded_at"]
    if not all(each.is_picture for each in found):
        columns += [*_ABOUT, *(each.name for each in (CLASSIC if classic else VOWEL.measures))]
    if any(each.is_picture for each in found):
        columns += _OF_PICTURES
    # Columns, not a dictionary a row, keep a large batch small.
    cells = {
        name: np.full(len(found), np.nan, object if name in _TEXT else float) for name in columns
    }
    for index, row in workers.resume("Measuring", keys, task_for, journal, _CRASHED):
        for name, value in row.items():
            if value is not None and name in cells:
                cells[name][index] = value if isinstance(value, str) else float(f"{value:.9g}")
    table = pd.DataFrame({"file": [each.name for each in found]} | cells)
    return table.astype({name: "str" for name in _TEXT if name in table})


def _of_file(work: Callable[[Path], Row], found: Found) -> Callable[[], Row]:
    path = Path(found.path).absolute()
    return partial(_blaming_rightly, work, path, os.path.exists(path))  # noqa: PTH110 (it never raises)


def _blaming_rightly(work: Callable[[Path], Row], path: Path, was_there: bool) -> Row:
    """Neither a bug nor a cluster's worker that cannot see the file makes it a bad recording."""
    if was_there and not path.exists():
        raise PhonaraError(
            f"A worker cannot find {path}. It was moved, or that machine does not share the folder."
        )
    try:
        return work(path)
    except (PhonaraError, MemoryError):
        raise
    except Exception as error:
        raise Bug(
            f"A bug in Phonara stopped it measuring {path} ({type(error).__name__}: {error}). The "
            "file is not at fault."
        ) from error


def _version_of(path: str) -> str:
    """Changes when the file does."""
    try:
        about = Path(path).stat()
    except OSError:
        return path
    return f"{about.st_size} {about.st_mtime_ns} {os.path.realpath(path)}"


def _same_under_two_people(table: pd.DataFrame, person: pd.Series) -> list[Finding]:
    """Equal measures to nine digits are the same sound or picture, whatever the file's format."""
    measures = [name for name in table if name in _MEASURES]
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


def _rejections(table: pd.DataFrame, joined: Joined) -> list[Finding]:
    if joined.columns.empty or (table["quality"] == "ok").all():
        return []
    cohort = _as_cohort(table[[*joined.columns, "quality"]])
    return [
        each for outcome in cohort.columns(Role.OUTCOME) for each in rejections(cohort, outcome)
    ]


def _as_cohort(table: pd.DataFrame) -> Cohort:
    return build_cohort(table_from_frame(table, "the recordings"), ReadOptions(decimal="."))
