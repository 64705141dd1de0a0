"""The parts of a name in the Brain Imaging Data Structure: `sub-01_ses-2_task-rainbow`."""

import re

from phonara.cohort.names.files import FileNames, WrittenId


def entity(name: str, key: str) -> re.Match[str] | None:
    """The last such part of a path in lower case. Its first group is the label.

    >>> entity("task", "sub-01/sub-01_task-free-speech-1_run-2")[1]
    'free-speech-1'
    """
    found = list(re.finditer(rf"(?<![^_/ ]){name}-([^_/]+)", key))
    return found[-1] if found else None


def label(names: FileNames, index: int, part: re.Match[str]) -> str:
    """A part's label, in the letter case of the name."""
    return names.as_written(index, part[0]).partition("-")[2]


def subjects(names: FileNames) -> dict[int, WrittenId]:
    """Each file's `sub-X`, where the names are laid out so. A bare `sub-01-a.wav` is not."""
    found = {index: entity("sub", key) for index, key in enumerate(names.keys)}
    return {
        index: WrittenId(names.as_written(index, each[0]), each.span())
        for index, each in found.items()
        if each and (entity("task", each.string) or entity("ses", each.string))
    }


def sessions(names: FileNames) -> dict[int, str]:
    found = {index: entity("ses", key) for index, key in enumerate(names.keys)}
    return {index: label(names, index, each) for index, each in found.items() if each}


def bare_label(text: str, name: str) -> str:
    """One spelling of a label that a sheet may write with its prefix or without.

    >>> bare_label("ses-01", "ses") == bare_label("1", "ses")
    True
    """
    return text.casefold().removeprefix(f"{name}-").lstrip("0")
