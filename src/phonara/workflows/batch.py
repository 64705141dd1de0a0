"""Measuring a run's takes, a file at a time, in parallel and resumably."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.names.tasks import Stated
from phonara.core.collection import Source
from phonara.core.errors import Bug, Finding, PhonaraError, Rejection
from phonara.core.prose import count, listing
from phonara.core.spelling import option
from phonara.core.workers import Workers
from phonara.tasks import default_task, distinct_tasks
from phonara.tasks.corrections import bad_textgrid, check_recording
from phonara.tasks.speech import SpeechTask
from phonara.tasks.task import Row, rounded
from phonara.voice import LONGEST_S, stamp
from phonara.voice.decode import Decoder
from phonara.workflows.takes import Take, by_file

_CRASHED: Row = {
    "quality": "rejected",
    "reason": "Crashed: it ended the process that was measuring it, twice. Save it again as a WAV "
    "or a PNG, and report this if other programs open it.",
}
_LONGEST_TASK_S = 60


def measure_takes(takes: Sequence[Take], workers: Workers, journal: Path | None) -> pd.DataFrame:
    """A row for each, without the sheet's columns."""
    files, kinds = by_file(takes), distinct_tasks(take.task for take in takes)
    firsts = list(accumulate(map(len, files), initial=0))

    def job(index: int) -> Callable[[], list[Row]]:
        return partial(_measure_file, files[index], _exists(files[index][0].file.source))

    text = {"recorded_at", "quality", "reason", "flags"}.union(*(t.text_details for t in kinds))
    # Columns, not a dictionary a row, keep a large batch small.
    cells = {
        name: np.full(len(takes), np.nan, object if name in text else float)
        for name in ("recorded_at", *(name for task in kinds for name in task.columns))
    }
    for index, rows in workers.resume("Measuring", list(map(resume_key, files)), job, journal, []):
        for at, row in enumerate(rows or [_CRASHED] * len(files[index]), firsts[index]):
            for name, value in _placed(row, takes[at]).items():
                if name in cells:
                    cells[name][at] = value
    table = pd.DataFrame({"file": [take.file.name for take in takes]} | cells)
    asked = [take.stated or Stated(take.task.name) for take in takes]
    table.insert(2, "task", [each.task for each in asked])
    table.insert(3, "item", [each.item or None for each in asked])
    if "shape" in table:
        table["task"] = table["task"].mask(
            table["task"] == default_task("picture").name, table["shape"]
        )
    return table.astype(dict.fromkeys((*text, "task", "item"), "str"))


def long_recordings(takes: Sequence[Take], table: pd.DataFrame) -> list[Finding]:
    """A whole session passes for a vowel, since it holds one."""
    is_long = (table.get("duration_s", 0) > _LONGEST_TASK_S) & (table["quality"] == "ok")
    names = [
        take.file.name
        for take, long in zip(takes, is_long, strict=True)
        if long and not take.stated and not take.task.options.part
    ]
    message = (
        f"{count(len(names), 'recording')} of over a minute, measured as one task: "
        f"{listing(names)}. {_how_to_mark_tasks()}"
    )
    return [Finding("long-recordings", message)] if names else []


def _how_to_mark_tasks() -> str:
    return (
        "If a recording of up to 30 minutes holds several tasks, label each in a TextGrid's tier "
        f"'tasks', and give its folder as {option('corrections')}."
    )


def _placed(row: Row, take: Take) -> Row:
    """A rejected part says where it lies, and a long rejected file how to mark its parts."""
    if row["quality"] == "ok":
        return row
    reason = str(row["reason"])
    if part := take.task.options.part:
        if reason.startswith("Two voices"):
            reason += f" Those times count from {part[0]:.2f} s."
        place = {"span_start_s": part[0], "span_end_s": part[1]}
        return {**row, **place, "reason": reason, "flags": "manual"}
    is_long = reason.startswith("Too long") or float(row.get("duration_s") or 0) > _LONGEST_TASK_S
    return row | {"reason": f"{reason} {_how_to_mark_tasks()}"} if is_long else row


def resume_key(takes: Sequence[Take]) -> str:
    """Changes when the file does, or anything that is asked of it."""
    file, marked = takes[0].file, takes[0].marked
    asked = " ".join(f"{take.task.recipe} {take.task.options} {take.refusal}" for take in takes)
    grid = marked.digest if marked else ""
    try:
        about = Path(file.path).stat()
    except (OSError, ValueError):  # or it is an array's name
        return f"{asked} {grid} {file.path}"
    return f"{asked} {grid} {about.st_size} {about.st_mtime_ns} {os.path.realpath(file.path)}"


def _exists(source: Source) -> bool:
    return isinstance(source, Path) and os.path.exists(source)  # noqa: PTH110 (it never raises)


def _measure_file(takes: Sequence[Take], was_there: bool) -> list[Row]:
    """Neither a bug nor a cluster's worker that cannot see the file makes it a bad recording."""
    first = takes[0]
    source: Any = first.file.source
    if was_there and not _exists(source):
        raise PhonaraError(
            f"A worker cannot find {source}. It was moved, or that machine does not share the "
            "folder."
        )
    try:
        if first.task.options.part:
            rows = _measure_parts(takes)
        else:
            rows = [_refused(first) or first.task.measure_file(source)]
        return list(map(rounded, rows))
    except (PhonaraError, MemoryError):
        raise
    except Exception as error:
        raise Bug(
            f"A bug in Phonara stopped it measuring {first.file.name} ({type(error).__name__}: "
            f"{error}). The file is not at fault."
        ) from error


def _refused(take: Take) -> Row | None:
    return {"quality": "rejected", "reason": take.refusal} if take.refusal else None


def _measure_parts(takes: Sequence[Take]) -> list[Row]:
    """In one pass through the file. A fault of the whole file rejects them all."""
    decoder, rows = Decoder(takes[0].file.source, LONGEST_S), []
    wanted = [take.task for take in takes if not take.refusal]
    try:
        parts = decoder.parts([task.options.part for task in wanted if task.options.part])
        for task, channels in zip(wanted, parts, strict=True):
            assert isinstance(task, SpeechTask)
            try:
                rows.append(task.measure_recording(*task.candidates(channels)))
            except Rejection as rejection:
                rows.append(task.rejected(rejection))
        if marked := takes[0].marked:
            try:
                check_recording(
                    marked.grid, decoder.duration_s, lambda: stamp.sound_codes(decoder.whole())
                )
            except Rejection as fault:
                raise bad_textgrid(marked.name, fault) from None
        for k, task in enumerate(wanted):
            if task.options.part and (end := task.options.part[1]) > decoder.duration_s + 0.05:
                rows[k] = task.rejected(
                    f"Bad span: it ends at {end:g} s, and the recording at "
                    f"{decoder.duration_s:.2f} s. Give a span that lies within the recording."
                )
    except Rejection as rejection:
        rows = [task.rejected(rejection) for task in wanted]
    return [_refused(take) or rows.pop(0) for take in takes]
