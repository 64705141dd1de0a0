"""The forecast's covariates: each measure's change from the person's own baseline."""

import numpy as np

from phonara.tracking.timeline import Timeline, VoiceSeries, nanmean

WINDOW_DAYS = 28


def voice_change(timeline: Timeline, day: float, state: str) -> np.ndarray:
    """Each measure's mean in the last four weeks recorded by `day`, less that in the first four.

    The recordings are those in `state` or, if there are none, in the state most recorded.
    The change is 0 while the weeks are the same, and for a measure that was not taken.
    """
    voice = timeline.recorded_by(day)
    if not len(voice):
        return np.zeros(voice.values.shape[1])
    if not (own := voice.state == state).any():
        states, counts = np.unique(voice.state, return_counts=True)
        own = voice.state == states[counts.argmax()]
    voice = voice if own.all() else voice[own]
    values = _without_device_offsets(voice)
    first, last = voice.day < voice.day[0] + WINDOW_DAYS, voice.day > voice.day[-1] - WINDOW_DAYS
    change = nanmean(values[last]) - nanmean(values[first])
    return np.where(np.isnan(change), 0, change)


def _without_device_offsets(voice: VoiceSeries) -> np.ndarray:
    """Remove the offset at a change of device, by matching the means of the weeks around it."""
    values = voice.values.copy()
    for column in np.flatnonzero((voice.setup != voice.setup[0]).any(axis=0)):
        rows = np.flatnonzero(np.isfinite(values[:, column]))
        day, setup, own = voice.day[rows], voice.setup[rows, column], values[rows, column]
        for start in np.sort(np.unique(setup, return_index=True)[1])[1:]:
            is_new = setup == setup[start]
            before = own[:start][day[:start] > day[start - 1] - WINDOW_DAYS]
            own[is_new] += before.mean() - own[is_new & (day < day[start] + WINDOW_DAYS)].mean()
        values[rows, column] = own
    return values
