"""Syllable nuclei: voiced peaks of the level with a dip between them (de Jong and Wempe 2009).

The level here sums the amplitudes of the vowels' band, so that one harmonic swelling in a room's
echo makes no peak, and a peak is judged against the speaker's own level.
"""

import numpy as np
from scipy import ndimage, signal

from phonara.voice.connected.contours import Contours, level_db, steps

_WINDOW_S, _DIP_DB, _WEAKEST_DB, _CLOSEST_S = 0.03, 2, 23, 0.08
_VOWEL_BINS = slice(12, 128)  # 300 to 3,200 Hz


def find_nuclei(contours: Contours, speech: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """The step of each nucleus."""
    amplitude = np.sqrt(contours.frames.power[:, _VOWEL_BINS]).sum(axis=1)
    level = 2 * level_db(np.nan_to_num(contours.on_steps(contours.frames, amplitude)), _WINDOW_S)
    peaks, _ = signal.find_peaks(level, distance=steps(_CLOSEST_S), prominence=_DIP_DB)
    is_vowel = speech & ndimage.maximum_filter1d(voiced, 5)
    is_strong = level_db(contours.vowel_power, 0.06) > contours.speaker_db - _WEAKEST_DB
    return peaks[(is_vowel & is_strong)[peaks]]
