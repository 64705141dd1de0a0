"""Arrays of samples, as a notebook has them, brought to one layout and one scale."""

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from phonara.core.collection import Found, Samples
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import listing, quoted
from phonara.core.spelling import command, option
from phonara.voice.recording import MOST_CHANNELS, RATES_HZ, Recording

_LARGEST_FLOAT = 16  # a filter's overshoot, or standardising, can go beyond 1


def are_paths(given: Any) -> bool:
    if isinstance(given, str | os.PathLike):
        return True
    is_list = isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1
    return (
        is_list
        and not isinstance(given, Mapping)
        and all(isinstance(each, str | os.PathLike) for each in given)
        and (len(given) > 0 or isinstance(given, list | tuple))
    )


def collect_arrays(given: Any, rate: float | None) -> tuple[list[Found], list[Finding]]:
    """One array, a list of them or a dict by name. Bad samples are left for the task to reject."""
    found, notes = [], dict[str, list[str]]()
    for name, each in _by_name(given).items():
        is_recording = isinstance(each, Recording)
        if is_recording and rate not in (None, each.rate_hz):
            raise PhonaraError(f"{quoted(name)} has its own rate. Leave out {option('rate')}.")
        values = _channels_last(each.samples if is_recording else each, name)
        values, note = _to_full_scale(values, name)
        rate_hz = _checked_rate(each.rate_hz if is_recording else rate)
        found.append(Found(name, name, Samples(values, rate_hz)))
        notes.setdefault(note, []).append(name)
    if not found:
        raise PhonaraError("There are no recordings to measure: the dict is empty.")
    return found, [
        Finding("sample-scale", f"{listing(names)}: {note}")
        for note, names in notes.items()
        if note
    ]


def _by_name(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    is_list = isinstance(given, list | tuple) or (
        getattr(given, "dtype", None) == np.dtype(object) and given.ndim == 1
    )
    if not is_list or all(isinstance(each, Real) for each in given):
        return {"array": given}
    sizes = {len(each) if isinstance(each, list | tuple) else 0 for each in given}
    if len(sizes) == 1 and (size := sizes.pop()):  # as from tolist()
        if size <= MOST_CHANNELS:
            return {"array": given}
        if 1 < len(given) <= MOST_CHANNELS:
            raise PhonaraError(
                f"{len(given)} lists of one length may be channels or recordings. Give channels as "
                "one array, with np.asarray(), or recordings as a dict by name."
            )
    return {f"array[{index}]": each for index, each in enumerate(given)}


def _checked_rate(rate: Any) -> int:
    if rate is None:
        raise PhonaraError(
            f"An array does not say its sample rate. Give {command('measure')} that too, as in "
            f"{option('rate', 16000)}."
        )
    low, high = RATES_HZ
    if not (isinstance(rate, Real) and low <= float(rate) <= high and float(rate).is_integer()):
        raise PhonaraError(
            f"{option('rate')} takes the sample rate in whole hertz, from {low:,} to {high:,}, "
            f"such as 44100. It was given {rate!r}."
        )
    return int(float(rate))


def _channels_last(given: Any, name: str) -> np.ndarray:
    """Of shape (samples, channels). The shorter axis is the channels."""
    if np.ma.is_masked(given):
        raise PhonaraError(f"{quoted(name)} has masked samples. Cut them out, or remove the mask.")
    try:
        values = np.asarray(given)
        values = np.asarray(values.tolist()) if values.dtype == object else values
    except ValueError:  # ragged
        values = np.asarray(None)
    if values.dtype.kind not in "iuf" or not values.ndim:
        raise PhonaraError(
            f"{quoted(name)} is not an array of integers or floats. Give only samples, with their "
            f"rate as {option('rate')}, or only the paths of files."
        )
    if not values.size:
        return np.zeros((0, 1))
    shape, values = values.shape, np.atleast_2d(values.squeeze())
    if values.ndim > 2 or min(values.shape) > MOST_CHANNELS:
        raise PhonaraError(
            f"{quoted(name)} has the shape {shape}. A recording is (samples,), (samples, channels) "
            f"or (channels, samples), with up to {MOST_CHANNELS} channels. Give several as a list."
        )
    if 2 < len(values) < values.shape[1]:
        raise PhonaraError(
            f"{quoted(name)} has the shape {shape}, which may be a batch of recordings. Give those "
            "as list(array), or one recording of that many channels as array.T."
        )
    return values.T if len(values) < values.shape[1] else values


def _to_full_scale(values: np.ndarray, name: str) -> tuple[np.ndarray, str]:
    """Single floats with full scale at 1, as a file is decoded to, and any note on the scale."""
    finite = values[np.isfinite(values)]
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    peak, bits, note = max(-low, high), 8 * values.dtype.itemsize, ""
    if values.dtype.kind == "f":
        if peak > _LARGEST_FLOAT:
            raise PhonaraError(
                f"{quoted(name)} holds floats up to {peak:g}, and full scale is 1. Keep the "
                "integer type that it was read as, or divide by its full scale: 32768 for 16 bits."
            )
        return values.astype(np.float32), note

    def fits(bits: int) -> bool:
        return -(2 ** (bits - 1)) <= low and high < 2 ** (bits - 1)

    # Python's integers become int64, which no audio format has. A cast to a wider type keeps the
    # low byte in use, whereas a reader that widens samples shifts them up.
    is_unshifted = values.dtype.kind == "i" and bits > 16 and (values & 0xFF).any()
    if is_unshifted and low < 0 and fits(16):
        bits, note = 16, f"these {values.dtype} values fit 16 bits, and were scaled as int16."
    elif bits == 64 and peak:
        raise PhonaraError(
            f"{quoted(name)} holds {values.dtype} values from {values.min()} to {values.max()}, "
            "whose full scale is unknown. Give it the type that it was recorded in, such as "
            "int16, or give floats from -1 to 1."
        )
    elif is_unshifted and fits(24):
        note = (
            "these int32 values fit 24 bits, and were scaled as int32. If they are 24-bit samples, "
            "multiply them by 256, or their level is 48 dB too low."
        )
    full_scale = 2.0 ** (bits - 1)
    offset = full_scale if values.dtype.kind == "u" else 0.0
    return ((values - offset) / full_scale).astype(np.float32), note
