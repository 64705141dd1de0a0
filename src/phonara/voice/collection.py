"""Finding the recordings in files and folders."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phonara.errors import PhonaraError
from phonara.files import PathLike

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".m4a", ".aac", ".mp4", ".ogg", ".oga", ".opus", ".webm"}
    | {".weba", ".3gp", ".3gpp", ".3ga", ".amr", ".aif", ".aiff", ".caf", ".wma"}
)


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    name: str
    """What the table calls it: its path within the one folder given, or else as given."""


def holds_audio(path: PathLike) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() in AUDIO_SUFFIXES


def find_recordings(paths: Sequence[PathLike]) -> list[Found]:
    """Each file named, and the audio in each folder and its subfolders, once each."""
    found: dict[str, Found] = {}
    for given in map(Path, paths):
        if not (given.is_dir() or given.is_file()):
            raise PhonaraError(f"There is no file or folder {given}. Check the name.")
        for path in _audio_below(given, set()) if given.is_dir() else [given]:
            name = path.relative_to(given) if len(paths) == 1 and given.is_dir() else path
            printable = os.fsencode(name.as_posix()).decode(errors="backslashreplace")
            found.setdefault(os.path.realpath(path), Found(str(path), printable))
    if not found:
        raise PhonaraError(
            f"There are no recordings in {', '.join(map(str, paths))}. Audio files end in "
            f"{', '.join(sorted(AUDIO_SUFFIXES))}; name any other file by itself."
        )
    return list(found.values())


def _audio_below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # a link that leads back
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise PhonaraError(
            f"Cannot list {folder}: {error.strerror}. Check its permissions."
        ) from None
    # Hidden files include the ._name.wav that macOS leaves beside each recording.
    for entry in (each for each in entries if not each.name.startswith((".", "__MACOSX"))):
        if entry.is_dir():
            yield from _audio_below(entry, seen)
        elif entry.suffix.lower() in AUDIO_SUFFIXES and (entry.is_file() or not entry.exists()):
            yield entry
