"""What `phonara measures` prints."""

from dataclasses import asdict
from typing import Any

from phonara.cli.terminal import show, show_table
from phonara.core.measure import Measure
from phonara.core.prose import listing
from phonara.core.robustness import Robustness
from phonara.tasks import all_measures, all_tasks
from phonara.tasks.indices import INDICES


def described_measures() -> list[dict[str, Any]]:
    described = []
    for each in all_measures():
        tasks = [task.name for task in all_tasks() if each in task.known_measures]
        described.append(
            {
                "name": each.name,
                "unit": each.unit,
                "meaning": each.meaning,
                "aliases": each.aliases,
                "set": each.group or tasks[-1],
                "tasks": tasks,
                "robustness": {
                    task: {"robust": own.is_robust} | asdict(own)
                    for task, own in each.robustness.items()
                },
            }
        )
    return described


def show_measures() -> None:
    """A table for each task, or for the tasks that have the same one."""
    tables: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    for task in all_tasks():
        rows = tuple(_row(each, each.robustness.get(task.name)) for each in task.known_measures)
        tables.setdefault(rows, []).append(task.name)
    tables[tuple(_row(each, None) for each in INDICES)] = [INDICES[0].group]
    for rows, tasks in tables.items():
        show(listing(tasks), "bold")
        show_table(("name", "unit", "robust", "ICC", "meaning"), rows)
        show()
    show(
        "A robust measure keeps its value in a noisy room, by telephone and through MP3, AAC and "
        "Opus; --inputs robust selects those. ICC is the lowest under these, and --json has the "
        "rest. The vowel's figures hold for /a/ alone, and the monologue's are reading's."
    )


def _row(measure: Measure, found: Robustness | None) -> tuple[str, ...]:
    iccs = [each.icc for each in found.conditions.values() if each.icc is not None] if found else []
    return (
        measure.name,
        measure.unit,
        "" if found is None else "yes" if found.is_robust else "no",
        f"{min(iccs):.2f}" if iccs else "",
        measure.meaning + " (public tables only)" * (measure.group == "tables only"),
    )
