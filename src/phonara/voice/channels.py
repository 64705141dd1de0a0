"""Which of a file's channels holds the speaker's voice."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import signal

from phonara.errors import Rejection
from phonara.prose import listing
from phonara.voice.frames import RATE_HZ, Frames, narrowband
from phonara.voice.recording import Recording, Span

_COPY = 0.98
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
    heard: Sequence[tuple[Recording, Frames]], span_of: Callable[[Recording, Frames], Span]
) -> tuple[Recording, Frames, Span]:
    """The first channel with a vowel, unless another has some other voice."""
    spans, rejections = {}, []
    for index, (channel, frames) in enumerate(heard):
        try:
            spans[index] = span_of(channel, frames)
        except Rejection as rejection:
            rejections.append((frames.voiced.sum(), rejection))
    if not spans:
        raise max(rejections, key=lambda each: each[0])[1]
    first = min(spans)
    chosen, span = heard[first], spans[first]
    rivals = [
        each[0].channel
        for index, each in enumerate(heard)
        # A channel too bad to measure may still be the microphone, beside a clean glottograph.
        if index != first
        and (index in spans or each[1].part(*span).voiced.sum() > 50 * (span[1] - span[0]))
        and not (_is_same_sound(chosen, each, span) and _overlap(span, spans.get(index, span)))
    ]
    if rivals:
        numbers = listing(map(str, sorted([chosen[0].channel, *rivals])))
        raise Rejection(
            f"Two channels: channels {numbers} hold different voices, or one is no microphone. "
            "Choose with --channel, or with a channel column in the sheet."
        )
    return *chosen, span


def _overlap(one: Span, other: Span) -> bool:
    return max(one[0], other[0]) < min(one[1], other[1])


def _is_same_sound(
    one: tuple[Recording, Frames], other: tuple[Recording, Frames], span: Span
) -> bool:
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
