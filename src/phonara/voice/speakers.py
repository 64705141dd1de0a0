"""Whether the vowels in a recording are one speaker's."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft, ndimage

from phonara.errors import Rejection
from phonara.voice.frames import Frames, frame_count, runs
from phonara.voice.pitch import central_pitch
from phonara.voice.recording import Recording, decibels

SHORTEST_VOICE_S = 0.8

# A decibel of envelope or of HNR counts as this many semitones. Two takes of one real speaker lay
# within the limit in each of 49 pairs, and two speakers beyond it in about 9 pairs of 10.
_ENVELOPE_WEIGHT, _HNR_WEIGHT, _ONE_SPEAKER_ST = 0.7, 0.3, 4.6
_PITCH_STEP_ST, _ENVELOPE_STEP_DB = 2.5, 5.5
_PAUSE_DB, _PAUSE_S = 15, 0.1
_ENVELOPE_BINS = slice(6, 140)  # 150 to 3,500 Hz


def check_one_speaker(
    recording: Recording, frames: Frames, chosen: slice, others: Sequence[slice]
) -> None:
    """`chosen` and `others` are the frames of each held vowel."""
    own, *rest = sorted(_notes(frames, chosen), key=lambda each: each.start - each.stop) or [chosen]
    for other in (*rest, *(note for each in others for note in _notes(frames, each))):
        first, second = sorted([own, other], key=lambda each: each.start)
        pair = frames[first], frames[second]
        pitches = [_pitch_hz(recording, each) for each in pair]
        step_st = abs(12 * np.log2(pitches[0] / pitches[1]))
        envelope_db = _envelope_difference_db(*pair)
        # Within a breath, one voice can glide, break or fade, but seldom leaps in pitch and timbre.
        if _is_one_breath(frames, first, second) and not (
            step_st > _PITCH_STEP_ST
            and envelope_db > _ENVELOPE_STEP_DB
            and _leaps(frames[first.start : second.stop], 0.06).any()
        ):
            continue
        hnr_db = _hnr_db(pair[0]) - _hnr_db(pair[1])
        differences = step_st, _ENVELOPE_WEIGHT * envelope_db, _HNR_WEIGHT * hnr_db
        if np.linalg.norm(differences) > _ONE_SPEAKER_ST:
            one, another = (
                f"{hz:.0f} Hz from {max(each.times_s[0], 0):.1f} to {each.times_s[-1]:.1f} s"
                for hz, each in zip(pitches, pair, strict=True)
            )
            raise Rejection(
                f"Two voices: a vowel at {one} is unlike another at {another}. Record the speaker "
                "alone, or choose one with span_start_s and span_end_s in the sheet."
            )


def _notes(frames: Frames, vowel: slice) -> Iterator[slice]:
    """The pieces of a vowel between its pauses and its lasting steps of pitch."""
    own = frames[vowel]
    is_loud = own.level_db > np.median(own.level_db) - _PAUSE_DB
    for start, end in runs(is_loud & ~_leaps(own, 0.2), bridge=4):
        if end - start >= frame_count(SHORTEST_VOICE_S) and own.voiced[start:end].any():
            yield slice(vowel.start + start, vowel.start + end)


def _leaps(frames: Frames, within_s: float) -> np.ndarray:
    """The frames around which the pitch moves to another note, and stays there."""
    at, half = np.arange(len(frames.f0_hz)), frame_count(within_s / 2)
    semitones = np.interp(at, at[frames.voiced], 12 * np.log2(frames.f0_hz[frames.voiced]))
    usual = np.pad(ndimage.median_filter(semitones, frame_count(0.5)), half, "edge")
    return np.abs(usual[2 * half :] - usual[: -2 * half]) > _PITCH_STEP_ST


def _is_one_breath(frames: Frames, first: slice, second: slice) -> bool:
    voice_db = min(np.median(frames.level_db[each]) for each in (first, second))
    between = frames[first.stop : second.start]
    # An echo keeps its pitch for a while, and a noisy room keeps the level up.
    is_room = ~between.voiced & (between.level_db < min(voice_db - 6, frames.quietest_db + 3))
    is_pause = is_room | (between.level_db < voice_db - _PAUSE_DB - 5)
    return all(end - start < frame_count(_PAUSE_S) for start, end in runs(is_pause))


def _pitch_hz(recording: Recording, frames: Frames) -> float:
    f0_hz = frames.f0_hz[frames.voiced]
    times_too_low = np.maximum(np.round(central_pitch(recording, frames) / f0_hz), 1)
    return float(np.median(f0_hz * times_too_low))


def _hnr_db(frames: Frames) -> float:
    share = np.clip(np.median(frames.periodicity), 0.3, 0.999)
    return float(decibels(share / (1 - share)))


def _envelope_difference_db(one: Frames, other: Frames) -> float:
    """The root mean square between smoothed spectra, without their level and tilt."""
    first, second = (decibels(each.power[:, _ENVELOPE_BINS].mean(axis=0)) for each in (one, other))
    cepstrum = fft.dct(first - second, norm="ortho")
    return float(np.linalg.norm(cepstrum[2:14]) / np.sqrt(len(cepstrum)))
