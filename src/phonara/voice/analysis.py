"""A recording to its row of the table: measures, or a reason and none."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from parselmouth import PraatError

from phonara.errors import Rejection
from phonara.voice import nonlinear, pitch, praat, quality
from phonara.voice.decode import decode
from phonara.voice.frames import ANY_VOICE, Frames, look
from phonara.voice.praat import PitchRange
from phonara.voice.recipe import RECIPE
from phonara.voice.recording import HOLD, Recording, decibels
from phonara.voice.tremor import tremor_measures
from phonara.voice.vowel import find_span

Row = dict[str, str | float | None]

_FLAGGED_SUBHARMONICS = 0.05
_OFFSET_THAT_MATTERS = 0.1
_WIDEST_QUARTILES_ST = 6
_UNSTEADY = f"Not a sustained vowel: no steady pitch was found. {HOLD}"


@dataclass(frozen=True)
class Overrides:
    """What a user has decided for one file. Whatever is None is found from the sound."""

    span_start_s: float | None = None
    span_end_s: float | None = None
    pitch_floor_hz: float | None = None
    pitch_ceiling_hz: float | None = None
    channel: int | None = None
    """Counted from 1."""


AUTOMATIC = Overrides()


def measure_file(path: Path, overrides: Overrides = AUTOMATIC, classic: bool = False) -> Row:
    """Never raises for a bad file. With `classic`, only the 19 measures of the public tables."""
    try:
        return measure_recording(decode(path, overrides.channel), overrides, classic)
    except Rejection as rejection:
        return {"quality": "rejected", "reason": str(rejection), "recipe": RECIPE}


def measure_recording(
    recording: Recording, overrides: Overrides = AUTOMATIC, classic: bool = False
) -> Row:
    """As `measure_file`, for sound that is already in memory.

    >>> from phonara.voice.synthesis import synthesise
    >>> round(measure_recording(synthesise(f0_hz=210, rate_hz=16_000), classic=True)["f0_mean"])
    210
    """
    row: Row = {
        "recorded_at": recording.recorded_at,
        "channel": recording.channel,
        "recipe": RECIPE,
        "codec": recording.codec,
        "kbit_per_s": recording.kbit_per_s,
        "sample_rate": recording.rate_hz,
        "duration_s": recording.duration_s,
    }
    try:
        return row | {"quality": "ok"} | _analyse(recording, overrides, classic)
    except Rejection as rejection:
        return row | {"quality": "rejected", "reason": str(rejection)}
    except PraatError:
        return row | {"quality": "rejected", "reason": _UNSTEADY}


def _analyse(recording: Recording, overrides: Overrides, classic: bool) -> Row:
    quality.check_sound(recording)
    whole = look(recording)
    span = _span(recording, whole, overrides)
    vowel, first_look, flags = recording.part(*span), whole.part(*span), []
    quality.check_not_a_tone(vowel, first_look)
    clipped = quality.check_clipping(vowel)
    if abs(vowel.samples.mean()) > _OFFSET_THAT_MATTERS * vowel.samples.std():
        vowel = vowel.centred()  # Praat would count the offset as amplitude, and understate shimmer
        flags.append("offset-removed")

    pitch_range, frames = _pitch_range(vowel, first_look, overrides)
    measures = praat.voice_report(vowel, pitch_range)
    if (
        np.isnan([measures["jitter_local"], measures["shimmer_local"]]).any()
        or measures["unvoiced_fraction"] > 0.8
    ):
        raise Rejection(_UNSTEADY)
    room = quality.background(recording, whole, span)
    measures |= {
        "level_db": float(decibels(vowel.samples.var())),
        "noise_db": room.level_db,
    }
    if quality.check_background(room, measures["level_db"], measures["hnr"]):
        flags.append("background-noise")
    f0_hz = praat.pitch_contour(vowel, pitch_range, measures["f0_mean"])
    measures |= nonlinear.rpde_and_dfa(vowel) | {"ppe": nonlinear.ppe(f0_hz)}
    measures["subharmonic_fraction"] = pitch.subharmonic_fraction(vowel, frames)
    if measures["subharmonic_fraction"] >= _FLAGGED_SUBHARMONICS:
        flags.append("subharmonics")
    if (np.abs(np.log2(first_look.f0_hz / measures["f0_mean"])) > 0.75).mean() > 0.02:
        flags.append("octave-mended")
    bandwidth = quality.bandwidth_hz(vowel)
    if not classic:
        measures["cpps"] = praat.cpps(vowel, measures["f0_mean"])
        measures |= tremor_measures(vowel, f0_hz)
        measures |= praat.formants(vowel, bandwidth) | praat.mfcc_statistics(vowel)
    return {
        "flags": " ".join(flags) or None,
        "span_start_s": span[0],
        "span_end_s": span[1],
        "pitch_floor_hz": pitch_range.floor_hz,
        "pitch_ceiling_hz": pitch_range.ceiling_hz,
        "bandwidth_hz": bandwidth,
        "clipped_fraction": clipped,
    } | {name: float(value) for name, value in measures.items() if np.isfinite(value)}


def _span(recording: Recording, frames: Frames, overrides: Overrides) -> tuple[float, float]:
    """The span, on whole samples. One that a user chose need not be steady."""
    if overrides.span_start_s is None and overrides.span_end_s is None:
        quality.check_voice(frames)
        try:
            start, end = find_span(frames)
        except Rejection:
            quality.check_voice(frames, share=0.4)  # a rumble has scraps of pitch, but is no speech
            raise
    else:
        start, end = overrides.span_start_s or 0.0, overrides.span_end_s or recording.duration_s
        if (
            end > recording.duration_s + 0.05
            or min(end, recording.duration_s) - start < nonlinear.WINDOW_S
        ):
            raise Rejection(
                f"Bad span: the sheet asks for {start:g} to {end:g} s of "
                f"{recording.duration_s:.2f} s. Give at least {nonlinear.WINDOW_S} s that lies "
                "within the recording."
            )
        quality.check_sound(recording.part(start, end))
        quality.check_voice(frames.part(start, end))
    first, last = (
        min(round(time * recording.rate_hz), len(recording.samples)) for time in (start, end)
    )
    return first / recording.rate_hz, last / recording.rate_hz


def _pitch_range(
    vowel: Recording, first_look: Frames, overrides: Overrides
) -> tuple[PitchRange, Frames]:
    floor, ceiling = overrides.pitch_floor_hz, overrides.pitch_ceiling_hz
    search = pitch.around(pitch.central_pitch(vowel, first_look))
    is_outside = (floor or 0) > search.floor_hz or (ceiling or np.inf) < search.ceiling_hz
    if is_outside:
        search = PitchRange(floor or ANY_VOICE.floor_hz / 2, ceiling or 2 * ANY_VOICE.ceiling_hz)
    frames = look(vowel, search)
    if frames.voiced.mean() < 0.2:
        raise Rejection(_UNSTEADY)
    lower, upper = np.nanquantile(frames.f0_hz, [0.25, 0.75])
    if (
        replace(overrides, channel=None) == AUTOMATIC
        and 12 * np.log2(upper / lower) > _WIDEST_QUARTILES_ST
    ):
        raise Rejection(f"Not a sustained vowel: the pitch moves as in speech or song. {HOLD}")
    found = pitch.fitted_range(frames.f0_hz)
    return PitchRange(floor or found.floor_hz, ceiling or found.ceiling_hz), frames
