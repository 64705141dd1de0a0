"""The pauses and syllables of a recording of connected speech."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phonara.core.errors import Rejection
from phonara.voice.connected.background_talk import background_talk
from phonara.voice.connected.contours import STEP_S, contours_of, steps
from phonara.voice.connected.echo import echo_db
from phonara.voice.connected.nuclei import find_nuclei
from phonara.voice.connected.other_voices import other_turns
from phonara.voice.connected.pauses import SHORTEST_VOICING_S, find_speech, mask
from phonara.voice.connected.wrong_task import why_no_voice, why_no_words
from phonara.voice.frames import runs
from phonara.voice.recording import Recording, Span

BACKGROUND_VOICE = "background-voice"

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
        speech = self.speech(steps(self.span[1]) + 1)
        middles = (int((start + end) / 2 / STEP_S) for start, end in self.nuclei)
        return sum(bool(speech[each]) for each in middles if each < len(speech))


def on_steps(spans: list[Span], size: int) -> np.ndarray:
    return mask([(steps(start), steps(end)) for start, end in spans], size)


def total_s(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def find_marks(recording: Recording, advice: str) -> tuple[Marks, tuple[str, ...]]:
    """And the flags of any other voice. `advice` ends the rejection of the wrong task."""
    contours = contours_of(recording)
    room_db = echo_db(contours)
    speech, voiced = find_speech(contours, room_db)
    if reason := why_no_voice(recording, voiced):
        raise Rejection(f"{reason} {advice}")
    nuclei = find_nuclei(contours, speech, voiced)
    if reason := why_no_words(contours, speech, voiced, nuclei):
        raise Rejection(f"{reason} {advice}")
    behind = background_talk(contours, room_db)
    speech &= ~behind
    other = other_turns(contours, speech)
    speech = mask(runs(speech & ~other, least=steps(SHORTEST_VOICING_S)), len(speech))
    flags = {"other-voice": other.any() or behind.any(), BACKGROUND_VOICE: behind.any()}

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
    marks = Marks((first_s, last_s), pauses, left_out, around)
    return marks, tuple(name for name, holds in flags.items() if holds)
