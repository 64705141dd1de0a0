"""What each row of the table is to be: a whole file, or one marked task in it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from phonara.cohort.names.tasks import Stated, read_task
from phonara.core.collection import Found
from phonara.core.errors import Rejection
from phonara.core.prose import listing, quoted
from phonara.tasks import Task, find_task, speech_tasks
from phonara.tasks.corrections import bad_textgrid
from phonara.tasks.segments import Correction
from phonara.tasks.speech import SpeechTask
from phonara.voice import textgrid
from phonara.voice.decode import check_duration
from phonara.workflows.task_tier import MarkedTasks, marked_tasks
from phonara.workflows.textgrid_folders import printable, read_grid


@dataclass(frozen=True, slots=True)
class Take:
    """One row. Its sound is `task.read(file.source)`."""

    place: int
    """That of its file in the run."""
    file: Found
    task: Task
    stated: Stated | None
    refusal: str | None = None
    """Why it is rejected without being measured."""
    marked: Correction | None = None
    """The whole TextGrid that makes it a part of its file."""


def by_file(takes: Sequence[Take]) -> list[list[Take]]:
    return [list(own) for _, own in groupby(takes, lambda take: take.place)]


def with_textgrid(whole: Take, path: Path | None) -> list[Take]:
    """A file's takes: itself with its corrections, or each task that its TextGrid marks."""
    if path is None:
        return [whole]
    name, content = printable(path), read_grid(path)
    try:
        grid = textgrid.parse(content)
        marked = marked_tasks(grid, is_stated=whole.stated is not None)
    except Rejection as fault:
        return [replace(whole, refusal=str(bad_textgrid(name, fault)))]
    correction = Correction(name, hashlib.sha256(content).hexdigest(), grid)
    if marked:
        return list(_parts(whole, marked, correction))
    task = replace(whole.task, options=replace(whole.task.options, correction=correction))
    return [replace(whole, task=task)]


def _parts(whole: Take, marked: MarkedTasks, correction: Correction) -> Iterator[Take]:
    for start, end, label in marked.parts:
        stated, refusal = read_task(" ".join(label.split())), None
        stated = stated._replace(source="a TextGrid")
        task = find_task(stated.task) if stated.is_known else whole.task
        assert isinstance(task, SpeechTask)
        try:
            check_duration(end - start, task.longest_s)
        except Rejection as rejection:
            refusal = str(rejection)
        if not stated.is_known:
            refusal = (
                f"Unknown task: {quoted(stated.task)} is none of {listing(speech_tasks(), 9)}. If "
                f"it is one of them, correct its label in {correction.name}."
            )
        grid = marked.within((start, end), task.tiers)
        options = replace(
            whole.task.options,
            span_start_s=None,
            span_end_s=None,
            item=stated.item,
            part=(start, end),
            correction=grid and replace(correction, grid=grid),
        )
        task = replace(task, options=options)
        yield Take(whole.place, whole.file, task, stated, refusal, correction)
