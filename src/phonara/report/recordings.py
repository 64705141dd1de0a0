"""Each recording's waveform, spectrogram, marks and pitch, to check what was measured."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phonara.cohort.cohort import simulated_rows
from phonara.core.collection import Source
from phonara.core.errors import Finding, Rejection
from phonara.core.files import PathLike, write_atomically
from phonara.core.workers import Workers
from phonara.report.drawings import overlay
from phonara.report.page import BLUE, GREY, INK, ORANGE, render, report_style
from phonara.tasks import Task, distinct_tasks
from phonara.tasks.segments import Segments
from phonara.tasks.speech import SpeechTask
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tasks.vowel_measures import CUT_OFF
from phonara.voice import praat
from phonara.voice.channels import distinct
from phonara.voice.decode import decode_channels
from phonara.voice.encode import encode
from phonara.voice.frames import RATE_HZ, analyse_frames, narrowband, power_spectra
from phonara.voice.recording import Recording, decibels

MOST_PICTURES = 300

_COLUMNS = 900
_WIDTH_IN, _SECONDS_A_WIDTH, _MOST_WIDTHS = 8.4, 20, 6
_PLAYED_RATE_HZ, _PLAYED_KBIT_PER_S = 24_000, 48
_RARER_MARK = "#c9ced4"


class _Exhibit(NamedTuple):
    """A file's picture and sound, in base 64."""

    picture: str = ""
    widths: float = 1
    """How many times as wide as the page the picture is."""
    sound: str = ""


def write_recordings_report(
    table: pd.DataFrame,
    sources: Sequence[Source],
    tasks: Sequence[Task],
    findings: Sequence[Finding],
    path: PathLike,
    workers: Workers,
    sound: bool,
) -> None:
    """Rejected recordings come first, then flagged ones, up to `MOST_PICTURES` in all."""
    priority = 2 * (table["quality"] != "ok") + (table["flags"].fillna(CUT_OFF) != CUT_OFF)
    shown = priority.sort_values(ascending=False, kind="stable").index[:MOST_PICTURES]
    rows = [(table.loc[index].dropna().to_dict(), tasks[index]) for index in shown]
    jobs = [
        partial(_exhibit, sources[index], row, task, sound)
        for index, (row, task) in zip(shown, rows, strict=True)
    ]
    kinds = distinct_tasks(tasks)
    names = pd.Series([task.name for task in tasks]).reindex(table.index)
    measures = {
        task.name: [
            (each, own[each.name].quantile([0.05, 0.5, 0.95]).tolist())
            for each in task.measures
            if each.name in table
        ]
        for task in kinds
        if len(own := table[(names == task.name) & (table["quality"] == "ok")])
    }
    exhibits = workers.run("Drawing", jobs)
    causes = Counter(reason.partition(":")[0] for reason in table["reason"].dropna())
    page = render(
        "recordings.html",
        total=len(table),
        tasks=kinds,
        measured=int((table["quality"] == "ok").sum()),
        causes=dict(causes.most_common()),
        simulated=simulated_rows(table).any(),
        findings=findings,
        recordings=list(zip(rows, exhibits, strict=True)),
        plays=any(each.sound for each in exhibits),
        measures=measures,
    )
    write_atomically(path, page)


def _exhibit(source: Any, row: dict[str, Any], task: Task, sound: bool) -> _Exhibit:
    if not isinstance(task, SpeechTask):
        return _Exhibit(_base64(overlay(source) or b""))
    if not (channels := _channels(source, row)):
        return _Exhibit()
    widths = 1.0
    if task.tiers:  # a minute's syllables would merge on one page
        widths = float(np.clip(round(channels[0].duration_s / _SECONDS_A_WIDTH), 1, _MOST_WIDTHS))
    played = b""
    if sound:
        voice = channels[0].resampled(_PLAYED_RATE_HZ)
        played = encode(voice, "mp3", "libmp3lame", _PLAYED_KBIT_PER_S)
    return _Exhibit(_base64(_draw(channels, row, task, widths)), widths, _base64(played))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def draw_recording(source: Source, row: dict[str, Any]) -> bytes | None:
    """A JPEG of a vowel, if the file has sound to show."""
    channels = _channels(source, row)
    return _draw(channels, row, VOWEL, 1) if channels else None


def _channels(source: Source, row: dict[str, Any]) -> list[Recording]:
    """Each distinct one, the loudest first, unless one was chosen."""
    try:
        channels = decode_channels(source, int(row["channel"]) if row.get("channel") else None)
    except Rejection:
        return []
    return distinct(channels) if channels[0].duration_s >= 0.2 else []


def _draw(
    channels: Sequence[Recording], row: dict[str, Any], task: SpeechTask, widths: float
) -> bytes:
    segments = None
    if task.tiers and len(channels) == 1 and row["quality"] == "ok":
        with suppress(Rejection):  # the file has changed since it was measured
            segments = task.final_segments(*channels)[1]
    heights = [2, 4, 2.4] + ([0.75 * len(task.tiers)] if segments else [])
    with report_style():
        figure = Figure(figsize=(_WIDTH_IN * widths, 2.7 * sum(heights) / 8.4 * len(channels)))
        parts = figure.subfigures(len(channels), squeeze=False).flat
        for part, recording in zip(parts, sorted(channels, key=lambda c: c.channel), strict=True):
            wave, spectrum, pitch, *marks = part.subplots(
                len(heights), sharex=True, height_ratios=heights
            )
            top = 0.9 if len(channels) > 1 else 0.98
            part.subplots_adjust(0.08 / widths, 0.16, 1 - 0.01 / widths, top, hspace=0.25)
            if len(channels) > 1:
                wave.set_title(f"Channel {recording.channel}", loc="left")
            _draw_sound(wave, spectrum, recording, round(_COLUMNS * widths))
            _draw_pitch(pitch, recording, row, segments and task.pitch(recording, segments))
            _draw_span(wave, spectrum, pitch, row)
            if segments:
                _draw_marks(marks[0], task, segments)
            last = part.axes[-1]
            last.set_xlim(0, recording.duration_s)
            last.set_xlabel("Time, s", loc="center" if widths == 1 else "left")
            last.locator_params("x", nbins=9 * widths)
        figure.savefig(image := io.BytesIO(), format="jpeg", dpi=110, pil_kwargs={"quality": 72})
    return image.getvalue()


def _draw_span(wave: Any, spectrum: Any, pitch: Any, row: dict[str, Any]) -> None:
    if "span_start_s" in row:
        span = row["span_start_s"], row["span_end_s"]
        for edge in span:
            spectrum.axvline(edge, color=ORANGE, linewidth=1.2)
        for axes in (wave, pitch):
            axes.axvspan(*span, color=ORANGE, alpha=0.13, linewidth=0)


def _draw_marks(axes: Any, task: SpeechTask, segments: Segments) -> None:
    """A line of bars for each tier, as in the TextGrid. Marks of its rarer kinds are named."""
    for line, tier in enumerate(task.tiers):
        marks = segments.tiers[tier.name]
        axes.broken_barh(
            [(each.start_s, each.end_s - each.start_s) for each in marks],
            (line - 0.4, 0.8),
            facecolors=[BLUE if each.label == tier.labels[0] else _RARER_MARK for each in marks],
            edgecolor=INK,
            linewidth=0.4,
        )
        for start, _, label in marks:
            if label != tier.labels[0]:
                axes.text(start, line, f" {label}", va="center", fontsize=7, clip_on=True)
    axes.set_yticks(range(len(task.tiers)), [tier.name for tier in task.tiers], fontsize=8)
    axes.set_ylim(len(task.tiers) - 0.5, -0.5)


def _draw_sound(wave: Any, spectrum: Any, recording: Recording, columns: int) -> None:
    starts = np.linspace(0, len(recording.samples), columns, endpoint=False).astype(int)
    times = starts / recording.rate_hz
    lows, highs = (ends.reduceat(recording.samples, starts) for ends in (np.minimum, np.maximum))
    wave.fill_between(times, lows, highs, color=GREY, linewidth=0.3)
    wave.set_ylabel("Wave")
    level = decibels(power_spectra(narrowband(recording), times, 320, 512))
    top = max(level.max(), -60)
    extent = (0, recording.duration_s, 0, RATE_HZ / 2000)
    spectrum.imshow(
        level.T, "Greys", origin="lower", aspect="auto", extent=extent, vmin=top - 65, vmax=top
    )
    spectrum.set_ylabel("kHz")


def _draw_pitch(axes: Any, recording: Recording, row: dict[str, Any], own: Any) -> None:
    """In blue the pitch that was measured: a task's `own`, or a vowel's. Else a first pass."""
    axes.set_ylabel("F0, Hz")
    if own or not {"jitter_local", "f0_mean", "pitch_floor_hz"} <= row.keys():
        if own:
            axes.plot(*own, ".", color=BLUE, markersize=2)
        else:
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
