"""A recording to its row of the table: measures, or a reason and none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from parselmouth import PraatError

from phonara.core.errors import Rejection
from phonara.voice import channels, mains, nonlinear, pitch, praat, quality
from phonara.voice.background import check_background
from phonara.voice.decode import decode_channels
from phonara.voice.frames import ANY_VOICE, Frames, look
from phonara.voice.praat import PitchRange
from phonara.voice.recipe import RECIPE
from phonara.voice.recording import HOLD, Recording, decibels
from phonara.voice.tremor import tremor_measures
from phonara.voice.vowel import TOO_ROUGH, Choice, find_span

Row = dict[str, str | float | None]

_FLAGGED_SUBHARMONICS = 0.05
_OFFSET_THAT_MATTERS = 0.1
_WIDEST_QUARTILES_ST = 6
_CLEAR_PERIODICITY = 0.95


@dataclass(frozen=True)
class Overrides:
    """What a user has decided for one file. Whatever is None is found from the sound."""

    span_start_s: float | None = None
    span_end_s: float | None = None
    pitch_floor_hz: float | None = None
    pitch_ceiling_hz: float | None = None
    channel: int | None = None
    """Counted from 1."""

    @property
    def is_manual(self) -> bool:
        return replace(self, channel=None) != AUTOMATIC


AUTOMATIC = Overrides()


def measure_file(path: Path, overrides: Overrides = AUTOMATIC, classic: bool = False) -> Row:
    """Never raises for a bad file. With `classic`, only the 19 measures of the public tables."""
    try:
        return _measure(decode_channels(path, overrides.channel), overrides, classic)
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
    return _measure([recording], overrides, classic)


def _measure(sounds: Sequence[Recording], overrides: Overrides, classic: bool) -> Row:
    """`sounds` are a file's channels, the loudest first."""
    recording = sounds[0]
    row: Row = {
        "recorded_at": recording.recorded_at,
        "recipe": RECIPE,
        "codec": recording.codec,
        "kbit_per_s": recording.kbit_per_s,
        "sample_rate": recording.rate_hz,
        "duration_s": recording.duration_s,
        "channel": overrides.channel,
    }
    try:
        quality.check_sound(recording)
        heard = [
            (each, mains.without_mains(each, look(each))) for each in channels.distinct(sounds)
        ]
        recording, whole, choice = channels.choose(heard, partial(_span, overrides=overrides))
        row["channel"] = recording.channel
        return row | {"quality": "ok"} | _analyse(recording, whole, choice, overrides, classic)
    except Rejection as rejection:
        return row | {"quality": "rejected", "reason": str(rejection)}
    except PraatError:
        return row | {"quality": "rejected", "reason": TOO_ROUGH}


def _analyse(
    recording: Recording, whole: Frames, choice: Choice, overrides: Overrides, classic: bool
) -> Row:
    span, flags = choice.span, ["other-vowel"] if choice.has_other_vowel else []
    vowel, first_look = recording.part(*span), whole.part(*span)
    clipped = quality.check_clipping(vowel)
    if abs(vowel.samples.mean()) > _OFFSET_THAT_MATTERS * vowel.samples.std():
        vowel = vowel.centred()  # Praat would count the offset as amplitude, and understate shimmer
        flags.append("offset-removed")

    try:
        pitch_range, frames = _pitch_range(vowel, first_look, overrides)
        measures = praat.voice_report(vowel, pitch_range)
        if (
            np.isnan([measures["jitter_local"], measures["shimmer_local"]]).any()
            or measures["unvoiced_fraction"] > 0.8
        ):
            raise Rejection(TOO_ROUGH)
    except Rejection:
        # The room may be to blame, and not the voice.
        check_background(recording, whole, span, float(np.nanmedian(first_look.f0_hz)))
        raise
    bandwidth = quality.bandwidth_hz(vowel)
    noise_db, is_noisy = check_background(
        recording, whole, span, measures["f0_mean"], measures["hnr"]
    )
    measures |= {"level_db": float(decibels(vowel.samples.var())), "noise_db": noise_db}
    if is_noisy:
        flags.append("background-noise")
    f0_hz = praat.pitch_contour(vowel, pitch_range, measures["f0_mean"])
    measures |= nonlinear.rpde_and_dfa(vowel) | {"ppe": nonlinear.ppe(f0_hz)}
    measures["subharmonic_fraction"] = pitch.subharmonic_fraction(vowel, frames)
    if measures["subharmonic_fraction"] >= _FLAGGED_SUBHARMONICS:
        flags.append("subharmonics")
    if overrides.is_manual:
        flags.append("manual")
    is_mended = (np.abs(np.log2(first_look.f0_hz / measures["f0_mean"])) > 0.75).mean() > 0.02
    if is_mended and not (overrides.pitch_floor_hz or overrides.pitch_ceiling_hz):
        flags.append("octave-mended")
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


def _span(recording: Recording, frames: Frames, overrides: Overrides) -> Choice:
    """The span, on whole samples. One that a user chose need not be steady."""
    has_other_vowel = False
    if overrides.span_start_s is None and overrides.span_end_s is None:
        quality.check_voice(frames)
        (start, end), has_other_vowel = find_span(recording, frames)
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
    if quality.is_tone(recording.part(start, end), frames.part(start, end)):
        raise Rejection(quality.NOT_A_VOICE)
    first, last = (
        min(round(time * recording.rate_hz), len(recording.samples)) for time in (start, end)
    )
    return Choice((first / recording.rate_hz, last / recording.rate_hz), has_other_vowel)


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
        raise Rejection(TOO_ROUGH)
    lower, upper = np.nanquantile(frames.f0_hz, [0.25, 0.75])
    if not overrides.is_manual and 12 * np.log2(upper / lower) > _WIDEST_QUARTILES_ST:
        is_clear = np.median(frames.periodicity) > _CLEAR_PERIODICITY
        song = f"Not a sustained vowel: the pitch moves as in song. {HOLD}"
        raise Rejection(song if is_clear else TOO_ROUGH)
    found = pitch.fitted_range(frames.f0_hz)
    return PitchRange(floor or found.floor_hz, ceiling or found.ceiling_hz), frames
