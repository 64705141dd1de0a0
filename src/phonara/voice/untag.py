"""A sound file without its tags, pictures and video, any of which may show whose it is."""

import io
from contextlib import suppress

import av
import numpy as np

from phonara.core.collection import InMemory
from phonara.core.errors import Rejection
from phonara.voice import LONGEST_S
from phonara.voice.decode import Decoder, open_container
from phonara.voice.recording import Recording

# By codec, the containers that can hold its packets as they are, each with its files' ending.
_CONTAINERS = {
    "flac": {"flac": ".flac"},
    "alac": {"mp4": ".m4a"},
    "aac": {"mp4": ".m4a", "adts": ".aac"},
    "mp3": {"mp3": ".mp3"},
    "opus": {"ogg": ".opus", "webm": ".webm"},
    "vorbis": {"ogg": ".ogg"},
    "amr_nb": {"amr": ".amr"},
    "amr_wb": {"amr": ".amr"},
}


def without_tags(source: InMemory) -> tuple[bytes, str] | None:
    """A file that decodes to the same samples, and its ending. None if there is no sound.

    The packets are copied, so that a compressed sound is still known as one. A container may
    trim them differently, though, and then only the decoded samples are the same sound.
    """
    try:
        channels = Decoder(source, LONGEST_S).whole()
    except Rejection:
        return None
    for container, ending in _CONTAINERS.get(channels[0].codec or "", {"wav": ".wav"}).items():
        with suppress(av.FFmpegError, ValueError, Rejection):
            copy = _copied(source, container)
            pairs = zip(channels, Decoder(InMemory(copy), LONGEST_S).whole(), strict=True)
            if all(np.array_equal(old.samples, new.samples) for old, new in pairs):
                return copy, ending
    return _as_float_wav(channels), ".wav"


def _copied(source: InMemory, container: str) -> bytes:
    with (
        open_container(source.open("rb")) as old,
        av.open(file := io.BytesIO(), "w", format=container) as new,
    ):
        stream = new.add_stream_from_template(old.streams.audio[0])
        stream.metadata.clear()
        for packet in old.demux(old.streams.audio[0]):
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    return file.getvalue()


def _as_float_wav(channels: list[Recording]) -> bytes:
    from scipy.io import wavfile

    samples = np.column_stack([each.samples.astype(np.float32) for each in channels])
    wavfile.write(file := io.BytesIO(), channels[0].rate_hz, samples)
    return file.getvalue()
