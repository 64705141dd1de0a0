import io

import av
import numpy as np
import pytest

from phonara.core.collection import InMemory
from phonara.voice.decode import Decoder
from phonara.voice.synthesis import synthesise
from phonara.voice.untag import without_tags


def tagged(container, codec, rate_hz):
    """Two unlike channels, with a name in the file's tags and the stream's."""
    voice = synthesise(duration_s=0.7, rate_hz=rate_hz).samples.astype(np.float32)
    frame = av.AudioFrame.from_ndarray(np.stack([voice, voice / 3]), format="fltp", layout="stereo")
    frame.sample_rate, frame.pts = rate_hz, 0
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate_hz, layout="stereo")
        output.metadata["title"] = stream.metadata["title"] = "Anna Smith"
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("container", "codec", "rate_hz"),
    [
        ("wav", "pcm_s24le", 16_000),
        ("flac", "flac", 16_000),
        ("mp3", "libmp3lame", 44_100),
        ("ipod", "aac", 44_100),
        ("ipod", "alac", 16_000),
        ("ogg", "libopus", 48_000),
        ("webm", "libopus", 48_000),
        ("aiff", "pcm_s16be", 16_000),
    ],
)
def test_a_sound_loses_its_tags_and_keeps_its_samples_and_compression(container, codec, rate_hz):
    original = tagged(container, codec, rate_hz)
    plain, _ = without_tags(InMemory(original))
    assert b"Anna" in original and b"Anna" not in plain
    old, new = (Decoder(InMemory(each), 10).whole() for each in (original, plain))
    assert np.array_equal([each.samples for each in old], [each.samples for each in new])
    assert new[0].kbit_per_s == old[0].kbit_per_s


def test_a_file_that_is_not_sound_is_not_passed_on():
    assert without_tags(InMemory(b"Dear Anna Smith")) is None


def test_an_iphones_recording_stays_compressed(data):
    original = next(data.rglob("iphone6-word-1.m4a")).read_bytes()
    plain, ending = without_tags(InMemory(original))
    assert ending == ".m4a" and b"VoiceMemos" in original and b"VoiceMemos" not in plain
