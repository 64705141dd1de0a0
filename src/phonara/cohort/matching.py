"""Telling which row of a participant sheet each file belongs to, and never guessing."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath, PurePosixPath

from phonara.cohort.columns import label_key

Tokens = tuple[str, ...]
Slot = tuple[int, int]
"""Where in a path an id stands: which name, counted from the end, and which token in it."""

_NO_FIT = -1


def rows_by_file(paths: Sequence[PurePath], named: Mapping[int, str]) -> dict[int, list[int]]:
    """For each path's index, the rows that name it most fully.

    A row may give the path, its end, or the name with or without its suffix, in any letter case and
    with either slash. A row that fits several files equally well fits none.
    """
    ours = [[label_key(part) for part in path.parts] for path in paths]
    our_folders = {folder for parts in ours for folder in parts[:-1]}
    # Also by folder, since a study may give every person's file the same name.
    namesakes: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for index, (path, parts) in enumerate(zip(paths, ours, strict=True)):
        for folder in (None, *parts[-2:-1]):
            namesakes[folder, label_key(path.stem)].append(index)

    claims: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for row, cell in named.items():
        wanted = PurePosixPath(label_key(cell).replace("\\", "/"))
        within = next((each for each in wanted.parts[-2:-1] if each in our_folders), None)
        candidates = {*namesakes[within, wanted.stem], *namesakes[within, wanted.name]}
        fits = {index: _fit(wanted, ours[index], our_folders) for index in candidates}
        closest = max(fits.values(), default=_NO_FIT)
        best = [index for index, fit in fits.items() if fit == closest]
        if closest > _NO_FIT and len(best) == 1:
            claims[best[0]].append((closest, row))
    return {
        index: [row for fit, row in rows if fit == max(rows)[0]] for index, rows in claims.items()
    }


def _fit(wanted: PurePosixPath, own: Sequence[str], our_folders: set[str]) -> int:
    """How fully a row names a file of the same stem: by its folders, and then by its suffix."""
    folders = list(zip(reversed(wanted.parts[:-1]), reversed(own[:-1]), strict=False))
    # A folder that we lack is the sheet's old place; one that we have is another file's.
    if any(theirs != ours and theirs in our_folders for theirs, ours in folders[:2]):
        return _NO_FIT
    agree = [theirs == ours for theirs, ours in folders]
    return 2 * [*agree, False].index(False) + (own[-1] == wanted.name)


def people_by_name(paths: Sequence[PurePath], ids: Sequence[str]) -> dict[int, str]:
    """For each path's index, the one id that stands in its name or its folders' names.

    `P1` is not found in `P10`, and `7` is found in `007`. A bare number could be a take or a date,
    so it counts only at the place in the names where most ids stand.
    """
    owners: dict[Tokens, list[str]] = defaultdict(list)
    for person in ids:
        owners[_tokens(person)].append(person)
    lengths = sorted({len(tokens) for tokens in owners if tokens}, reverse=True)
    found = [_ids_in(path, owners, lengths) for path in paths]

    at_slot: dict[Slot, set[str]] = defaultdict(set)
    for hits in found:
        for slot, (person, _) in hits.items():
            at_slot[slot].add(person)
    # Of places that hold as many ids, a folder or the start of a name is likelier than a take.
    usual = max(at_slot, key=lambda slot: (len(at_slot[slot]), slot[0], -slot[1]), default=(0, 0))

    chosen: dict[int, tuple[str, str]] = {}
    for index, hits in enumerate(found):
        lettered = {person for person, _ in hits.values() if not person.isdigit()}
        if len(lettered) == 1:
            chosen[index] = (lettered.pop(), "")
        elif usual in hits and not lettered:
            chosen[index] = hits[usual]
    # With only "1" in the sheet, PD1 and HC1 cannot both be that person.
    prefixes: dict[str, set[str]] = defaultdict(set)
    for person, prefix in chosen.values():
        prefixes[person].add(prefix)
    return {index: person for index, (person, _) in chosen.items() if len(prefixes[person]) == 1}


def _tokens(text: str) -> Tokens:
    return tuple(
        token.lstrip("0") or "0" for token in re.findall(r"\d+|[^\W\d_]+", label_key(text))
    )


def _ids_in(
    path: PurePath, owners: Mapping[Tokens, list[str]], lengths: Sequence[int]
) -> dict[Slot, tuple[str, str]]:
    """The longest id at each place, with the word before it."""
    hits = {}
    for depth, name in enumerate([path.stem, *reversed(path.parts[:-1])]):
        tokens, at = _tokens(name), 0
        while at < len(tokens):
            run = next((tokens[at : at + n] for n in lengths if tokens[at : at + n] in owners), ())
            people = owners[run] if run else []
            if len(people) > 1:  # 7 and 007 are both in the sheet: only the very spelling will do
                people = [
                    p
                    for p in people
                    if re.search(rf"(?<!\d){re.escape(label_key(p))}(?!\d)", label_key(name))
                ]
            if len(people) == 1:
                before = tokens[at - 1] if at and not tokens[at - 1].isdigit() else ""
                hits[depth, at] = (people[0], before)
            at += len(run) or 1
    return hits
