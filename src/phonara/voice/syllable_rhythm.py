"""The measures of a train of syllables, from where each starts and ends."""

import numpy as np

from phonara.voice.frames import narrowband
from phonara.voice.recording import Recording
from phonara.voice.syllable_peaks import STEP_S, vowel_level_db
from phonara.voice.voice_onset import voice_onset_times

FEWEST = 4
FEWEST_FOR_VARIATION = 8

_BREATH_S = 0.25
_BREATH_RATIO = 1.5
_BREATH_SDS = 4


def find_breaths(start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    """Which intervals between onsets hold a pause that is outside the speaker's own variation."""
    intervals, gaps = np.diff(start_s), start_s[1:] - end_s[:-1]
    if not len(intervals):
        return np.zeros(0, bool)
    usual = np.median(intervals)
    robust_sd = 1.4826 * np.median(np.abs(intervals - usual))
    excess = max(_BREATH_S, (_BREATH_RATIO - 1) * usual, _BREATH_SDS * robust_sd)
    return (intervals > usual + excess) & (gaps > _BREATH_S)


def measure_rhythm(
    recording: Recording, start_s: np.ndarray, end_s: np.ndarray
) -> dict[str, float]:
    """Of at least `FEWEST` syllables. Also gives `breaths`, `speech_s` and `burst_fraction`."""
    is_breath = find_breaths(start_s, end_s)
    intervals = np.diff(start_s)[~is_breath]
    onset_times = voice_onset_times(recording, start_s, end_s)
    values = {
        "burst_fraction": float(np.isfinite(onset_times).mean()),
        "syllable_count": len(start_s),
        "syllable_rate": float(1 / np.median(intervals)),
        "vowel_duration_s": float(np.median(end_s - start_s)),
        "loudness_decay_db_per_s": _level_slope(recording, start_s, end_s, is_breath),
        "breaths": int(is_breath.sum()),
        "speech_s": float(np.sum(end_s - start_s)),
    }
    if len(start_s) >= FEWEST_FOR_VARIATION:
        half = len(intervals) // 2
        change = intervals[-half:].mean() / intervals[:half].mean() - 1
        values["syllable_acceleration"] = float(100 * change)
        values["syllable_interval_cv"] = float(intervals.std(ddof=1) / intervals.mean())
    if values["burst_fraction"] >= 0.5:
        values["vot_s"] = float(np.nanmedian(onset_times))
    return values


def _level_slope(
    recording: Recording, start_s: np.ndarray, end_s: np.ndarray, is_breath: np.ndarray
) -> float:
    """One slope, with a level of its own after each breath, where the voice recovers."""
    level = vowel_level_db(narrowband(recording))
    steps = np.clip(np.round(np.c_[start_s, end_s] / STEP_S).astype(int), 0, len(level) - 1)
    peaks = np.array([level[first : last + 1].max() for first, last in steps])
    group = np.r_[0, np.cumsum(is_breath)]
    times = start_s - (np.bincount(group, start_s) / np.bincount(group))[group]
    return float(times @ peaks / (times @ times))
