import io

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from phonara.report.recordings import draw_recording
from phonara.voice.synthesis import synthesise


@pytest.mark.parametrize(
    ("second_hz", "row", "drawn"), [(200, {}, 2), (200, {"channel": 2}, 1), (120, {}, 1)]
)
def test_each_channel_that_a_user_must_choose_between_is_drawn(save, second_hz, row, drawn):
    voices = [synthesise(f0_hz=hz, duration_s=1, rate_hz=8000).samples for hz in (120, second_hz)]
    wavfile.write(file := io.BytesIO(), 8000, np.column_stack(voices))
    width, height = Image.open(io.BytesIO(draw_recording(save(file.getvalue()), row))).size
    assert round(3 * height / width) == drawn
