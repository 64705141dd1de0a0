import io

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from phonara.report.recordings import _counted, draw_recording
from phonara.tasks.segments import Interval, Segments
from phonara.tasks.vowel import TASK as VOWEL
from phonara.voice.synthesis import synthesise


@pytest.mark.parametrize(
    ("second_hz", "row", "drawn"), [(200, {}, 2), (200, {"channel": 2}, 1), (120, {}, 1)]
)
def test_each_channel_that_a_user_must_choose_between_is_drawn(save, second_hz, row, drawn):
    voices = [synthesise(f0_hz=hz, duration_s=1, rate_hz=8000).samples for hz in (120, second_hz)]
    wavfile.write(file := io.BytesIO(), 8000, np.column_stack(voices))
    width, height = Image.open(io.BytesIO(draw_recording(save(file.getvalue()), row, VOWEL))).size
    assert round(3 * height / width) == drawn


def test_syllables_that_are_not_measured_are_not_drawn():
    syllables = [Interval(at, at + 0.2, "syllable") for at in (0, 1, 2, 3)]
    gaps = [Interval(0.5, 1.5, "other"), Interval(1.5, 2.5, "pause")]
    segments = Segments((0, 4), {"pauses": gaps, "syllables": syllables})
    assert (_counted(segments, "syllables"), _counted(segments, "pauses")) == (syllables[::3], gaps)
