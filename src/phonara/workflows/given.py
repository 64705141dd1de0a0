"""What `measure` was given, files or arrays, as one list with names to match sheets by."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from phonara.cohort.bids_sheets import participants_file, session_sheet
from phonara.cohort.names.files import FileNames
from phonara.cohort.sheets import Sheet, Sheets, as_sheets
from phonara.core.collection import AUDIO_SUFFIXES, Found, as_paths, collect, skipped_findings
from phonara.core.errors import Finding, PhonaraError
from phonara.core.files import PathLike, check_outputs, is_stream
from phonara.core.spelling import option
from phonara.tasks import Task
from phonara.voice.arrays import are_paths, collect_arrays

Inputs = PathLike | Sequence[PathLike] | ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]


class Given(NamedTuple):
    found: list[Found]
    places: list[PurePath]
    """Each file's whole path, or each array's name as a file's."""
    names: FileNames
    sheets: Sequence[Sheet]
    findings: list[Finding]
    journal: Path | None = None
    """Where finished files are noted, if the run can resume."""


def gather(
    inputs: Inputs,
    rate: float | None,
    task: Task | None,
    people: Sheets,
    file_pattern: str | None,
    output: PathLike | None,
    corrections: PathLike | None,
) -> Given:
    listed: Any = list(inputs) if isinstance(inputs, Iterator) else inputs  # such as Path.glob()
    if not are_paths(listed):
        given = _arrays(listed, rate, task, as_sheets(people), file_pattern)
    elif rate is None:
        given = _files(as_paths(listed), task, as_sheets(people), file_pattern, output, corrections)
    else:
        raise PhonaraError(f"A file states its own sample rate. Leave out {option('rate')}.")
    files = [each.path for each in given.found if not each.samples]
    check_outputs([output], [*_sheet_files(given.sheets), *files])
    return given


def _files(
    paths: list[Path],
    task: Task | None,
    sheets: Sequence[Sheet],
    pattern: str | None,
    output: PathLike | None,
    corrections: PathLike | None,
) -> Given:
    found, others = collect(paths, task.medium if task else None)
    journal = None if output is None or is_stream(output) else Path(f"{output}.resume")
    names = FileNames.of([each.name for each in found], paths, pattern)
    sheets = sheets or as_sheets(participants_file(paths, names))
    in_sessions = session_sheet([Path(each.path).absolute() for each in found], names, not sheets)
    sheets = [*sheets, *as_sheets(in_sessions)]
    ours = {os.path.realpath(each) for each in (*_sheet_files(sheets), output, journal) if each}
    grids = [Path(each.path) for each in others if each.path.lower().endswith(".textgrid")]
    if corrections is not None:  # which has a finding of its own for any that is unused
        top = Path(corrections).resolve()
        ours |= {os.path.realpath(each) for each in grids if top in each.resolve().parents}
    notes = skipped_findings([each for each in others if os.path.realpath(each.path) not in ours])
    if grids and corrections is None:
        message = f"TextGrids are used only if their folder is given as {option('corrections')}."
        notes.append(Finding("unused-textgrids", message, "note"))
    places: list[PurePath] = [Path(each.path).absolute() for each in found]
    return Given(found, places, names, sheets, notes, journal)


def _arrays(
    arrays: Any, rate: float | None, task: Task | None, sheets: Sequence[Sheet], pattern: str | None
) -> Given:
    if task and task.medium != "audio":
        raise PhonaraError(f"An array is taken for sound. Give each {task.name} as a file.")
    if (sheets or pattern) and not isinstance(arrays, Mapping):
        raise PhonaraError("Arrays need names to say whose they are. Give a dict by name.")
    found, notes = collect_arrays(arrays, rate)
    places = [_as_file_name(each.name) for each in found]
    names = FileNames.of([each.as_posix() for each in places], pattern=pattern)
    return Given(found, places, replace(names, shown=[each.name for each in found]), sheets, notes)


def _sheet_files(sheets: Sequence[Sheet]) -> list[PathLike]:
    return [each for each in sheets if not isinstance(each, pd.DataFrame)]


def _as_file_name(name: str) -> PurePath:
    """Names are matched without their suffix, and the end of `P01.2` is none."""
    return PurePath(name if PurePath(name).suffix.lower() in AUDIO_SUFFIXES else f"{name}.wav")
