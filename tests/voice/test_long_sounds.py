"""Parts of a file, and sounds too long to hold whole. Every sound here is simulated."""

import numpy as np
import pytest
import soxr

from phonara.core.collection import Samples
from phonara.core.errors import Rejection
from phonara.tasks import find_task
from phonara.voice.connected.synthesis import synthesise_speech
from phonara.voice.decode import Decoder, decode
from phonara.voice.encode import encode
from phonara.voice.frames import analyse_frames
from phonara.voice.quality import conditions
from phonara.voice.recording import Recording

RATE = 44_100
NOISE = Recording(np.random.default_rng(0).normal(0, 0.1, 25 * RATE + 7), RATE)


@pytest.mark.parametrize(
    "form", [("wav", "pcm_s16le"), ("flac", "flac"), ("ipod", "aac"), ("mp3", "libmp3lame")]
)
def test_parts_are_the_samples_of_the_whole(save, form):
    path = save(encode(NOISE.part(0, 2), *form))
    spans = [(0, 0.01), (0.01, 0.0101), (0.33333, 1024 * 20 / RATE), (1.5, 3), (4, 5)]
    for span, [part] in zip(spans, Decoder(path, 60).parts(spans), strict=True):
        np.testing.assert_array_equal(part.samples, decode(path).part(*span).samples)


def test_a_long_sound_is_lowered_without_seams_and_keeps_its_conditions(save, monkeypatch):
    monkeypatch.setattr("phonara.voice.buffer.BRIEF_S", 2)
    single = NOISE.samples.astype(np.float32)
    [left, right] = Decoder(Samples(np.c_[single, single / 2], RATE), 60).whole()
    assert (left.rate_hz, left.samples.dtype) == (16_000, np.float32)
    lowered = soxr.resample(single, RATE, 16_000)
    np.testing.assert_allclose(left.samples, lowered - lowered.mean(), atol=1e-6)
    np.testing.assert_allclose(right.samples, left.samples / 2, atol=1e-6)
    np.testing.assert_array_equal(
        decode(save(encode(NOISE, codec="pcm_f32le"))).samples, left.samples
    )
    assert conditions(left)["bandwidth_hz"] == RATE / 2
    clipped = decode(save(encode(Recording(NOISE.samples.clip(-0.1, 0.1), RATE))))
    with pytest.raises(Rejection, match="Clipped"):
        conditions(clipped)


@pytest.mark.parametrize(("task", "minutes"), [("syllables", 5), ("monologue", 30)])
def test_each_task_has_its_limit(task, minutes):
    samples = Samples(np.broadcast_to(np.float32(0), (minutes * 60 * 8000 + 1, 1)), 8000)
    assert f"the limit is {minutes} minutes" in find_task(task).measure_file(samples)["reason"]


def test_frames_found_in_pieces_are_those_of_the_whole(monkeypatch):
    speech = synthesise_speech(pauses_s=[0.3, 2.5, 0.4], words_a_phrase=2).recording
    whole = analyse_frames(speech)
    monkeypatch.setattr("phonara.voice.frames.BRIEF_S", 1)
    monkeypatch.setattr("phonara.voice.frames._PIECE_S", 1)
    pieces = analyse_frames(speech)
    np.testing.assert_allclose(np.diff(pieces.times_s), 0.01)
    assert pieces.times_s[-1] == pytest.approx(speech.duration_s, abs=0.02)
    same = pieces[np.searchsorted(pieces.times_s, whole.times_s - 0.005)]
    assert (same.voiced == whole.voiced).mean() > 0.97
    assert np.nanmedian(np.abs(same.f0_hz / whole.f0_hz - 1)) < 0.01


def test_one_channel_of_a_long_sound_is_kept(monkeypatch):
    monkeypatch.setattr("phonara.tasks.speech.BRIEF_S", 1)
    monkeypatch.setattr("phonara.voice.channels._STRETCH_S", 1)
    speech = synthesise_speech(pauses_s=[0.3, 0.4], words_a_phrase=2).recording
    both = np.c_[3 * NOISE.samples[: len(speech.samples)], speech.samples].astype(np.float32)
    [kept] = find_task("monologue").read(Samples(both, speech.rate_hz))
    assert kept.channel == 2
