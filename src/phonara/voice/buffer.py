"""Decoded blocks gathered into one `Recording` a channel, in bounded memory."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import soxr

from phonara.voice import BRIEF_S
from phonara.voice.recording import Recording

# No measure of connected speech looks above 8 kHz.
_LOWER_RATE_HZ = 16_000
_PIECES_A_STRIDE = 40


class Block(NamedTuple):
    samples: np.ndarray
    """Single floats, of shape (samples, channels)."""
    rate_hz: int
    kbit_per_s: float | None = None
    """Of a lossy codec's packet, for each channel."""


class Buffer:
    """Beyond `BRIEF_S`, a sound is kept centred, in single precision and at no more than 16 kHz."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        # Bytes grow in place, and leave no small freed blocks that large arrays could not reuse.
        self._waiting, self._pieces = bytearray(), bytearray()
        self._lowered: list[bytearray] = []
        self._bit_rates: list[float] = []
        self._resampler: soxr.ResampleStream | None = None

    def add(self, block: Block) -> None:
        samples, self._rate_hz, kbit_per_s = block
        self._channels = samples.shape[1]
        self._waiting += samples.astype(np.float32, copy=False).tobytes()
        self._bit_rates += [kbit_per_s] if kbit_per_s else []
        most = self._stride if self._resampler else BRIEF_S * self._rate_hz
        if len(self._samples(self._waiting)) > most:
            self._lower(is_last=False)

    def empty(self, codec: str | None, recorded_at: str | None) -> list[Recording]:
        """What has been added since it was last emptied."""
        # Not the mean, which silence pulls down where the rate is variable.
        bit_rate = round(float(np.quantile(self._bit_rates, 0.75)), 1) if self._bit_rates else None
        if self._resampler:
            self._lower(is_last=True)
        sound = self._samples(self._pieces or self._waiting)
        channels = [
            Recording(samples.astype(float), self._rate_hz, codec, bit_rate, recorded_at, number)
            for number, samples in enumerate(sound.T, 1)
        ]
        if self._resampler:
            rate_hz = min(self._rate_hz, _LOWER_RATE_HZ)
            channels = [
                replace(each, samples=np.frombuffer(own, "f4"), rate_hz=rate_hz, full_rate=each)
                for each, own in zip(channels, self._lowered, strict=True)
            ]
            for each in channels:
                each.samples[:] -= each.samples.mean(dtype=float)
        self._clear()
        return channels

    def _samples(self, content: bytearray) -> np.ndarray:
        return np.frombuffer(content, np.float32).reshape(-1, self._channels)

    @property
    def _stride(self) -> int:
        """About 10 s, whose first piece is whole blocks of 10 ms, as bandwidth is found from."""
        return self._rate_hz // 100 * 25 * _PIECES_A_STRIDE

    def _lower(self, is_last: bool) -> None:
        """Stride by stride, so that the result does not depend on the size of the blocks."""
        sound = self._samples(self._waiting)
        if not self._resampler:
            rates_hz = self._rate_hz, min(self._rate_hz, _LOWER_RATE_HZ)
            self._resampler = soxr.ResampleStream(*rates_hz, sound.shape[1])
            self._lowered = [bytearray() for _ in sound.T]
        while len(sound) > (0 if is_last else self._stride):
            stride, sound = sound[: self._stride], sound[self._stride :]
            self._pieces += stride[: self._stride // _PIECES_A_STRIDE].tobytes()
            lowered = self._resampler.resample_chunk(stride, last=not len(sound))
            for own, samples in zip(self._lowered, lowered.T, strict=True):
                own += samples.tobytes()
        self._waiting = bytearray(sound.tobytes())
