"""Stored sounds whose measures are not those of today's recipes."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, case, func, select

from phonara.clinic.changes import changing
from phonara.clinic.recordings import find_recording, replace_measures
from phonara.clinic.schema import recordings, sounds
from phonara.core.prose import count, listing
from phonara.tasks import all_tasks, find_task

_RECIPE = recordings.c.measures["recipe"].as_string()


def outdated(connection: Connection) -> list[Any]:
    """Each one's `id`, `patient_id`, `task` and `item`, by patient."""
    todays = case({task.name: task.recipe for task in all_tasks()}, value=recordings.c.task)
    query = select(*recordings.c["id", "patient_id", "task", "item"]).where(
        recordings.c.id.in_(select(sounds.c.recording_id)), _RECIPE.is_distinct_from(todays)
    )
    return sorted(connection.execute(query), key=lambda each: (each.patient_id, each.id))


def count_sounds(connection: Connection) -> tuple[int, int]:
    """The recordings with sound, and those without."""
    kept, every = (
        connection.scalar(select(func.count()).select_from(each)) or 0
        for each in (sounds, recordings)
    )
    return kept, every - kept


def store_remeasured(
    connection: Connection, patient_id: int, results: Mapping[Any, Mapping[str, Any]], by: str
) -> list[tuple[bool, bool]]:
    """`results` are by rows of `outdated`. Returns whether each one stored was good, and is.

    A patient's are stored together, so that their baseline is never half of each recipe. One that
    has been corrected, deleted or measured again meanwhile is passed over.
    """
    due = [
        (now, measured)
        for then, measured in results.items()
        if (now := find_recording(connection, then.id))
        and (now.patient_id, now.task, now.item) == (patient_id, then.task, then.item)
        and now.measures.get("recipe") != find_task(now.task).recipe
    ]
    if due:
        recipes = listing(sorted({measured["recipe"] for _, measured in due}))
        detail = f"{count(len(due), 'recording')}, by {recipes}"
        with changing(connection, patient_id, by, "Measured recordings again", detail):
            for recording, measured in due:
                replace_measures(connection, recording, measured)
    return [(recording.is_good, measured["quality"] == "ok") for recording, measured in due]
