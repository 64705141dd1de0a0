"""Each recording's waveform, spectrogram and pitch, to check what was measured."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phonara.cohort.cohort import simulated_rows
from phonara.core.collection import Source
from phonara.core.errors import Finding, Rejection
from phonara.core.files import PathLike, write_atomically
from phonara.core.workers import Workers
from phonara.report.drawings import overlay
from phonara.report.page import BLUE, GREY, ORANGE, render, report_style
from phonara.tasks import Task, distinct_tasks
from phonara.voice import praat
from phonara.voice.channels import distinct
from phonara.voice.decode import decode_channels
from phonara.voice.frames import RATE_HZ, analyse_frames, narrowband, power_spectra
from phonara.voice.recording import Recording, decibels

MOST_PICTURES = 300

_COLUMNS = 900


def write_recordings_report(
    table: pd.DataFrame,
    sources: Sequence[Source],
    tasks: Sequence[Task],
    findings: Sequence[Finding],
    path: PathLike,
    workers: Workers,
) -> None:
    """Rejected recordings come first, then flagged ones, up to `MOST_PICTURES` in all."""
    priority = 2 * (table["quality"] != "ok") + table["flags"].notna()
    shown = priority.sort_values(ascending=False, kind="stable").index[:MOST_PICTURES]
    rows = [(table.loc[index].dropna().to_dict(), tasks[index]) for index in shown]
    jobs = [
        partial(_picture, sources[index], row, task)
        for index, (row, task) in zip(shown, rows, strict=True)
    ]
    kinds = distinct_tasks(tasks)
    measures = [each for task in kinds for each in task.measures if each.name in table]
    causes = Counter(reason.partition(":")[0] for reason in table["reason"].dropna())
    page = render(
        "recordings.html",
        total=len(table),
        tasks=kinds,
        measured=int((table["quality"] == "ok").sum()),
        causes=dict(causes.most_common()),
        simulated=simulated_rows(table).any(),
        findings=findings,
        recordings=list(zip(rows, workers.run("Drawing", jobs), strict=True)),
        measures=[
            (each, table[each.name].quantile([0.05, 0.5, 0.95]).tolist()) for each in measures
        ],
    )
    write_atomically(path, page)


def _picture(source: Any, row: dict[str, Any], task: Task) -> str | None:
    drawn = overlay(source) if task.medium == "picture" else draw_recording(source, row)
    return base64.b64encode(drawn).decode() if drawn else None


def draw_recording(source: Source, row: dict[str, Any]) -> bytes | None:
    """A JPEG, if the file has sound to show: of each distinct channel, unless one was chosen."""
    try:
        channels = decode_channels(source, int(row["channel"]) if row.get("channel") else None)
    except Rejection:
        return None
    if channels[0].duration_s < 0.2:
        return None
    channels = sorted(distinct(channels), key=lambda each: each.channel)
    with report_style():
        figure = Figure(figsize=(8.4, 2.7 * len(channels)))
        parts = figure.subfigures(len(channels), squeeze=False).flat
        for part, recording in zip(parts, channels, strict=True):
            _draw_channel(part, recording, row, is_named=len(channels) > 1)
        figure.savefig(image := io.BytesIO(), format="jpeg", dpi=110, pil_kwargs={"quality": 72})
    return image.getvalue()


def _draw_channel(part: Any, recording: Recording, row: dict[str, Any], is_named: bool) -> None:
    wave, spectrum, pitch = part.subplots(3, sharex=True, height_ratios=(2, 4, 2.4))
    part.subplots_adjust(0.08, 0.16, 0.99, 0.9 if is_named else 0.98, hspace=0.25)
    if is_named:
        wave.set_title(f"Channel {recording.channel}", loc="left")
    _draw_sound(wave, spectrum, recording)
    _draw_pitch(pitch, recording, row)
    pitch.set(xlim=(0, recording.duration_s), xlabel="Time, s", ylabel="F0, Hz")
    if "span_start_s" in row:
        for edge in (row["span_start_s"], row["span_end_s"]):
            spectrum.axvline(edge, color=ORANGE, linewidth=1.2)
        for axes in (wave, pitch):
            axes.axvspan(
                row["span_start_s"], row["span_end_s"], color=ORANGE, alpha=0.13, linewidth=0
            )


def _draw_sound(wave: Any, spectrum: Any, recording: Recording) -> None:
    starts = np.linspace(0, len(recording.samples), _COLUMNS, endpoint=False).astype(int)
    times = starts / recording.rate_hz
    lows, highs = (ends.reduceat(recording.samples, starts) for ends in (np.minimum, np.maximum))
    wave.fill_between(times, lows, highs, color=GREY, linewidth=0.3)
    wave.set_ylabel("Amplitude")
    level = decibels(power_spectra(narrowband(recording), times, 320, 512))
    top = max(level.max(), -60)
    extent = (0, recording.duration_s, 0, RATE_HZ / 2000)
    spectrum.imshow(
        level.T, "Greys", origin="lower", aspect="auto", extent=extent, vmin=top - 65, vmax=top
    )
    spectrum.set_ylabel("kHz")


def _draw_pitch(axes: Any, recording: Recording, row: dict[str, Any]) -> None:
    if not {"f0_mean", "pitch_floor_hz"} <= row.keys():
        frames = analyse_frames(recording)
        axes.plot(frames.times_s, frames.f0_hz, ".", color=GREY, markersize=2)
        low, high = axes.get_ylim()
        axes.set_ylim(0.8 * low, 1.2 * high)
        return
    start, end = row["span_start_s"], row["span_end_s"]
    pitch_range = praat.PitchRange(row["pitch_floor_hz"], row["pitch_ceiling_hz"])
    contour = praat.pitch_contour(recording.part(start, end), pitch_range, row["f0_mean"])
    times = (start + end) / 2 + praat.FRAME_S * (np.arange(len(contour)) - (len(contour) - 1) / 2)
    axes.plot(times, contour, ".", color=BLUE, markersize=2)
    axes.set_ylim(pitch_range.floor_hz, pitch_range.ceiling_hz)
