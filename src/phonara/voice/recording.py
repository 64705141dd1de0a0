"""One channel of sound with its own sample rate."""

from dataclasses import dataclass, field, replace

import numpy as np
import soxr

RATES_HZ = (8_000, 192_000)
MOST_CHANNELS = 8

Span = tuple[float, float]
"""A start and an end in seconds."""


@dataclass(frozen=True, eq=False)
class Recording:
    samples: np.ndarray = field(repr=False)
    """Of shape (samples,), with full scale at 1."""
    rate_hz: int
    codec: str | None = None
    kbit_per_s: float | None = None
    """For each channel, if the codec is lossy."""
    recorded_at: str | None = None
    """From the file's own tag."""
    channel: int = 1
    """Which of the file's channels this is, counted from 1."""
    full_rate: "Recording | None" = None
    """If a long sound is held at a lower rate, pieces from all through it at the file's own."""

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    def part(self, start_s: float, end_s: float) -> "Recording":
        first, last = (max(0, round(time * self.rate_hz)) for time in (start_s, end_s))
        return replace(self, samples=self.samples[first:last])

    def nearest_sample_s(self, time_s: float) -> float:
        return min(round(time_s * self.rate_hz), len(self.samples)) / self.rate_hz

    def resampled(self, rate_hz: int) -> "Recording":
        if rate_hz == self.rate_hz:
            return self
        samples = soxr.resample(self.samples, self.rate_hz, rate_hz)
        return replace(self, samples=samples, rate_hz=rate_hz)

    def blocks(self, size: int) -> np.ndarray:
        """Whole blocks of `size` samples, one a row."""
        return self.samples[: len(self.samples) // size * size].reshape(-1, size)

    def centred(self) -> "Recording":
        if self.full_rate:  # it is held so, to spare a copy
            return self
        return replace(self, samples=self.samples - self.samples.mean())


def decibels(power: np.ndarray | float) -> np.ndarray:
    """Against full scale, and finite even for digital silence."""
    return 10 * np.log10(np.maximum(power, 1e-12))
