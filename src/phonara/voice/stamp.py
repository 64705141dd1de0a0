"""The tier by which a TextGrid of ours tells its recording, and whether it has been edited."""

import hashlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from phonara.voice.recording import Recording, decibels
from phonara.voice.textgrid import GridTier, TextGrid

TIER = "phonara"

_STAMP = re.compile(r"(?P<note>.*) \[sound (?P<sound>[0-9a-f ]+), marks (?P<marks>[0-9a-f]+)\]")
_PARTS = 32


def stamped(
    tiers: Sequence[GridTier], note: str, end_s: float, sound: Sequence[str]
) -> list[GridTier]:
    marks = marks_code([*tiers, GridTier(TIER, [(0, end_s, note)])])
    text = f"{note} [sound {' '.join(sound)}, marks {marks}]"
    return [*tiers, GridTier(TIER, [(0, end_s, text)])]


def is_unedited(grid: TextGrid) -> bool:
    """Whether every tier is as it was written, in whatever form it has been saved since."""
    if not (stamp := _find_stamp(grid)):
        return False
    bare = [
        GridTier(name, [(a, b, text.replace(stamp[0], stamp["note"])) for a, b, text in marks])
        for name, marks, _ in grid.tiers
    ]
    return marks_code(bare) == stamp["marks"]


def is_of_other_sound(grid: TextGrid, sound: Callable[[], Sequence[str]]) -> bool:
    if not (stamp := _find_stamp(grid)):
        return False
    then, now = set(stamp["sound"].split()), set(sound())
    return not (then <= now or now <= then)  # either run may have chosen one channel


def _find_stamp(grid: TextGrid) -> re.Match[str] | None:
    texts = (text for tier in grid.tiers if tier.name == TIER for *_, text in tier.marks)
    return next(filter(None, map(_STAMP.match, texts)), None)


def marks_code(tiers: Sequence[GridTier]) -> str:
    return _code(
        [
            (tier.name, [(float(a), float(b), text) for a, b, text in tier.marks if text])
            for tier in tiers
        ]
    )


def sound_codes(channels: Sequence[Recording]) -> list[str]:
    """Of levels and not of samples, whose last bits a lossy decoder gives otherwise elsewhere."""
    powers = [[part.var() for part in np.array_split(each.samples, _PARTS)] for each in channels]
    return list(map(_code, np.rint(2 * decibels(np.nan_to_num(powers))).astype(int).tolist()))


def _code(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
