"""Each recording's task and item, from what a sheet, its name or its folder states."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd

from phonara.cohort.columns import label_key
from phonara.cohort.names.bids import entity, label
from phonara.cohort.names.files import FileNames
from phonara.cohort.names.task_in_name import tasks_in_names
from phonara.cohort.names.tasks import NAMESAKE, Stated, bare_word, read_item, read_task
from phonara.core.errors import Finding
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option

_LONGEST_INITIALS = 3
_WRONG_TASK = re.compile(r"^Not [^:]*: it sounds like|is not a sustained vowel")


class UnlessStated(str):
    """A model's task, for the recordings that state none."""

    reads_names = True
    """Not for a model of single vowels, which learned from names that were not read."""


def stated_tasks(
    names: FileNames,
    paths: Sequence[PurePath],
    in_sheet: pd.DataFrame,
    person: pd.Series,
    chosen: str | None,
    by_day: bool = False,
) -> list[Stated | None]:
    """For each file; None where nothing states a task.

    `in_sheet` has the sheets' `task`, `item` and `site`, and `chosen` is the task given to all.
    """
    people = [label_key(each) for each in person.fillna("")]
    cells = in_sheet.fillna("").to_dict("records")
    sites = [label_key(each["site"]) for each in cells]
    in_pattern = names.by_pattern("task") if "task" in names.fields else {}
    sources = []
    for index, folders in enumerate(_by_folder(names, paths, people, sites)):
        part = entity("task", names.keys[index])
        written = {
            "the sheet's task column": cells[index]["task"],
            option("file_pattern"): index in in_pattern and in_pattern[index]["task"],
            "its name": part and label(names, index, part),
        }
        own = [read_task(word)._replace(source=at) for at, word in written.items() if word]
        if own and (take := entity("rec", names.keys[index])):  # task-DDK_rec-DDK-PA
            own.append(read_task(take[1]))
        sources.append([*own, *folders])

    in_names = tasks_in_names(names, people, sites, [own[0] if own else None for own in sources])
    every = (each for own, named in zip(sources, in_names, strict=True) for each in (*own, named))
    # A letter in the names of a study of vowels counts only if they have several.
    reads_names = by_day or any(each and each.is_known and each.task != "vowel" for each in every)
    if isinstance(chosen, UnlessStated):
        reads_names |= chosen.reads_names
    else:
        reads_names |= len({each.item for each in in_names if each and each.item}) > 1
    given = [] if chosen is None or isinstance(chosen, UnlessStated) else [Stated(chosen)]
    found = []
    for own, named, cell in zip(sources, in_names, cells, strict=True):
        said = [*given, *own, *([named] if named and reads_names else [])]
        task = said[0] if said else None
        if task and task.is_known:
            items = [read_item(cell["item"]), *(s.item for s in said if s.task == task.task)]
            task = task._replace(item=next(filter(None, items), ""))
        found.append(task)
    return found


def _by_folder(
    names: FileNames, paths: Sequence[PurePath], people: Sequence[str], sites: Sequence[str]
) -> list[list[Stated]]:
    """The tasks that each file's folders name, the nearest first, up to the folder given."""
    top = max(names.keys[0][: names.shared].count("/") - 1, 0)
    folders = [key.split("/")[top:-1] for key in names.keys]
    # By depth and folder, whose files it holds. With no ids, the next name down stands for one.
    levels: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for key, who in zip(names.keys, people, strict=True):
        parts = key.split("/")[top:]
        for depth, name in enumerate(parts[:-1]):
            levels[depth][name].add(who or re.split(r"[ _]", parts[depth + 1])[0])
    named = {name: read_task(name, any_item=False) for each in levels.values() for name in each}
    tasks = {name for name, each in named.items() if each.is_known} - {*people, *sites}
    written = {part for path in paths for part in path.parts[:-1]}

    def is_task(name: str, level: dict[str, set[str]]) -> bool:
        word, others = bare_word(name), level.keys() - {name}
        beside = {bare_word(each) for each in others & tasks}
        if NAMESAKE.fullmatch(name) and others and not beside:
            # A task is done by the people of the other folders too. A site has people of its own.
            is_shared = any(level[name] & level[each] for each in others)
            return is_shared or (name in written and len(others) == 1 and not any(people))
        if len(word) > _LONGEST_INITIALS or word in ("ddk", "mpt"):
            return True
        # A1 and PA may be people, and `a` beside `b` a site.
        if re.search(r"\d", name):
            return False
        if not others:
            return name in written or word != name
        is_usual = 2 * sum(not re.search(r"\d", each) for each in level.keys() & tasks) > len(level)
        return is_usual or any(len(each) > _LONGEST_INITIALS for each in beside)

    taken = {
        (depth, name)
        for depth, level in levels.items()
        for name in level.keys() & tasks
        if is_task(name, level)
    }
    return [
        [
            named[name]._replace(source=f"the folder {quoted(_as_written(name, path))}")
            for depth, name in enumerate(own)
            if (depth, name) in taken
        ][::-1]
        for own, path in zip(folders, paths, strict=True)
    ]


def _as_written(folder: str, path: PurePath) -> str:
    return next((each for each in reversed(path.parts) if label_key(each) == folder), folder)


def with_source(reason: str, stated: Stated | None, chosen: str | None) -> str:
    """A file that sounds like another task may only have been taken for the wrong one."""
    if not _WRONG_TASK.search(reason):
        return reason
    if stated and not stated.source:
        return f"{reason} Its task, {stated.task}, came from {option('task')}."
    if stated:
        origin = f"{stated.task}, came from {stated.source}"
    else:
        origin = f"{chosen}, is the model's" if isinstance(chosen, UnlessStated) else ""
        origin = f"{origin or 'vowel, is the default'}, as nothing states one"
    return (
        f"{reason} Its task, {origin}. If that is wrong, give {option('task', 'NAME')}, or a sheet "
        "with a task column."
    )


def task_findings(stated: Sequence[Stated | None], default: str) -> list[Finding]:
    """What was taken for which task, unless nothing stated one."""
    findings = []
    known = Counter(
        " ".join(filter(None, each[:2])) if each else f"{default}, as no task is stated"
        for each in stated
        if not each or each.is_known
    )
    if any(each and each.is_known for each in stated):
        tasks = "; ".join(f"{files:,} {name}" for name, files in sorted(known.items()))
        sources = dict.fromkeys(each.source or option("task") for each in stated if each)
        message = f"Recordings by task: {tasks}. A file's task came from {listing(sources, 6)}."
        findings.append(Finding("tasks", message, "note"))
    if unknown := Counter(each.task for each in stated if each and not each.is_known):
        tasks = listing((f"{quoted(n)} ({count(k, 'recording')})" for n, k in unknown.items()), 20)
        findings.append(Finding("unknown-tasks", f"Not measured, being no known task: {tasks}."))
    return findings
