"""Short-time analysis of a recording: pitch, level and band levels every 10 ms."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, signal

from phonara.voice.praat import FRAME_S, PitchRange, as_sound
from phonara.voice.recording import Recording, decibels

ANY_VOICE = PitchRange(50, 1000)
RATE_HZ = 8000

_WINDOW = 320
_BAND_EDGES_HZ = (150, 500, 850, 1250, 1750, 2400, 3400)
_AUDIBLE_DB = 35


@dataclass(frozen=True, eq=False)
class Frames:
    times_s: np.ndarray
    f0_hz: np.ndarray
    """NaN where there is no voice."""
    level_db: np.ndarray
    timbre_db: np.ndarray
    """The level in each of six bands against the frame's own, of shape (frames, 6)."""
    periodicity: np.ndarray
    """The share of the power that repeats from cycle to cycle, or 0 where there is no voice."""
    power: np.ndarray
    """The spectrum in steps of 25 Hz, of shape (frames, 161)."""
    mains_db: np.ndarray
    """The level of a frame that holds only mains hum, and else NaN."""

    @property
    def voiced(self) -> np.ndarray:
        return ~np.isnan(self.f0_hz)

    @property
    def openness(self) -> np.ndarray:
        """The share of the power from 500 to 1,750 Hz, where an /a/ has its first two formants."""
        return (10 ** (self.timbre_db[:, 1:4] / 10)).sum(axis=1)

    @property
    def quietest_db(self) -> float:
        return float(ndimage.median_filter(self.level_db, frame_count(0.3)).min())

    def part(self, start_s: float, end_s: float) -> "Frames":
        """The frames of `Recording.part`, timed from its start."""
        kept = self[(self.times_s >= start_s) & (self.times_s <= end_s)]
        return replace(kept, times_s=kept.times_s - start_s)

    def __getitem__(self, which: slice | np.ndarray) -> "Frames":
        return Frames(*(getattr(self, each.name)[which] for each in fields(self)))

    def as_mains(self, which: np.ndarray) -> "Frames":
        """These frames then count as silent."""
        return replace(
            self,
            f0_hz=np.where(which, np.nan, self.f0_hz),
            level_db=np.where(which, decibels(0), self.level_db),
            mains_db=np.where(which, self.level_db, np.nan),
        )


def analyse_frames(recording: Recording, pitch_range: PitchRange = ANY_VOICE) -> Frames:
    """The frames start where the sound does, so that silence around it changes nothing."""
    first, last = _audible(recording)
    pad = round(0.05 * recording.rate_hz)
    sound = recording.samples[first:last]
    padded = Recording(np.pad(sound - sound.mean(), pad), recording.rate_hz).resampled(RATE_HZ)
    highpass = signal.butter(
        2, 0.8 * min(pitch_range.floor_hz, 60), "highpass", fs=RATE_HZ, output="sos"
    )
    samples = signal.sosfilt(highpass, padded.samples)
    # A knock far louder than the voice would make Praat call the voice silence.
    typical_peak = np.sort(ndimage.maximum_filter1d(np.abs(samples), 160))[
        -min(RATE_HZ // 2, len(samples) // 2)
    ]
    limited = np.clip(samples, -2 * typical_peak, 2 * typical_peak) if typical_peak > 0 else samples
    pitch = as_sound(Recording(limited, RATE_HZ)).to_pitch_ac(
        time_step=FRAME_S,
        pitch_floor=pitch_range.floor_hz,
        max_number_of_candidates=6,
        voicing_threshold=0.35,
        pitch_ceiling=pitch_range.ceiling_hz,
    )
    f0 = pitch.selected_array["frequency"]
    power = power_spectra(samples, pitch.xs(), _WINDOW, _WINDOW)
    edges = np.searchsorted(fft.rfftfreq(_WINDOW, 1 / RATE_HZ), _BAND_EDGES_HZ)
    level, bands = power.sum(axis=1), np.add.reduceat(power, edges, axis=1)[:, :-1]
    shares = ndimage.uniform_filter1d(bands / np.maximum(level, 1e-20)[:, None], 5, axis=0)
    return Frames(
        times_s=pitch.xs() + (first - pad) / recording.rate_hz,
        f0_hz=np.where(f0 > 0, f0, np.nan),
        level_db=decibels(level),
        timbre_db=decibels(shares + 1e-3),
        periodicity=np.where(f0 > 0, pitch.selected_array["strength"], 0),
        power=power.astype(np.float32),
        mains_db=np.full(len(f0), np.nan),
    )


def timbre_distance_db(timbre_db: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The root mean square over the bands of each frame's distance from the reference's median."""
    return np.sqrt(np.mean((timbre_db - np.median(reference, axis=0)) ** 2, axis=-1))


def frame_count(seconds: float) -> int:
    return round(seconds / FRAME_S)


def narrowband(recording: Recording) -> np.ndarray:
    """The samples as `power_spectra` takes them."""
    return recording.centred().resampled(RATE_HZ).samples


def power_spectra(samples: np.ndarray, times_s: np.ndarray, width: int, size: int) -> np.ndarray:
    """Of Hann windows of `width` samples at 8 kHz, padded to `size`; each sums to its power."""
    centres = np.clip(times_s * RATE_HZ, 0, len(samples) - 1).astype(int)
    windows = sliding_window_view(np.pad(samples, width // 2), width)[centres]
    taper = signal.windows.hann(width)
    return np.abs(fft.rfft(windows * taper, size)) ** 2 * 2 / (size * (taper**2).sum())


def runs(mask: np.ndarray, bridge: int = 0, least: int = 1) -> list[tuple[int, int]]:
    """The start and end of each run of True, joining runs that are at most `bridge` apart."""
    starts, ends = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).T
    apart = starts[1:] - ends[:-1] > bridge
    firsts, lasts = np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])
    is_long = lasts - firsts >= least
    return list(zip(firsts[is_long].tolist(), lasts[is_long].tolist(), strict=True))


def _audible(recording: Recording) -> tuple[int, int]:
    """From the first to the last sample that is not far below the loudest half second."""
    size = np.abs(recording.samples - np.median(recording.samples))
    step = max(1, recording.rate_hz // 50)
    peaks = np.sort(np.maximum.reduceat(size, np.arange(0, len(size), step)))
    loud = np.flatnonzero(size >= peaks[-min(25, len(peaks))] * 10 ** (-_AUDIBLE_DB / 20))
    return int(loud[0]), int(loud[-1]) + 1
