"""Which file each row of a participant sheet names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath, PurePosixPath

from phonara.cohort.columns import label_key

_NO_FIT = -1


def rows_by_file(paths: Sequence[PurePath], named: Mapping[int, str]) -> dict[int, list[int]]:
    """For each path's index, the rows that name it most fully.

    A row may give the path, its end, or the name with or without its suffix, in any letter case and
    with either slash. A row that fits several files equally well fits none.
    """
    ours = [[label_key(part) for part in path.parts] for path in paths]
    our_folders = {folder for parts in ours for folder in parts[:-1]}
    # Also by folder, since a study may give every person's file the same name.
    by_stem: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for index, (path, parts) in enumerate(zip(paths, ours, strict=True)):
        for folder in (None, *parts[-2:-1]):
            by_stem[folder, label_key(path.stem)].append(index)

    theirs = {row: PurePosixPath(label_key(cell).replace("\\", "/")) for row, cell in named.items()}
    # A folder that only one side has is where the files once lay; one that both have is someone's.
    in_both = our_folders & {folder for path in theirs.values() for folder in path.parts[:-1]}
    uses = Counter(path.name for path in set(theirs.values()))

    claims: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for row, wanted in theirs.items():
        within = next((each for each in wanted.parts[-2:-1] if each in our_folders), None)
        candidates = {*by_stem[within, wanted.stem], *by_stem[within, wanted.name]}
        fits = {
            index: _fit(wanted, ours[index], in_both, uses[wanted.name] == 1)
            for index in candidates
        }
        closest = max(fits.values(), default=_NO_FIT)
        best = [index for index, fit in fits.items() if fit == closest]
        if closest > _NO_FIT and len(best) == 1:
            claims[best[0]].append((closest, row))
    return {
        index: [row for fit, row in rows if fit == max(rows)[0]] for index, rows in claims.items()
    }


def _fit(wanted: PurePosixPath, own: Sequence[str], in_both: set[str], is_unique: bool) -> int:
    """How fully a row names a file of the same stem: by its folders, and then by its suffix."""
    folders = list(zip(reversed(wanted.parts[:-1]), reversed(own[:-1]), strict=False))
    agree = [theirs == ours for theirs, ours in folders]
    is_elsewhere = any(theirs != ours and {theirs, ours} & in_both for theirs, ours in folders[:2])
    if is_elsewhere or not (is_unique or all(agree[:1])):
        return _NO_FIT
    return 2 * [*agree, False].index(False) + (own[-1] == wanted.name)
