"""An audio file of any common format to a `Recording`, through PyAV."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from phonara.core.collection import Samples, Source
from phonara.core.errors import Rejection
from phonara.voice.headers import Header
from phonara.voice.recording import MOST_CHANNELS, RATES_HZ, Recording

MAX_DURATION_S = 300

# FFmpeg would also open playlists, which name other files and hosts.
_CONTAINERS = "wav,w64,flac,mp3,mov,aac,ogg,matroska,amr,aiff,caf,asf,nsp"
_LOSSLESS = ("pcm_s", "pcm_u", "pcm_f", "flac", "alac", "wmalossless")
# Frame types from this one up hold no speech: a telephone sends them in pauses (DTX).
_FIRST_AMR_PAUSE = {"amr_nb": 8, "amr_wb": 9}
_AMR_FRAME_S = 0.02
_SEND_AGAIN = "Copy or send it again, or record again."
# Broadcast WAV allows any of these separators. An unset clock gives 1904 or 1970.
_STAMP = re.compile(r"(20\d\d)[-_:. ]?(\d\d)[-_:. ]?(\d\d)(?:[T ](\d\d)\D?(\d\d)\D?(\d\d))?")
# Before version 19, PyAV raises on tags that are not UTF-8 unless told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def decode(path: Path, channel: int | None = None) -> Recording:
    """One channel, counted from 1, or else the loudest."""
    return decode_channels(path, channel)[0]


def decode_channels(source: Source, only: int | None = None) -> list[Recording]:
    """Each channel, the loudest first. They are never mixed: opposite ones would cancel."""
    if isinstance(source, Samples):
        channels = _from_samples(source)
    else:
        try:
            with source.open("rb") as file:
                channels = _decode(file)
        except OSError as error:
            raise Rejection(f"Unreadable: {error.strerror}. {_SEND_AGAIN}") from None
    if only is None:
        return sorted(channels, key=lambda each: -each.samples.var())
    if not 1 <= only <= len(channels):
        raise Rejection(
            f"Bad channel: channel {only} was asked for, and the file has {len(channels)}."
        )
    return [channels[only - 1]]


def _from_samples(samples: Samples) -> list[Recording]:
    _check_duration(len(samples.values) / samples.rate_hz)
    if not samples.values.size:
        raise Rejection("Empty array: it has no samples.")
    if not np.isfinite(samples.values).all():
        raise Rejection("Unreadable: some samples are NaN or infinite.")
    return [
        Recording(values.astype(float), samples.rate_hz, channel=number)
        for number, values in enumerate(samples.values.T, 1)
    ]


def _decode(file: BinaryIO) -> list[Recording]:
    header = Header(file)
    if header.size == 0:
        raise Rejection(f"Empty file: nothing was saved. {_SEND_AGAIN}")
    if header.is_cut_off:
        raise _cut_off()
    try:
        _check_length(file)
        with _open(file) as container:
            return _read(container, header)
    except av.FFmpegError:
        if header.is_audio:
            raise Rejection(f"Unreadable: the file is damaged or cut off. {_SEND_AGAIN}") from None
        raise Rejection(
            "Unreadable: the file is not audio, in any format that Phonara reads. Give a recording "
            "such as a WAV, FLAC, MP3 or M4A."
        ) from None


def _open(file: BinaryIO) -> Any:
    file.seek(0)
    container = av.open(file, "r", options={"format_whitelist": _CONTAINERS}, **_ANY_TAGS)
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        container.close()
        raise Rejection("Unreadable: the file holds no sound. Record again.")
    return container


def _check_length(file: BinaryIO) -> None:
    """From the packets' times, since a header's length may be absent, a guess or a clock's."""
    with _open(file) as container:
        stream = container.streams.audio[0]
        rate, channels = stream.codec_context.sample_rate, stream.codec_context.layout.nb_channels
        if not RATES_HZ[0] <= rate <= RATES_HZ[1] or channels > MOST_CHANNELS:
            raise Rejection(
                f"Unusable format: {channels} channels at {rate} Hz. Record in mono "
                "or stereo, at 8 to 192 kHz."
            )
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


def _read(container: Any, header: Header) -> list[Recording]:
    stream = container.streams.audio[0]
    codec = stream.codec_context.codec.canonical_name
    blocks, bit_rates, length = [], [], 0
    for block, rate, size in _blocks(container, codec):
        blocks.append(block)
        length += len(block)
        if size:
            bit_rates.append(8e-3 * size * rate / block.size)
        _check_duration(length / rate)
    if not bit_rates:
        raise Rejection(f"Empty file: it has a header and no sound. {_SEND_AGAIN}")
    if length / rate < 0.97 * _stated_s(container, header) - 0.25:
        raise _cut_off()
    sound = np.concatenate(blocks)
    if not np.isfinite(sound).all():
        raise Rejection(f"Unreadable: some samples are not numbers. {_SEND_AGAIN}")
    # Not the mean, which silence pulls down where the rate is variable.
    lossy_rate = (
        None if codec.startswith(_LOSSLESS) else round(float(np.quantile(bit_rates, 0.75)), 1)
    )
    stamp = _tagged_time(container.metadata | stream.metadata)
    return [
        Recording(samples.astype(float), rate, codec, lossy_rate, stamp, number)
        for number, samples in enumerate(sound.T, 1)
    ]


def _blocks(container: Any, codec: str) -> Iterator[tuple[np.ndarray, int, int]]:
    """Each packet's samples, of shape (samples, channels), their rate, and the bytes they took."""
    stream = container.streams.audio[0]
    converter, padding = av.AudioResampler(format="flt"), None
    for packet in container.demux(stream):
        if _is_amr_pause(packet, codec):
            rate = stream.codec_context.sample_rate
            shape = round(_AMR_FRAME_S * rate), stream.codec_context.layout.nb_channels
            yield np.zeros(shape, np.float32), rate, 0
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            if container.format.name != "mp3":
                raise
            padding = error  # unless more sound follows
            continue
        if frames and padding:
            raise padding
        try:
            parts = [
                each.to_ndarray().reshape(-1, each.layout.nb_channels)
                for frame in frames
                for each in converter.resample(frame)
            ]
        except ValueError:
            raise Rejection("Unusable format: it changes midway. Record again in one go.") from None
        if parts:
            yield np.concatenate(parts), frames[0].sample_rate, packet.size


def _is_amr_pause(packet: Any, codec: str) -> bool:
    if codec not in _FIRST_AMR_PAUSE or not packet.size:
        return False
    return (bytes(packet)[0] >> 3) & 15 >= _FIRST_AMR_PAUSE[codec]


def _stated_s(container: Any, header: Header) -> float:
    """How long the file says that its sound lasts, or 0."""
    stream, kind = container.streams.audio[0], container.format.name
    if kind in ("aac", "amr", "wav"):  # FFmpeg's length for these, as for MP3, may be a guess
        return 0
    if kind == "mp3":
        rate = stream.codec_context.sample_rate
        return header.mp3_frames * (1152 if rate >= 32_000 else 576) / rate
    if kind.startswith("mov"):
        return float((stream.duration or 0) * stream.time_base)
    if container.streams.video:
        return 0
    # Some state the time on the clock at their end, and the clock need not start at 0.
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base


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
