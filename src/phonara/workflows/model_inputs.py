"""Files to the inputs of a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from phonara.cohort.bids_sheets import participants_file
from phonara.cohort.names.files import FileNames
from phonara.cohort.names.task_sources import UnlessStated
from phonara.cohort.sheets import as_sheets
from phonara.core.collection import (
    as_paths,
    find_recordings,
)
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.core.prose import listing
from phonara.core.spelling import command, option
from phonara.tasks import (
    TaskColumn,
    all_tasks,
    comparable,
    default_task,
    distinct_tasks,
    find_measure,
    find_task,
    split_column,
)
from phonara.tasks.indices import INDICES, TASKS_OF_INDEX
from phonara.tasks.task import Options
from phonara.voice.arrays import are_paths
from phonara.workflows.measurements import Measurements
from phonara.workflows.measuring import measure

if TYPE_CHECKING:
    from phonara.models.trained import TrainedModel


def measure_for(
    model: "TrainedModel", paths: PathLike | Sequence[PathLike], **options: Any
) -> Measurements:
    """Measure files as far as a model needs, having checked that they can give its inputs.

    The options are those of `measure`.
    """
    if not are_paths(paths):
        raise PhonaraError(f"Give arrays to {command('measure')}, and predict from its result.")
    found, given = find_recordings(paths), as_paths(paths)
    tasks = [default_task(each) for each in sorted({f.medium for f in found})]
    recipes = set(map(comparable, model.card.conditions.get("recipe", ())))
    inputs = [each.name for each in model.card.inputs if each.kind == "measure"]
    # A features table may be named for a drawing task too.
    of_days = {name: parts for name in inputs if (parts := split_column(name))}
    of_days |= {
        name: TaskColumn(find_task("vowel"), "", name) for name in inputs if name in TASKS_OF_INDEX
    }
    if len(of_days) < len(inputs) or all(p.task.medium != "audio" for p in of_days.values()):
        of_days = {}
    of_indices = (find_task(task) for name in of_days for task in TASKS_OF_INDEX.get(name, ()))
    trained_on = distinct_tasks([*(parts.task for parts in of_days.values()), *of_indices])
    trained_on = trained_on or [task for task in all_tasks() if task.recipe in recipes]
    # A sound's task is never guessed from the sound, so it is taken to be the model's.
    if [task.medium for task in (*trained_on, *tasks)] == ["audio", "audio"]:
        tasks, default = trained_on, UnlessStated(trained_on[0].name)
        default.reads_names = bool(of_days) or default != "vowel"
        options["task"] = options.get("task") or default
    tasks = trained_on if of_days else tasks
    needed = {name: find_measure(of_days[name].name if of_days else name) for name in inputs}
    available = {each for task in tasks for each in task.measures}.union(INDICES if of_days else ())
    if not of_days and any(name.startswith("recipe for ") for name in model.card.conditions):
        raise PhonaraError(
            f"This model's inputs come from several tables. Make one of each task's files with "
            f"{command('measure')}, predict from the first, and join the rest with "
            f"{option('features')}."
        )
    beyond = [name for name, known in needed.items() if known not in available]
    if beyond:
        remedy = (
            f"train again with {option('ignore', beyond)} and predict with "
            f"{option('extrapolate', True)}; or "
            if len(beyond) <= 8 and len(beyond) < len(needed)
            else ""
        )
        raise PhonaraError(
            f"This model needs {listing(beyond)}, which Phonara cannot measure from a "
            f"{tasks[0].noun}. To predict from {tasks[0].noun}s, {remedy}train on a table that "
            f"{command('measure')} made of such files. Or measure them first, and join the other "
            f"inputs to that table with {option('features')}."
        )
    others = [each.kind for each in model.card.inputs if each.kind != "measure"]
    beside = participants_file(given, FileNames.of([each.name for each in found], given))
    if others and not (beside or as_sheets(options.get("people"))):
        raise PhonaraError(
            f"This model needs {listing(others)} too. Measure the files with a participant sheet: "
            f"{option('people', 'SHEET')}."
        )
    classic = {task.name: replace(task, options=Options(classic=True)).columns for task in tasks}
    is_classic = all(
        known and known.name in classic[(of_days[name].task if of_days else tasks[0]).name]
        for name, known in needed.items()
    )
    measured = measure(paths, classic=is_classic, **options)
    if not of_days and tasks[0].name not in {each.name for each in measured.tasks}:
        for said in (each.message for each in measured.findings if each.code == "tasks"):
            raise PhonaraError(
                f"This model is of the task {tasks[0].name}, and no file is. {said} If that is "
                f"wrong, give {option('task', tasks[0].name)}."
            )
    return measured
