"""Simulated connected speech, whose pitch variation, rate and pauses are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import signal

from phonara.core.errors import PhonaraError
from phonara.voice.recording import Recording, Span
from phonara.voice.synthesis import synthesise

_RATE_HZ = 16_000
_VOWELS_HZ = ((730, 1150), (300, 2250), (500, 900), (480, 1900), (330, 800))
_UPPER_FORMANTS_HZ = (2700, 3500, 4500)
_LEVEL, _HISS, _ROOM = 0.05, 0.01, 0.0001
_FRICATIVE_SHARE, _MARGIN_S = 0.35, 0.3


@dataclass(frozen=True)
class SimulatedSpeech:
    recording: Recording
    pauses: list[Span]
    syllable_count: int


def synthesise_speech(
    *,
    f0_hz: float = 120.0,
    f0_sd_st: float = 2.0,
    intensity_sd_db: float = 2.0,
    articulation_rate: float = 5.0,
    pauses_s: Sequence[float] = (0.4, 0.1, 0.7, 0.2),
    words_a_phrase: int = 4,
    hnr_db: float = 25.0,
    seed: int = 0,
) -> SimulatedSpeech:
    """Phrases of nonsense, with `pauses_s` between them. A word is an /s/ and two vowels.

    Each word has one pitch and one level, drawn to have exactly the SDs asked for.

    >>> speech = synthesise_speech(pauses_s=[0.5], words_a_phrase=2)
    >>> speech.syllable_count, speech.pauses
    (8, [(1.1, 1.6)])
    """
    if not (1 <= articulation_rate <= 8 and words_a_phrase >= 2 and min(pauses_s, default=1) > 0):
        raise PhonaraError(
            "Speech needs 1 to 8 syllables a second, 2 words a phrase, and pauses of some length."
        )
    random, words = np.random.default_rng(seed), words_a_phrase * (len(pauses_s) + 1)

    def draw(count: int, sd: float) -> np.ndarray:
        values = random.uniform(size=count)
        return sd * (values - values.mean()) / values.std()

    pitches = f0_hz * 2 ** (draw(words, f0_sd_st) / 12)
    gains = 10 ** (draw(words, intensity_sd_db) / 20)
    hiss_s = _FRICATIVE_SHARE / max(articulation_rate, 2)
    highpass = signal.butter(4, 2500, "highpass", fs=_RATE_HZ, output="sos")
    pieces = [np.zeros(round(_MARGIN_S * _RATE_HZ))]
    pauses: list[Span] = []
    for word in range(words):
        if word and word % words_a_phrase == 0:
            start, size = sum(map(len, pieces)), round(pauses_s[len(pauses)] * _RATE_HZ)
            pauses.append((start / _RATE_HZ, (start + size) / _RATE_HZ))
            pieces.append(np.zeros(size))
        hiss = signal.sosfilt(highpass, random.normal(size=round(hiss_s * _RATE_HZ)))
        pieces.append(_HISS * gains[word] * hiss)
        # One seed gives both vowels the same pulses, so that the voice runs on between them.
        source = partial(
            synthesise,
            f0_hz=pitches[word],
            duration_s=2 / articulation_rate - hiss_s,
            rate_hz=_RATE_HZ,
            hnr_db=hnr_db,
            seed=int(random.integers(2**31)),
        )
        first, second = (
            source(formants_hz=(*formants, *_UPPER_FORMANTS_HZ)).samples
            for formants in random.permutation(_VOWELS_HZ)[:2]
        )
        phase = np.linspace(0, 1, len(first))
        blend = np.interp(phase, [0.45, 0.55], [0, 1])
        voice = (1 - blend) * first / first.std() + blend * second / second.std()
        pieces.append(_LEVEL * gains[word] * voice * (1 - 0.5 * np.cos(4 * np.pi * phase)))
    samples = np.concatenate([*pieces, pieces[0]])
    recording = Recording(samples + random.normal(0, _ROOM, len(samples)), _RATE_HZ)
    return SimulatedSpeech(recording, pauses, 2 * words)
