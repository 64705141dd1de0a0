"""A simulated train of syllables whose onsets are known."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from phonara.core.errors import PhonaraError
from phonara.voice.recording import Recording
from phonara.voice.synthesis import synthesise

_MARGIN_S = 0.4


def synthesise_syllables(
    *,
    syllable_rate: float = 6.0,
    count: int = 24,
    interval_cv: float = 0.03,
    acceleration: float = 0.0,
    decay_db_per_s: float = 0.0,
    breaths_after: Sequence[int] = (),
    vot_s: float = 0.02,
    f0_hz: float = 120.0,
    hnr_db: float = 25.0,
    formants_hz: Sequence[float] = (730, 1150, 2500, 3500, 4500),
    rate_hz: int = 16_000,
    seed: int = 0,
) -> tuple[Recording, np.ndarray]:
    """A burst and a vowel, `count` times, and the time in seconds at which each vowel starts.

    `acceleration` is the change of interval from the first half to the second, in percent.
    `decay_db_per_s` is negative for a voice that fades. An audible breath follows each syllable
    of `breaths_after`, counted from 1.

    >>> sound, onsets = synthesise_syllables(syllable_rate=5, count=4, interval_cv=0)
    >>> onsets.round(2).tolist()
    [0.4, 0.6, 0.8, 1.0]
    """
    if not (
        0.3 <= syllable_rate <= 10
        and count >= 1
        and 0.005 <= vot_s <= 0.15
        and abs(acceleration) <= 50
    ):
        raise PhonaraError(
            "A train needs 0.3 to 10 syllables a second, at least one syllable, a voice onset "
            "time of 0.005 to 0.15 s, and an acceleration from -50 to 50 percent."
        )
    random = np.random.default_rng(seed)
    trend = (1 + acceleration / 100) ** (2 * np.arange(count) / max(count - 1, 1) - 1)
    beats = trend * random.lognormal(0, interval_cv, count) / syllable_rate
    has_breath = np.isin(np.arange(1, count + 1), breaths_after)
    steps = beats + has_breath * max(0.6, 1 / syllable_rate)
    onsets = _MARGIN_S + np.cumsum(steps) - steps
    sound = random.normal(0, 1e-4, round((steps.sum() + 2 * _MARGIN_S) * rate_hz))
    vowel = synthesise(
        f0_hz=f0_hz,
        duration_s=1,
        rate_hz=rate_hz,
        hnr_db=hnr_db,
        formants_hz=formants_hz,
        seed=seed,
    ).samples

    def add(time_s: float, piece: np.ndarray, gain: float, ramp_s: float = 0.005) -> None:
        first = round(time_s * rate_hz)
        ramps = signal.windows.tukey(len(piece), 2 * ramp_s * rate_hz / len(piece))
        sound[first : first + len(piece)] += gain * ramps * piece

    def noise(seconds: float) -> np.ndarray:
        return random.normal(0, vowel.std(), round(seconds * rate_hz))

    levels_db = decay_db_per_s * onsets
    gains = 10 ** ((levels_db - levels_db.max()) / 20)
    for onset, beat, gain, breathes in zip(onsets, beats, gains, has_breath, strict=True):
        first = round(random.uniform(0.1, 0.6) * rate_hz)
        add(onset - vot_s, noise(vot_s), 0.2 * gain, ramp_s=0.001)
        add(onset, vowel[first : first + round(min(0.55 * beat, 0.3) * rate_hz)], gain)
        if breathes:
            add(onset + beat, noise(0.35), 0.1)
    return Recording(sound, rate_hz), onsets
