"""A person's timeline as the geometry of small charts, which a template turns into SVG.

The web app shows these too, so they are drawn without matplotlib's cost and its shared state.
"""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from matplotlib.ticker import MaxNLocator

from phonara.tasks import describe_column
from phonara.tracking.forecast import Track
from phonara.tracking.reliable_change import BASELINE_DAYS
from phonara.tracking.timeline import Timeline, as_date, as_day

_LEFT, _RIGHT, _TOP, _BELOW = 46, 36, 8, 22
_DEFAULT_TRENDS = ("jitter_local", "shimmer_local", "hnr", "ppe")
_MOST_TRENDS = 6


@dataclass
class Chart:
    title: str
    width: int
    height: int
    days: tuple[float, float]
    values: tuple[float, float]
    is_log: bool = False
    unit_factor: int = 1
    note: str = ""
    is_flagged: bool = False
    x_ticks: list[tuple[float, str]] = field(default_factory=list)
    shapes: list[tuple[str, str]] = field(default_factory=list)
    """A class, and the points of a polyline."""
    dots: list[tuple[str, float, float]] = field(default_factory=list)
    left, top = _LEFT, _TOP

    @property
    def right(self) -> int:
        return self.width - _RIGHT

    @property
    def bottom(self) -> int:
        return self.height - _BELOW

    def x(self, day: object) -> np.ndarray:
        return np.interp(np.asarray(day, float), self.days, (self.left, self.right)).round(1)

    def y(self, value: object) -> np.ndarray:
        return np.interp(np.asarray(value, float), self.values, (self.bottom, self.top)).round(1)

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        low, high = self.unit_factor * (np.exp if self.is_log else np.array)(self.values)
        marks = [each for each in MaxNLocator(4).tick_values(low, high) if low <= each <= high]
        stored = np.divide(marks, self.unit_factor)
        heights = self.y(np.log(stored) if self.is_log else stored).tolist()
        return [(y, f"{each:.4g}") for y, each in zip(heights, marks, strict=True)]

    def line(self, kind: str, day: object, value: object) -> None:
        pairs = zip(self.x(day).tolist(), self.y(value).tolist(), strict=True)
        self.shapes.append((kind, " ".join(f"{x:g},{y:g}" for x, y in pairs if y == y)))

    def band(self, kind: str, day: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.line(kind, np.r_[day, day[::-1]], np.r_[low, high[::-1]])

    def mark(self, kind: str, day: object, value: object) -> None:
        pairs = zip(self.x(day).tolist(), self.y(value).tolist(), strict=True)
        self.dots += [(kind, x, y) for x, y in pairs if y == y]


def _padded(values: np.ndarray, least: float) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = max(0.06 * (high - low), (least - (high - low)) / 2, 1e-9)
    return low - margin, high + margin


def _time_ticks(
    timeline: Timeline, first: float, last: float, most: int
) -> list[tuple[float, str]]:
    ends = [np.datetime64(as_date(day * timeline.is_dated), "M") for day in (first, last)]
    if len(months := np.arange(*ends) + 1) > 1:
        starts = months[:: -(-len(months) // most)].tolist()
        return [(as_day(each), f"{each:%b %Y}") for each in starts]
    marks = MaxNLocator(most, integer=True).tick_values(first, last)
    return [(day, timeline.day_label(day)) for day in marks if first <= day <= last]


def _chart(track: Track, title: str, size: tuple[int, int], values: tuple[float, float]) -> Chart:
    timeline = track.timeline
    ahead = [track.next_day] if track.model and track.next_day is not None else []
    chart = Chart(
        title, *size, _padded(np.r_[timeline.voice.day, timeline.visits.day, ahead], 14), values
    )
    chart.x_ticks = [
        (float(chart.x(day)), words)
        for day, words in _time_ticks(timeline, *chart.days, size[0] // 100)
    ]
    for day in timeline.new_devices:
        chart.line("device", [day - 0.5] * 2, values)
    return chart


def score_chart(track: Track, target: str, width: int = 700) -> Chart | None:
    visits, bands = track.timeline.visits, track.bands
    if not len(visits):
        return None
    shown = np.concatenate([visits.score, *(band[:, 2:].ravel() for band in bands)])
    chart = _chart(track, target, (width, 210), _padded(shown, 0.2 * np.abs(shown).max()))
    for band in bands:
        chart.band("band", band[:, 0], band[:, 2], band[:, 3])
        chart.line("forecast", band[:, 0], band[:, 1])
    for kind, own in (
        ("visit", ~visits.is_approximate),
        ("visit approximate", visits.is_approximate),
    ):
        chart.mark(kind, visits.day[own], visits.score[own])
    return chart


def trend_charts(track: Track) -> list[Chart]:
    """The measures that changed, then the default ones."""
    days, measures, changes = track.timeline.days, track.timeline.measures, track.changes
    known = {describe_column(each.name).name: each for each in reversed(measures)}
    measured = list(compress(measures, np.isfinite(days.values).any(axis=0)))
    default = [known[name] for name in _DEFAULT_TRENDS if known.get(name) in measured]
    changed = [each.measure for each in changes][: _MOST_TRENDS - 2]
    charts = []
    for measure in list(dict.fromkeys(changed + (default or measured[:4])))[:_MOST_TRENDS]:
        column = measures.index(measure)
        values, ranges = days.values[:, column], []
        for own in (days.device == device for device in np.unique(days.device)):
            if track.rule and own.sum() > BASELINE_DAYS:
                limits = track.rule.control_limits(values[own], column)
                ranges.append((days.day[own][BASELINE_DAYS:], *limits))
        shown = np.concatenate([values, *(ends for each in ranges for ends in each[1:])])
        least = 0.3 if measure.log_scale else 0.1 * np.nanmax(np.abs(shown))
        chart = _chart(track, measure.title, (350, 130), _padded(shown, least))
        chart.is_log, chart.unit_factor = measure.log_scale, measure.shown_factor
        chart.note = f"{measure.direction} is worse" if measure.direction else ""
        for each in ranges:
            chart.band("usual", *each)
        chart.mark("day", days.day, values)
        for change in (each for each in changes if each.measure == measure):
            run = (days.day >= change.start) & (days.day <= change.flagged)
            chart.mark("changed", days.day[run], values[run])
            chart.is_flagged = True
        charts.append(chart)
    return charts
