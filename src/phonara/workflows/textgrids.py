"""Folders of TextGrids: which belongs to which recording, and writing them without loss."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath

import numpy as np

from phonara.core.collection import Found, Source, files_below
from phonara.core.errors import Finding, PhonaraError, Rejection
from phonara.core.files import PathLike, check_outputs, make_folder, write_atomically
from phonara.core.prose import count, listing
from phonara.core.spelling import option
from phonara.core.workers import Workers
from phonara.tasks import Task
from phonara.tasks.segments import SPAN, Correction
from phonara.tasks.speech import SpeechTask
from phonara.voice.recording import Recording

SUFFIX = ".TextGrid"

_Parts = tuple[str, ...]
_LONGEST_BREAK_S, _SHORTEST_VOICE_S = 0.3, 0.1


@dataclass(frozen=True)
class TextGrids:
    """What one run reads and writes. Each mapping is by the recording's place in the run."""

    targets: dict[int, Path]
    corrections: dict[int, Path]
    findings: tuple[Finding, ...] = ()

    @classmethod
    def plan(
        cls,
        found: Sequence[Found],
        places: Sequence[PurePath],
        textgrids: PathLike | None,
        corrections: PathLike | None,
    ) -> "TextGrids":
        """Fails before anything is measured, if a folder cannot serve."""
        if textgrids is None and corrections is None:
            return cls({}, {})
        paths = {k: _parts(places[k]) for k, each in enumerate(found) if each.medium == "audio"}
        if not paths:
            raise PhonaraError(
                f"{option('corrections' if textgrids is None else 'textgrids')} is for recordings, "
                "and these are pictures. Leave it out."
            )
        names = _names(paths, [found[k] for k in paths])
        targets = {}
        if textgrids is not None:
            make_folder(textgrids)
            targets = {
                k: Path(textgrids, *name[:-1], name[-1] + SUFFIX) for k, name in names.items()
            }
        if corrections is None:
            return cls(targets, {})
        folder = Path(corrections)
        if not folder.is_dir():
            raise PhonaraError(
                f"There is no folder {folder}. Give {option('corrections')} the folder that holds "
                "the TextGrids."
            )
        grids = [each for each in files_below(folder) if each.suffix.lower() == SUFFIX.lower()]
        matched = _match(grids, folder, paths, names)
        strays = sorted(set(grids) - set(matched.values()))
        shown = listing(each.relative_to(folder).as_posix() for each in strays)
        naming = (
            f"Name each as its recording, as in {'/'.join(next(iter(names.values())))}{SUFFIX}."
        )
        if textgrids is not None and folder.samefile(textgrids):
            targets |= matched
        elif not matched:
            has = f", only {shown}" if strays else ""
            raise PhonaraError(f"{folder} has no TextGrid of these recordings{has}. {naming}")
        message = f"{count(len(strays), 'TextGrid')} of no recording here, so unused: {shown}."
        unused = Finding("unused-textgrids", f"{message} {naming}")
        return cls(targets, matched, (unused,) if strays else ())

    def correcting(self, tasks: Sequence[Task]) -> tuple[Task, ...]:
        """The tasks, each with its recording's TextGrid among its options."""
        given = list(tasks)
        for k, path in self.corrections.items():
            correction = Correction.of(_printable(path), _read(path))
            given[k] = replace(tasks[k], options=replace(tasks[k].options, correction=correction))
        return tuple(given)

    def write(
        self, found: Sequence[Found], tasks: Sequence[Task], reasons: Sequence[object], on: Workers
    ) -> tuple[Finding, ...]:
        """Write the TextGrids, and give all the findings. `reasons` has each rejection's text."""
        jobs = (partial(_textgrid, tasks[k], found[k].source, reasons[k]) for k in self.targets)
        made, kept = on.stream("Writing TextGrids", jobs, len(self.targets)), []
        for (k, target), content in zip(self.targets.items(), made, strict=True):
            old = _read(target) if target.exists() else None
            if content is None or content == old:
                continue
            if old is None or _is_unedited(old):
                make_folder(target.parent)
                check_outputs([target], [])
                write_atomically(target, content)
            elif target != self.corrections.get(k):
                kept.append(_printable(target))
        message = (
            f"{count(len(kept), 'edited TextGrid')} neither used nor replaced: {listing(kept)}. "
            f"Give that folder as {option('corrections')} to measure by them, or delete them."
        )
        return (*self.findings, Finding("kept-textgrids", message)) if kept else self.findings


def _parts(place: PurePath) -> _Parts:
    """Of a file's whole path, or of an array's name, and none that could lead out of a folder."""
    parts = PurePath(os.path.normpath(place)).parts[bool(place.anchor) :]
    return tuple(_composed(re.sub(r"^\.", "_", each)) for each in parts)


def _composed(name: str) -> str:
    """macOS may store an accented letter as two."""
    return unicodedata.normalize("NFC", name)


def _bare(parts: _Parts) -> _Parts:
    return (*parts[:-1], PurePath(parts[-1]).stem)


def _names(paths: dict[int, _Parts], found: Sequence[Found]) -> dict[int, _Parts]:
    """Each TextGrid's path in its folder, less the suffix, mirroring the recordings' folders."""
    # The folder that was given, or else the deepest that holds them all.
    tops = [
        parts[: -1 if each.name == Path(each.path).as_posix() else -len(PurePath(each.name).parts)]
        for parts, each in zip(paths.values(), found, strict=True)
    ]
    depth = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*tops, strict=False))))
    uses = Counter(str(_bare(parts)).casefold() for parts in paths.values())
    names = {
        k: (parts if uses[str(_bare(parts)).casefold()] > 1 else _bare(parts))[depth:]
        for k, parts in paths.items()
    }
    for name, number in Counter(names.values()).items():
        if number > 1:
            raise PhonaraError(
                f"{number} recordings would share {'/'.join(name)}{SUFFIX}. Rename all but one."
            )
    return names


def _match(
    grids: Sequence[Path], folder: Path, paths: dict[int, _Parts], names: dict[int, _Parts]
) -> dict[int, Path]:
    """A TextGrid is of the recording whose path ends as its own does, so a part can be run."""
    owners = {name: k for k, name in names.items()}
    endings = defaultdict(set)
    for k, parts in paths.items():
        for start in range(len(parts)):
            endings[parts[start:]].add(k)
            endings[_bare(parts)[start:]].add(k)
    claims = defaultdict(list)
    for grid in grids:
        name = _bare(_parts(grid.relative_to(folder)))
        fitting = [owners[name]] if name in owners else sorted(endings.get(name, ()))
        if len(fitting) > 1:
            choices = listing("/".join(names[k]) + SUFFIX for k in fitting)
            raise PhonaraError(
                f"{grid} could be of {len(fitting)} recordings. Make it one of {choices}."
            )
        for k in fitting:
            claims[k].append(grid)
    matched = {}
    for k, claimants in claims.items():
        deepest = max(len(each.parts) for each in claimants)
        matched[k], *rivals = (each for each in claimants if len(each.parts) == deepest)
        if rivals:
            raise PhonaraError(f"{matched[k]} and {rivals[0]} are of one recording. Keep one.")
    return matched


def _printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PhonaraError(f"Cannot read {path}: {error.strerror}. Mend or remove it.") from None


def _is_unedited(content: bytes) -> bool:
    from phonara.voice import stamp, textgrid

    try:
        return stamp.is_unedited(textgrid.parse(content))
    except Rejection:
        return False


def _textgrid(task: Task, source: Source, reason: object) -> bytes | None:
    """A person's own TextGrid as it is, or else what was found. None if there is no sound."""
    from phonara.voice import stamp
    from phonara.voice.decode import decode_channels
    from phonara.voice.quality import check_sound
    from phonara.voice.textgrid import GridTier, serialise

    assert isinstance(task, SpeechTask)
    if (correction := task.options.correction) and not _is_unedited(correction.content):
        return correction.content
    if str(reason).startswith("Crashed"):  # it would end this process too
        return None
    try:
        channels = decode_channels(source, task.options.channel)
        check_sound(channels[0])
    except Rejection:
        return None
    recording, found = task.automatic_segments(*channels)
    tiers = [GridTier(SPAN.name, [(*found.span, task.name)] if found else [])]
    tiers += [GridTier(each.name, found.tiers[each.name] if found else []) for each in task.tiers]
    note = f"Channel {recording.channel}."
    if isinstance(reason, str):
        note += f" Rejected. {' '.join(reason.split())}"
        tiers.append(GridTier("heard", _voiced_stretches(recording)))
    return serialise(recording.duration_s, stamp.stamped(tiers, note, channels))


def _voiced_stretches(recording: Recording) -> list[tuple[float, float, str]]:
    """Each with its pitch, to help a person find the speaker in a rejected recording."""
    from phonara.voice.frames import frame_count, runs
    from phonara.voice.mains import frames_without_mains

    frames = frames_without_mains(recording)
    stretches = [
        frames[start:end]
        for start, end in runs(frames.voiced, frame_count(_LONGEST_BREAK_S))
        if end - start >= frame_count(_SHORTEST_VOICE_S)
    ]
    return [
        (each.times_s[0], each.times_s[-1], f"{np.nanmedian(each.f0_hz):.0f} Hz")
        for each in stretches
    ]
