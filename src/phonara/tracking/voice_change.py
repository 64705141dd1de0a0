"""The forecast's covariates: each measure's change from the person's own baseline."""

import numpy as np

from phonara.tracking.timeline import Timeline, VoiceSeries, nanmean

WINDOW_DAYS = 28


def voice_change(timeline: Timeline, day: float) -> np.ndarray:
    """Each measure's mean in the last four weeks recorded by `day`, less that in the first four.

    It is 0 while those are the same weeks, and for a measure that was not taken.
    """
    voice = timeline.recorded_by(day)
    if not len(voice):
        return np.zeros(voice.values.shape[1])
    values = _without_device_offsets(voice)
    first, last = voice.day < voice.day[0] + WINDOW_DAYS, voice.day > voice.day[-1] - WINDOW_DAYS
    change = nanmean(values[last]) - nanmean(values[first])
    return np.where(np.isnan(change), 0, change)


def _without_device_offsets(voice: VoiceSeries) -> np.ndarray:
    """Remove the offset at a change of device, by matching the means of the weeks around it."""
    values = voice.values.copy()
    for device in range(1, voice.device.max() + 1):
        own = voice.device == device
        start = int(own.argmax())
        before = values[:start][voice.day[:start] > voice.day[start - 1] - WINDOW_DAYS]
        values[own] += nanmean(before) - nanmean(
            values[own & (voice.day < voice.day[start] + WINDOW_DAYS)]
        )
    return values
