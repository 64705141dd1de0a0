"""Phrases that someone else spoke. Only a voice at a plainly different pitch can be told."""

import numpy as np

from phonara.core.errors import Rejection
from phonara.voice.connected.contours import contours_of, steps
from phonara.voice.connected.intonation import clear_frames, semitones
from phonara.voice.connected.pauses import PHRASE_GAP_S, mask
from phonara.voice.frames import RATE_HZ, frame_count, runs
from phonara.voice.pitch import central_pitch
from phonara.voice.recording import Recording

_APART_ST, _SHORTEST_S, _MOST_OTHER = 7, 0.4, 0.25
_TWO_GROUPS_ST, _TWO_GROUPS_SDS, _FEWEST_PHRASES = 5, 4, 6


def other_voice(recording: Recording, speech: np.ndarray) -> np.ndarray:
    """Whether each step lies in such a phrase. A rejection if it is unclear who the speaker is."""
    contours = contours_of(recording)
    frames, size = contours.frames, len(speech)
    at = contours.on_frames(frames, np.arange(size))
    clear = clear_frames(contours, frames, speech)
    phrases = {
        (start, end): own
        for start, end in runs(speech, steps(PHRASE_GAP_S))
        if len(own := np.flatnonzero(clear & (at >= start) & (at < end)))
        >= frame_count(_SHORTEST_S)
    }
    if not phrases:
        return np.zeros(size, bool)
    lengths = np.array([len(own) for own in phrases.values()])
    pitches = np.array([np.median(frames.f0_hz[own]) for own in phrases.values()])
    if _apart(pitches, lengths).any():
        # Autocorrelation halves a rough voice's pitch, and the spacing of the harmonics does not.
        narrow = recording.resampled(RATE_HZ)
        by_harmonics = np.array([central_pitch(narrow, frames[own]) for own in phrases.values()])
        pitches *= np.maximum(np.round(by_harmonics / pitches), 1)
    is_other = _apart(pitches, lengths)
    rival = is_other if is_other.any() else _second_group(semitones(pitches), lengths)
    if lengths[rival].sum() > _MOST_OTHER * lengths.sum():
        one, another = (np.median(pitches[which]) for which in (~rival, rival))
        raise Rejection(
            f"Two voices: some phrases are at about {one:.0f} Hz and others at {another:.0f} Hz. "
            "Record the speaker alone, with any television off, or choose their part with "
            "span_start_s and span_end_s in the sheet."
        )
    return mask([each for each, other in zip(phrases, is_other, strict=True) if other], size)


def _apart(pitches: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    usual = np.quantile(np.repeat(pitches, lengths), 0.5, method="lower")
    return np.abs(semitones(pitches / usual)) > _APART_ST


def _second_group(pitches_st: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The smaller of two groups of phrases, if they are far apart for their spread."""
    if len(pitches_st) >= _FEWEST_PHRASES:
        for boundary in np.unique(pitches_st)[1:]:
            high = pitches_st >= boundary
            means = np.bincount(high, pitches_st * lengths) / np.bincount(high, lengths)
            spread = np.sqrt(np.average((pitches_st - means[1 * high]) ** 2, weights=lengths))
            if np.ptp(means) > max(_TWO_GROUPS_ST, _TWO_GROUPS_SDS * spread):
                return min(high, ~high, key=lambda each: lengths[each].sum())
    return np.zeros(len(pitches_st), bool)
