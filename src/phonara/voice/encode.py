"""A `Recording` to the bytes of an audio file, for simulated voices and for trying codecs."""

import io
from typing import Any

import av
import numpy as np

from phonara.voice.recording import Recording


def encode(
    recording: Recording,
    container: str = "wav",
    codec: str = "pcm_s16le",
    kbit_per_s: float | None = None,
) -> bytes:
    """`container` and `codec` are FFmpeg's names. The codec must support the recording's rate."""
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        stream: Any = output.add_stream(codec, rate=recording.rate_hz, layout="mono")
        if kbit_per_s:
            stream.codec_context.bit_rate = round(1000 * kbit_per_s)
        size = 60 * recording.rate_hz  # FFmpeg copies each frame several times
        for start in range(0, max(len(recording.samples), 1), size):
            samples = recording.samples[start : start + size].astype(np.float32)[None]
            frame = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
            frame.sample_rate, frame.pts = recording.rate_hz, start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()
