"""The pauses and syllables of a recording of connected speech."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phonara.core.errors import Rejection
from phonara.voice.connected.contours import STEP_S, contours_of, steps
from phonara.voice.connected.nuclei import find_nuclei
from phonara.voice.connected.other_voices import other_voice
from phonara.voice.connected.pauses import find_speech, mask
from phonara.voice.connected.wrong_task import why_no_voice, why_no_words
from phonara.voice.frames import runs
from phonara.voice.recording import Recording, Span

_HALF_NUCLEUS_S = 0.02


@dataclass(frozen=True)
class Marks:
    span: Span
    """From the first speech to the last. What is not a pause or left out in it is speech."""
    pauses: list[Span]
    left_out: list[Span]
    nuclei: list[Span]

    def speech(self, size: int) -> np.ndarray:
        """Whether each of `size` steps is speech."""
        return on_steps([self.span], size) & ~on_steps(self.pauses + self.left_out, size)

    @property
    def speech_s(self) -> float:
        return total_s([self.span]) - total_s(self.pauses + self.left_out)

    @property
    def syllable_count(self) -> int:
        """Of the nuclei whose middle lies in speech."""
        middles = np.array([(start + end) / 2 for start, end in self.nuclei])[:, None]
        starts, ends = np.reshape(self.pauses + self.left_out, (-1, 2)).T
        in_span = (middles >= self.span[0]) & (middles <= self.span[1])
        return int((in_span.ravel() & ~((middles > starts) & (middles < ends)).any(axis=1)).sum())


def on_steps(spans: list[Span], size: int) -> np.ndarray:
    return mask([(steps(start), steps(end)) for start, end in spans], size)


def total_s(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def find_marks(recording: Recording, advice: str) -> tuple[Marks, bool]:
    """And whether another voice was left out. `advice` ends the rejection of the wrong task."""
    contours = contours_of(recording)
    speech, voiced = find_speech(contours)
    if reason := why_no_voice(recording, voiced):
        raise Rejection(f"{reason} {advice}")
    nuclei = find_nuclei(contours, speech, voiced)
    if reason := why_no_words(contours, speech, voiced, nuclei):
        raise Rejection(f"{reason} {advice}")
    other = other_voice(recording, speech)
    speech &= ~other

    own = runs(speech)
    pauses: list[Span] = []
    left_out: list[Span] = []
    for (_, start), (end, _) in pairwise(own):
        # The wait before and after another's turn is no pause of the speaker's.
        (left_out if other[start:end].any() else pauses).append((start * STEP_S, end * STEP_S))
    first_s, last_s = own[0][0] * STEP_S, own[-1][1] * STEP_S
    around = [
        (max(first_s, time_s - _HALF_NUCLEUS_S), min(last_s, time_s + _HALF_NUCLEUS_S))
        for time_s in ((nuclei[speech[nuclei]] + 0.5) * STEP_S).tolist()
    ]
    return Marks((first_s, last_s), pauses, left_out, around), bool(other.any())
