"""An audio file of any common format to a `Recording`, through PyAV."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from phonara.errors import Rejection
from phonara.voice.recording import Recording

MAX_DURATION_S = 300
RATES_HZ = (8_000, 192_000)

_MOST_CHANNELS = 8
# FFmpeg would also open playlists, which name other files and hosts.
_CONTAINERS = "wav,w64,flac,mp3,mov,aac,ogg,matroska,amr,aiff,caf,asf"
_LOSSLESS = ("pcm_s", "pcm_u", "pcm_f", "flac", "alac", "wmalossless")
_SEND_AGAIN = "Copy or send it again, or record again."
# Broadcast WAV allows any of these separators. An unset clock gives 1904 or 1970.
_STAMP = re.compile(r"(20\d\d)[-_:. ]?(\d\d)[-_:. ]?(\d\d)(?:[T ](\d\d)\D?(\d\d)\D?(\d\d))?")
# Before version 19, PyAV raises on tags that are not UTF-8 unless told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def decode(path: Path, channel: int | None = None) -> Recording:
    """One channel, counted from 1, or the strongest. Mixing would cancel opposite channels."""
    try:
        with path.open("rb") as file:
            _check_whole(file)
            _check_length(file)
            with _open(file) as container:
                return _read(container, channel)
    except av.FFmpegError:
        raise Rejection(
            f"Unreadable: the file is damaged, cut off, or not audio. {_SEND_AGAIN}"
        ) from None
    except OSError as error:
        raise Rejection(f"Unreadable: {error.strerror}. {_SEND_AGAIN}") from None


def _open(file: BinaryIO) -> Any:
    file.seek(0)
    container = av.open(file, "r", options={"format_whitelist": _CONTAINERS}, **_ANY_TAGS)
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        container.close()
        raise Rejection("Unreadable: the file holds no sound. Record again.")
    return container


def _check_whole(file: BinaryIO) -> None:
    """FFmpeg plays what is left of a cut-off WAV, MP3 or Ogg silently, so ask their headers."""
    size = os.fstat(file.fileno()).st_size
    if size == 0:
        raise Rejection(f"Empty file: nothing was saved. {_SEND_AGAIN}")
    head, promised = file.read(2**16), 0
    if head.startswith(b"RIFF"):
        promised = int.from_bytes(head[4:8], "little")
        promised = promised if promised < 0x7FFF0000 else 0  # a stream's way of saying "unknown"
    elif xing := re.search(
        rb"\xff[\xe2-\xfb][^\xff]{2}\x00{9,34}(?:Xing|Info)\0\0\0[\x03\x07\x0f].{4}(.{4})",
        head,
        re.DOTALL,
    ):
        promised = int.from_bytes(xing[1], "big")
    elif head.startswith(b"OggS"):
        start = file.seek(max(0, size - 2**16))
        tail = file.read()
        page = max(tail.rfind(b"OggS"), 0)
        segments = sum(tail[page + 26 : page + 27])
        promised = start + page + 27 + segments + sum(tail[page + 27 : page + 27 + segments])
    if promised > size + 64:
        raise _cut_off()


def _check_length(file: BinaryIO) -> None:
    """From the header or, as browsers write none, from the packets' times. Nothing is decoded."""
    with _open(file) as container:
        stream = container.streams.audio[0]
        rate, channels = stream.codec_context.sample_rate, stream.codec_context.layout.nb_channels
        if not RATES_HZ[0] <= rate <= RATES_HZ[1] or channels > _MOST_CHANNELS:
            raise Rejection(
                f"Unusable format: {channels} channels at {rate} Hz. Record in mono "
                "or stereo, at 8 to 192 kHz."
            )
        if container.duration is not None:
            _check_duration(container.duration / av.time_base)
            return
        first = None
        for packet in container.demux(stream):
            if packet.pts is not None:
                first = packet.pts if first is None else first
                _check_duration(float((packet.pts - first) * stream.time_base))


def _check_duration(seconds: float) -> None:
    if seconds > MAX_DURATION_S:
        raise Rejection(
            f"Too long: the limit is {MAX_DURATION_S // 60} minutes. Record the vowel by itself, "
            "or cut it out of the file."
        )


def _read(container: Any, channel: int | None) -> Recording:
    stream = container.streams.audio[0]
    converter = av.AudioResampler(format="flt")
    blocks, bit_rates, length, rate = [], [], 0, stream.codec_context.sample_rate
    for packet in container.demux(stream):
        before = length
        for frame in packet.decode():
            rate, channels = frame.sample_rate, frame.layout.nb_channels
            try:
                blocks += [
                    each.to_ndarray().reshape(-1, channels) for each in converter.resample(frame)
                ]
            except ValueError:
                raise Rejection(
                    "Unusable format: it changes midway. Record again in one go."
                ) from None
            length += frame.samples
        if packet.size and length > before:
            bit_rates.append(8e-3 * packet.size * rate / (length - before) / channels)
        _check_duration(length / rate)
    if not length:
        raise Rejection(f"Empty file: it has a header and no sound. {_SEND_AGAIN}")
    # Bare MP3 and AAC state no length: theirs is FFmpeg's guess from the bit rate.
    states_length = container.duration and container.format.name not in ("mp3", "aac", "amr", "wav")
    if states_length and not container.streams.video:
        stated = (container.duration - (container.start_time or 0)) / av.time_base
        if length / rate < 0.97 * stated - 0.25:
            raise _cut_off()

    sound = np.concatenate(blocks)
    if not np.isfinite(sound).all():
        raise Rejection(f"Unreadable: some samples are not numbers. {_SEND_AGAIN}")
    if channel is None:
        channel = 1 + int(np.argmax([each.var(dtype=float) for each in sound.T]))
    if not 1 <= channel <= channels:
        raise Rejection(
            f"Bad channel: channel {channel} was asked for, and the file has {channels}."
        )
    codec = stream.codec_context.codec.canonical_name
    # Not the mean, which silence pulls down where the rate is variable.
    lossy_rate = (
        None if codec.startswith(_LOSSLESS) else round(float(np.quantile(bit_rates, 0.75)), 1)
    )
    stamp = _tagged_time(container.metadata | stream.metadata)
    return Recording(sound[:, channel - 1].astype(float), rate, codec, lossy_rate, stamp, channel)


def _cut_off() -> Rejection:
    return Rejection(f"Cut off: the file ends before its header says it should. {_SEND_AGAIN}")


def _tagged_time(tags: dict[str, str]) -> str | None:
    """Broadcast WAV keeps its day in `date`, and only the time of day in `creation_time`."""
    time_tag = tags.get("creation_time", "")
    if not (stamp := _STAMP.match(time_tag) or _STAMP.match(f"{tags.get('date')} {time_tag}")):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in stamp.groups())
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return str(time if stamp[4] else time.date())
