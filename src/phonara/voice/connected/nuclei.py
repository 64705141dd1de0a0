"""Syllable nuclei: voiced peaks of the level with a dip between them (de Jong and Wempe 2009).

The level here is that of the vowels' band, and a peak is judged against the speaker's own level.
"""

import numpy as np
from scipy import ndimage, signal

from phonara.voice.connected.contours import Contours, level_db, steps
from phonara.voice.connected.pauses import speaker_db

_WINDOW_S, _DIP_DB, _WEAKEST_DB, _CLOSEST_S = 0.08, 1.25, 22, 0.08


def find_nuclei(contours: Contours, speech: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """The step of each nucleus."""
    level = level_db(contours.vowel_power, _WINDOW_S)
    peaks, _ = signal.find_peaks(level, distance=steps(_CLOSEST_S), prominence=_DIP_DB)
    is_vowel = speech & ndimage.maximum_filter1d(voiced, 5)
    return peaks[(is_vowel & (level > speaker_db(contours) - _WEAKEST_DB))[peaks]]
