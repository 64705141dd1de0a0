"""Each recording's task and item, from what a sheet, its name or its folder states."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from phonara.cohort.columns import label_key
from phonara.cohort.names.bids import entity, label
from phonara.cohort.names.files import FileNames
from phonara.core.errors import Finding
from phonara.core.measure import plain_name
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option
from phonara.tasks import speech_tasks

_VOWELS = "a+h*|e+|i+|o+|u+"
_SYLLABLES = "(?:[ptk](?:a|uh))+|petaka|buttercup"
_PASSAGES = "rainbow|caterpillar|grandfather|northwind|phrases|sentences"
_STORIES = "freespeech|picturedescription|storyrecall|cinderellastory|cookietheft"
_DDK = "syllables?(?:repetition)?|ddk|diadochokine(?:sis|sia|tic)"
_READ = "reading|readtext|readspeech|read"
_TALK = "monologues?|monolog|spontaneous(?:speech|dialogue)?"
# For a whole name without punctuation or numbers. The group is the item.
_WORDS = (
    ("vowel", rf"(?:sustained|held)?(?:vowels?|phonation)?({_VOWELS})?"),
    ("vowel", "(prolonged)vowel"),
    ("vowel", "(maximumphonationtime|mpt)"),
    ("syllables", f"(?:{_DDK})?({_SYLLABLES})?"),
    ("reading", f"(?:{_READ})?(passage|phrase|sentence)s?"),
    ("reading", f"(?:{_READ})?(?:({_PASSAGES})(?:passage)?)?"),
    ("monologue", f"(?:{_TALK})?({_STORIES})?"),
)
# Where a task is certainly being named, its item may be any word.
_OPEN_WORDS = (
    ("syllables", f"(?:{_DDK})(.+)"),
    ("reading", "(?:reading)?(.+)(?:passage|sentences)"),
    ("reading", "(?:reading|passage)(.+)"),
    ("monologue", "(?:monologue|freespeech)(.+)"),
)
_SPELLINGS = (
    (r"^(a+h*|maximumphonationtime|mpt)$", "a"),
    (r"(?<=[ptk])uh(?=([ptk]uh)*$)", "a"),
    (r"^((?:[ptk]a)+?)\1+$", r"\1"),
    (r"^(phrase|sentence)$", r"\1s"),
)
_TAKE_OR_VERSION = re.compile(r"(?<![^\W_])v\d+|\d+")
_LONGEST_INITIALS = 3


class Stated(NamedTuple):
    task: str
    """As it was written, if it is none of Phonara's."""
    item: str = ""
    is_known: bool = True

    @property
    def refusal(self) -> str | None:
        if self.is_known:
            return None
        return (
            f"Unknown task: {quoted(self.task)} is none of {listing(speech_tasks(), 9)}. If it is "
            f"one of them, say which in a sheet's task column, or with {option('task')}."
        )


def read_task(text: str, any_item: bool = True) -> Stated:
    """The task that the field's word stands for.

    >>> read_task("Vowel /i/ 2"), read_task("Cough-1").is_known
    (Stated(task='vowel', item='i', is_known=True), False)
    """
    if (name := label_key(text)) in speech_tasks():
        return Stated(name)
    word = plain_name(_TAKE_OR_VERSION.sub("", name))
    for task, pattern in (*_WORDS, *(_OPEN_WORDS if any_item else ())):
        if word and task in speech_tasks() and (found := re.fullmatch(pattern, word)):
            return Stated(task, read_item(found[1] or ""))
    return Stated(text, is_known=False)


def read_item(text: str) -> str:
    """One spelling of what was said.

    >>> read_item("Puh-tuh-kuh"), read_item("papapa"), read_item("/aah/")
    ('pataka', 'pa', 'a')
    """
    item = plain_name(text)
    for pattern, spelling in _SPELLINGS:
        item = re.sub(pattern, spelling, item)
    return item


def stated_tasks(
    names: FileNames,
    paths: Sequence[PurePath],
    in_sheet: pd.DataFrame,
    ids: Collection[str],
    chosen: str | None,
) -> list[Stated | None]:
    """For each file; None where nothing states a task.

    `in_sheet` has the sheets' `task` and `item`, and `chosen` is the task that the user gave all.
    """
    by_folder, found = _by_folder(names, paths, ids), []
    for index, (word, item) in enumerate(in_sheet.fillna("").to_numpy()):
        part = entity("task", names.keys[index])
        written = (word, part and label(names, index, part))
        sources = [*map(read_task, filter(None, written)), *by_folder[index]]
        task = Stated(chosen) if chosen else next(iter(sources), None)
        if task and task.is_known:
            items = [each.item for each in sources if each.task == task.task]
            task = task._replace(item=next(filter(None, (read_item(item), *items)), ""))
        found.append(task)
    return found


def _by_folder(
    names: FileNames, paths: Sequence[PurePath], ids: Collection[str]
) -> list[list[Stated]]:
    """The tasks that each file's folders name, the nearest first, up to the folder given."""
    top = max(names.keys[0][: names.shared].count("/") - 1, 0)
    folders = [key.split("/")[top:-1] for key in names.keys]
    levels: dict[int, set[str]] = defaultdict(set)
    for own in folders:
        for depth, name in enumerate(own):
            levels[depth].add(name)
    people = set(map(label_key, ids))
    named = {name: read_task(name, any_item=False) for each in levels.values() for name in each}
    tasks = {name for name, each in named.items() if each.is_known and name not in people}
    words = set(filter(str.isalpha, tasks))
    mostly_tasks = {at for at, each in levels.items() if 2 * len(each & words) > len(each)}

    def is_task(name: str, depth: int, path: PurePath) -> bool:
        if name not in tasks or len(re.sub(r"[\W\d_]", "", name)) > _LONGEST_INITIALS:
            return name in tasks
        # A1 and PA may be people, and `a` beside `b` a site.
        has_company = len(levels[depth]) > 1 and depth in mostly_tasks
        beside_tasks = any(len(each) > _LONGEST_INITIALS for each in levels[depth] & tasks)
        is_alone = len(levels[depth]) == 1 and name in path.parts
        return name == "ddk" or (name.isalpha() and (has_company or beside_tasks or is_alone))

    return [
        [named[name] for depth, name in enumerate(own) if is_task(name, depth, path)][::-1]
        for own, path in zip(folders, paths, strict=True)
    ]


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
        findings.append(Finding("tasks", f"Recordings by task: {tasks}.", "note"))
    if unknown := Counter(each.task for each in stated if each and not each.is_known):
        tasks = listing((f"{quoted(n)} ({count(k, 'file')})" for n, k in unknown.items()), 20)
        findings.append(Finding("unknown-tasks", f"Not measured, being no known task: {tasks}."))
    return findings
