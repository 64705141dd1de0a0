"""What rooms, telephones and codecs do to a recording, for the benchmarks that need them."""

import os
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from phonara.voice.decode import decode
from phonara.voice.encode import encode

DATA = Path(os.environ["PHONARA_DATA"])
NOISE_DB = -25


@cache
def _sounds(kind, rate_hz):
    files = pd.read_csv(DATA / "rooms-noise/files.csv").query("kind == @kind")["file"]
    return [decode(DATA / "rooms-noise" / each).resampled(rate_hz).samples for each in files]


def in_room(samples, number, rate_hz=16_000):
    """At its own level. Numbers 0 to 69 give each pair of the 7 rooms and the 10 noises."""
    rooms, noises = _sounds("impulse-response", rate_hz), _sounds("noise", rate_hz)
    heard = signal.fftconvolve(samples, rooms[number % len(rooms)])[: len(samples)]
    # One noise starts with more silence than a short vowel lasts.
    noise = np.resize(np.trim_zeros(noises[number % len(noises)], "f"), len(heard))
    heard += noise * heard.std() / noise.std() * 10 ** (NOISE_DB / 20)
    return heard * samples.std() / heard.std()


def by_telephone(voice):
    """The bytes of a WAV file of 300 to 3,400 Hz, in µ-law at 8 kHz."""
    voice = voice.resampled(8000)
    band = signal.butter(6, (300, 3400), "bandpass", fs=voice.rate_hz, output="sos")
    samples = signal.sosfilt(band, voice.samples)
    samples /= max(1, np.abs(samples).max())
    return encode(replace(voice, samples=samples), "wav", "pcm_mulaw")


def mp3(voice, kbit_per_s):
    return encode(voice.resampled(44_100), "mp3", "libmp3lame", kbit_per_s)


def aac(voice, kbit_per_s):
    return encode(voice.resampled(44_100), "ipod", "aac", kbit_per_s)


def opus(voice, kbit_per_s):
    return encode(voice.resampled(48_000), "webm", "libopus", kbit_per_s)


def opened(content):
    """A file's bytes, as Phonara reads them."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "sound").write_bytes(content)
        return decode(path)
