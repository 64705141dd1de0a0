"""The one table of voice measures: name, unit, meaning, and the public tables' names for each."""

import math
import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    meaning: str
    possible: tuple[float, float] = (-math.inf, math.inf)
    aliases: tuple[str, ...] = ()


_PITCH = (20.0, 3000.0)
_PERTURBATION = (0.0, 300.0)  # tables give these as fractions or as percent

CLASSIC = (
    Measure("f0_mean", "Hz", "Mean pitch", _PITCH, ("MDVP:Fo(Hz)", "mean_pitch", "meanF0Hz")),
    Measure("f0_max", "Hz", "Highest pitch", _PITCH, ("MDVP:Fhi(Hz)", "max_pitch")),
    Measure("f0_min", "Hz", "Lowest pitch", _PITCH, ("MDVP:Flo(Hz)", "min_pitch")),
    Measure(
        "jitter_local",
        "fraction",
        "Change in length from one cycle to the next",
        _PERTURBATION,
        ("MDVP:Jitter(%)", "Jitter(%)", "locPctJitter", "localJitter"),
    ),
    Measure(
        "jitter_abs",
        "s",
        "Change in length from one cycle to the next, as a time",
        (0.0, 0.005),  # Praat counts no cycle over 20 ms, nor one 1.3 times as long as the last
        ("MDVP:Jitter(Abs)", "locAbsJitter", "jitter_local_absolute", "localabsoluteJitter"),
    ),
    Measure(
        "jitter_rap",
        "fraction",
        "A cycle's length against the mean of 3 cycles",
        _PERTURBATION,
        ("MDVP:RAP", "rapJitter"),
    ),
    Measure(
        "jitter_ppq5",
        "fraction",
        "A cycle's length against the mean of 5 cycles",
        _PERTURBATION,
        ("MDVP:PPQ", "ppq5Jitter", "Jitter_PPQ"),
    ),
    Measure("jitter_ddp", "fraction", "Three times jitter_rap", _PERTURBATION, ("ddpJitter",)),
    Measure(
        "shimmer_local",
        "fraction",
        "Change in amplitude from one cycle to the next",
        _PERTURBATION,
        ("MDVP:Shimmer", "Shimmer", "locShimmer", "Shim_loc", "localShimmer"),
    ),
    Measure(
        "shimmer_db",
        "dB",
        "Change in level from one cycle to the next",
        (0.0, 40.0),
        ("MDVP:Shimmer(dB)", "locDbShimmer", "Shim_dB", "shimmer_local_db", "localdbShimmer"),
    ),
    Measure(
        "shimmer_apq3",
        "fraction",
        "A cycle's amplitude against the mean of 3 cycles",
        _PERTURBATION,
        ("apq3Shimmer", "Shim_APQ3"),
    ),
    Measure(
        "shimmer_apq5",
        "fraction",
        "A cycle's amplitude against the mean of 5 cycles",
        _PERTURBATION,
        ("apq5Shimmer", "Shim_APQ5"),
    ),
    Measure(
        "shimmer_apq11",
        "fraction",
        "A cycle's amplitude against the mean of 11 cycles",
        _PERTURBATION,
        ("MDVP:APQ", "apq11Shimmer", "Shi_APQ11"),
    ),
    Measure("shimmer_dda", "fraction", "Three times shimmer_apq3", _PERTURBATION, ("ddaShimmer",)),
    Measure(
        "nhr",
        "ratio",
        "Noise against harmonics",
        (0.0, 100.0),
        ("meanNoiseToHarmHarmonicity", "NTH"),
    ),
    Measure(
        "hnr",
        "dB",
        "Harmonics against noise; low in a breathy or hoarse voice",
        (-30.0, 150.0),
        ("meanHarmToNoiseHarmonicity", "HTN"),
    ),
    Measure("rpde", "0 to 1", "How irregularly the waveform repeats", (0.0, 1.0)),
    Measure("dfa", "0 to 1", "How the noise in the voice scales over time", (0.0, 1.0)),
    Measure("ppe", "0 to 1", "How unsteadily the pitch is held", (0.0, 1.0)),
)

EXTENDED = (
    Measure("cpps", "dB", "Smoothed cepstral peak prominence; low in a breathy or rough voice"),
    Measure("f0_sd_st", "semitones", "Standard deviation of the pitch", (0.0, 48.0)),
    Measure(
        "voice_breaks", "count", "Times that the voice stops and starts again", (0.0, math.inf)
    ),
    Measure("unvoiced_fraction", "0 to 1", "Share of the vowel that has no pitch", (0.0, 1.0)),
    Measure(
        "subharmonic_fraction", "0 to 1", "Share that repeats over 2 or 3 cycles, not 1", (0.0, 1.0)
    ),
    *(
        measure
        for what in ("pitch", "loudness")
        for measure in (
            Measure(
                f"{what}_tremor_rate", "Hz", f"Rate of the strongest swing of {what}, 2.5 to 15 Hz"
            ),
            Measure(
                f"{what}_tremor_depth",
                "0 to 1",
                f"Amplitude of that swing, against the mean {what}",
            ),
        )
    ),
    *(Measure(f"f{n}_median", "Hz", f"Formant {n}, a resonance of the mouth") for n in (1, 2, 3)),
    *(Measure(f"f{n}_sd", "Hz", f"Unsteadiness of formant {n}") for n in (1, 2)),
    *(
        Measure(f"mfcc{n}_{statistic}", "", f"{meaning} mel-cepstral coefficient {n}")
        for statistic, meaning in (("mean", "Timbre: mean of"), ("sd", "Unsteadiness of"))
        for n in range(1, 13)
    ),
)

FROM_AUDIO = CLASSIC + EXTENDED

# No usable definition of these is published, so they are never made from audio.
TABLES_ONLY = (
    Measure("d2", "", "Correlation dimension", (0.0, 50.0)),
    Measure("spread1", "", "A nonlinear measure of pitch variation"),
    Measure("spread2", "", "A nonlinear measure of pitch variation"),
)

MEASURES = FROM_AUDIO + TABLES_ONLY


def plain_name(name: str) -> str:
    """A name without case, accents or punctuation: `MDVP:Fo(Hz)` and `mdvp.fo.hz.` are one."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


_BY_NAME = {plain_name(name): m for m in MEASURES for name in (m.name, *m.aliases)}


def find_measure(name: str) -> Measure | None:
    """The measure that a column of this name holds, if it is one that Phonara knows."""
    return _BY_NAME.get(plain_name(name))
