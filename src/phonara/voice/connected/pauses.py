"""Telling speech from pauses, after Hlavnička et al. (2017).

As there, speech is voicing with the consonants that touch it, and all else is pause, breaths too.
Voicing here needs a pitch, and thresholds follow the speaker and the room in place of clustering,
which would find pauses in speech that has none.
"""

import numpy as np
from scipy import ndimage

from phonara.voice.connected.contours import Contours, floor_db, level_db, steps
from phonara.voice.frames import Frames, runs

SHORTEST_PAUSE_S = SHORTEST_VOICING_S = 0.03
PHRASE_GAP_S = 0.2

_PERIODIC = 0.45
_ABOVE_FLOOR_DB = 6
_SILENT_DB, _NO_HISS_DB, _DISTANT_DB = 27, 35, 18
_DEEPEST_FADE_DB = 10
_LONGEST_CONSONANT_S, _TRAILING_S = 0.3, 0.4


def speaker_db(contours: Contours) -> np.ndarray:
    """The level of the strong vowels around each step, so that a voice may fade and still count."""
    level = level_db(contours.power, 0.06)
    voiced = _periodic(contours, contours.frames)
    if not voiced.any():
        return np.full(len(level), np.quantile(level, 0.9))
    overall = np.quantile(level[voiced], 0.9)
    at = np.flatnonzero(voiced & (level > overall - _SILENT_DB))[::4]
    local = ndimage.percentile_filter(level[at], 90, steps(3) // 4)
    return np.interp(np.arange(len(level)), at, np.maximum(local, overall - _DEEPEST_FADE_DB))


def find_voicing(contours: Contours, frames: Frames) -> np.ndarray:
    """Whether each step has a pitch in `frames`, and is neither the room nor a distant voice."""
    level, speaker = level_db(contours.power, 0.02), speaker_db(contours)
    is_near = ndimage.maximum_filter1d(level > speaker - _DISTANT_DB, 2 * steps(_TRAILING_S) + 1)
    voiced = (
        is_near & _periodic(contours, frames) & _stands_out(contours.power, speaker, _SILENT_DB)
    )
    return mask(runs(voiced, 3, steps(SHORTEST_VOICING_S)), len(level))


def find_speech(contours: Contours) -> tuple[np.ndarray, np.ndarray]:
    """Whether each step is speech, and whether it is voiced."""
    speaker, voiced = speaker_db(contours), find_voicing(contours, contours.frames)
    hiss = _stands_out(contours.hiss_power, speaker, _NO_HISS_DB)
    sound = hiss | _stands_out(contours.power, speaker, _SILENT_DB)
    speech, bridge = voiced.copy(), steps(SHORTEST_PAUSE_S) - 1
    near_voice = ndimage.maximum_filter1d(voiced, 2 * steps(SHORTEST_PAUSE_S) + 1)
    # A rough vowel may lose its pitch for longer than any consonant lasts, but a breath is weaker.
    is_strong = level_db(contours.vowel_power, 0.06) > speaker - 12
    beside_voice = ndimage.maximum_filter1d(voiced, 2 * steps(0.1) + 1)
    for start, end in runs(sound & ~voiced, bridge):
        part = slice(start, end)
        is_brief = end - start <= steps(_LONGEST_CONSONANT_S)
        if near_voice[part].any():
            speech[part] = sound[part] & (is_brief | is_strong[part] | beside_voice[part])
    return mask(runs(speech, bridge, steps(SHORTEST_VOICING_S)), len(speech)), voiced


def mask(parts: list[tuple[int, int]], size: int) -> np.ndarray:
    """The reverse of `runs`."""
    inside = np.zeros(size, bool)
    for start, end in parts:
        inside[start:end] = True
    return inside


def _periodic(contours: Contours, frames: Frames) -> np.ndarray:
    return contours.on_steps(frames, frames.periodicity) > _PERIODIC


def _stands_out(power: np.ndarray, speaker: np.ndarray, below_db: float) -> np.ndarray:
    """In speech without a pause the floor is itself speech, so it counts only so far."""
    threshold = np.clip(floor_db(power) + _ABOVE_FLOOR_DB, speaker - below_db, speaker - 16)
    return level_db(power, 0.02) > threshold
