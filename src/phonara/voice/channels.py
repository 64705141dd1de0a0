"""Which of a file's channels holds the speaker's voice."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import signal

from phonara.core.errors import Rejection
from phonara.core.prose import listing
from phonara.voice.frames import RATE_HZ, Frames, frame_count, narrowband
from phonara.voice.quality import is_tone
from phonara.voice.recording import Recording, Span, decibels
from phonara.voice.vowel import Choice

Heard = tuple[Recording, Frames]

_COPY = 0.98
_CROSSTALK_DB = 35
_LONGEST_DELAY_S = 0.5
_SAME_PITCH = 0.02
_SAME_TIMBRE_DB = 5


def distinct(channels: Sequence[Recording]) -> list[Recording]:
    """Without those that copy an earlier one, whether quieter, inverted or delayed."""
    kept: list[Recording] = []
    for channel in channels:
        if all(_likeness(each, channel) < _COPY for each in kept):
            kept.append(channel)
    return kept


def choose(
    heard: Sequence[Heard], span_of: Callable[[Recording, Frames], Choice]
) -> tuple[Recording, Frames, Choice]:
    """The first channel with a vowel, unless another has some other voice."""
    choices, rejections = {}, []
    for index, (channel, frames) in enumerate(heard):
        try:
            choices[index] = span_of(channel, frames)
        except Rejection as rejection:
            rejections.append((frames.voiced.sum(), rejection))
    spans = {index: each.span for index, each in choices.items()}
    if not spans:
        raise max(rejections, key=lambda each: each[0])[1]
    first = min(spans)
    chosen, span = heard[first], spans[first]
    rivals = [
        each[0].channel
        for index, each in enumerate(heard)
        if index != first and _is_rival(each, spans.get(index), chosen, span)
    ]
    if rivals:
        numbers = listing(map(str, sorted([chosen[0].channel, *rivals])))
        raise Rejection(
            f"Two channels: channels {numbers} hold different voices, or one is no microphone. "
            "Choose with --channel, or with a channel column in the sheet."
        )
    return *chosen, choices[first]


def _is_rival(other: Heard, own_span: Span | None, chosen: Heard, span: Span) -> bool:
    channel, frames = other
    if decibels(channel.samples.var()) < decibels(chosen[0].samples.var()) - _CROSSTALK_DB:
        return False
    if own_span is None:
        # A channel too bad to measure may still be the microphone, beside a clean glottograph.
        during = frames.part(*span)
        is_voiced = during.voiced.sum() > frame_count(span[1] - span[0]) / 2
        if not is_voiced or is_tone(channel.part(*span), during):
            return False
    elif max(span[0], own_span[0]) >= min(span[1], own_span[1]):
        return True
    return not _is_same_sound(chosen, other, span)


def _is_same_sound(one: Heard, other: Heard, span: Span) -> bool:
    """Whether two microphones heard one voice alike, or one channel is a noisy copy."""
    first, second = one[1].part(*span), other[1].part(*span)
    if not second.voiced.any():
        return False
    octaves = np.log2(np.nanmedian(first.f0_hz) / np.nanmedian(second.f0_hz))
    if abs(2 ** (octaves - round(octaves)) - 1) > _SAME_PITCH:
        return False
    timbre = np.median(first.timbre_db, axis=0) - np.median(second.timbre_db, axis=0)
    return bool(np.sqrt(np.mean(timbre**2)) < _SAME_TIMBRE_DB)


def _likeness(one: Recording, other: Recording) -> float:
    """The size of their correlation at the best delay. A dead channel is like any."""
    # Differences, lest a strong fundamental make a glottograph look like the microphone.
    first, second = (np.diff(narrowband(each)) for each in (one, other))
    if not (size := np.linalg.norm(first) * np.linalg.norm(second)):
        return 1
    lags = signal.correlation_lags(len(first), len(second))
    products = signal.correlate(first, second)[np.abs(lags) <= _LONGEST_DELAY_S * RATE_HZ]
    return float(np.abs(signal.resample_poly(products, 4, 1)).max() / size)
