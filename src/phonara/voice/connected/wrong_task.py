"""What a recording sounds like, if it is not connected speech.

No rule asks for a usual rate, level or range of pitch, since those are what the disease changes.
"""

import numpy as np
from scipy import ndimage

from phonara.voice.connected.contours import Contours, contours_of, level_db, steps
from phonara.voice.connected.pauses import speaker_db
from phonara.voice.frames import runs
from phonara.voice.quality import BEEP_OR_HUM, is_tone
from phonara.voice.recording import Recording, decibels

_LEAST_VOICED, _HIGHEST_SPEECH_HZ = 0.35, 400
_HALF_SYLLABLE_S, _SYLLABIC_DB, _HELD_S = 0.1, 3.5, 0.9
_ONE_VOWEL_DB, _ONE_AT_A_TIME, _EVEN = 2.8, 1.35, 0.15
_ENVELOPE_BINS = (8, 16, 24, 32, 42, 54, 68, 84, 104, 136)  # 200 to 3,400 Hz


def why_no_voice(recording: Recording, voiced: np.ndarray) -> str | None:
    contours = contours_of(recording)
    level = level_db(contours.power, 0.06)
    # The loudest half second sets the scale, and not one knock.
    loud = level > np.sort(level)[-min(steps(0.5), len(level) // 4)] - 10
    heard = contours.frames[contours.on_frames(contours.frames, loud)]
    if heard.voiced.any() and is_tone(recording, heard):
        return BEEP_OR_HUM
    if voiced[loud].mean() < _LEAST_VOICED or not heard.voiced.any():
        if _is_syllabic(level, loud) and _usual_length(loud) > steps(_HALF_SYLLABLE_S):
            return "No voice: it sounds like whispering, or a noise. Speak aloud, somewhere quiet."
        return "Noise: no voice was heard. Go somewhere quiet, and do not whisper."
    if np.nanmedian(heard.f0_hz) > _HIGHEST_SPEECH_HZ:
        return "Not speech: the pitch is that of a cry, an animal or music. Go somewhere quiet."
    return None


def why_no_words(
    contours: Contours, speech: np.ndarray, voiced: np.ndarray, nuclei: np.ndarray
) -> str | None:
    level = level_db(contours.vowel_power, 0.06)
    if _usual_length(voiced) > steps(_HELD_S) and not _is_syllabic(level, speech):
        return "Not connected speech: it sounds like a held vowel, or a hum."
    strong = nuclei[(level > speaker_db(contours) - 10)[nuclei]]
    if len(strong) >= 3 and _vowel_spread_db(contours, strong) < _ONE_VOWEL_DB:
        is_even = np.median(np.abs(np.diff(np.log(np.diff(nuclei))))) < _EVEN
        if is_even or len(nuclei) <= _ONE_AT_A_TIME * len(runs(voiced)):
            return 'Not connected speech: it sounds like repeated syllables, such as "pa-pa-pa".'
    return None


def _usual_length(which: np.ndarray) -> float:
    """Of the run that a step lies in, on average."""
    lengths = np.diff(runs(which))
    return float((lengths**2).sum() / lengths.sum())


def _is_syllabic(level: np.ndarray, which: np.ndarray) -> bool:
    lag = steps(_HALF_SYLLABLE_S)
    changes = np.abs(level[lag:] - level[:-lag])[which[lag:]]
    return bool(len(changes) and np.median(changes) > _SYLLABIC_DB)


def _vowel_spread_db(contours: Contours, nuclei: np.ndarray) -> float:
    """How far the spectrum of a nucleus usually lies from the median of them all."""
    bands = np.add.reduceat(contours.frames.power, _ENVELOPE_BINS, axis=1)[:, :-1]
    at = np.searchsorted(
        contours.on_frames(contours.frames, np.arange(len(contours.power))), nuclei
    )
    bands = ndimage.uniform_filter1d(bands, 5, axis=0)[np.minimum(at, len(bands) - 1)]
    shapes = decibels(bands / bands.sum(axis=1, keepdims=True) + 3e-4)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return float(np.median(np.sqrt(((shapes - np.median(shapes, axis=0)) ** 2).mean(axis=1))))
