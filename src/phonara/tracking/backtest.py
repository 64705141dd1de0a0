"""Backtesting a cohort's forecasts, and the result of which every output is a view."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.core.errors import Finding
from phonara.core.notebook import summary_html
from phonara.core.prose import count_people
from phonara.core.workers import Workers
from phonara.tracking.accuracy import past_forecasts
from phonara.tracking.forecast import (
    NO_EARLIER_VISIT,
    Track,
    assign_folds,
    median_gap,
    next_visit_day,
)
from phonara.tracking.forecast_metrics import Skill, score_forecasts
from phonara.tracking.reliable_change import (
    FALSE_ALARM_RATE,
    WITHIN_DAYS,
    ChangeRule,
    describe_changes,
    fit_change_rule,
    permutation_false_alarm_rate,
)
from phonara.tracking.state_space import (
    MIN_TRAINING_PEOPLE,
    LocalLevelModel,
    VisitSeries,
    fit_local_level,
)
from phonara.tracking.timeline import Timeline
from phonara.validate.conformal import LEVEL
from phonara.validate.reliability import mdc95

_ROWS_IN_A_NOTEBOOK = 10
_HISTORY = "person medication time score approximate forecast low high without_voice last_score"


@dataclass(frozen=True, eq=False)
class Tracking:
    """Each person's forecast and changes of voice, and the backtest of past forecasts."""

    target: str | None
    """None if the voice alone was followed."""
    source: str
    is_simulated: bool
    tracks: Sequence[Track] = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    """Each past visit after a person's first in its state, with what would have been forecast."""
    skill: Skill | None
    rule: ChangeRule | None = field(repr=False)
    measured_false_alarms: float | None
    findings: tuple[Finding, ...] = field(repr=False)

    @property
    def verdict(self) -> str:
        if self.target is None:
            return "The voice alone was followed: no score was named to forecast."
        if self.skill is None:
            return (
                f"No forecast of {self.target} could be backtested: that needs "
                f"{MIN_TRAINING_PEOPLE + 1} people with two visits each."
            )
        return self.skill.verdict(self.target)

    @property
    def flagged(self) -> int:
        """The people with a sustained change of voice, past or current."""
        return sum(bool(each.changes) for each in self.tracks)

    @property
    def change_summary(self) -> str:
        if self.measured_false_alarms is None:
            return "Nobody has recorded on enough days to test for a change of voice."
        return (
            f"A sustained change of voice was flagged in {self.flagged:,} of "
            f"{count_people(len(self.tracks))}. The rule is set to flag {FALSE_ALARM_RATE:.0%} of "
            "stable people a year; with each person's days shuffled, it flags "
            f"{self.measured_false_alarms:.1%} in up to a year."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each person and state of medication, the next visit's forecast and the changes."""
        return pd.DataFrame(
            [self._row(each, state) for each in self.tracks for state in each.timeline.states]
        )

    @property
    def repeatability(self) -> list[dict[str, Any]]:
        """Each measure's SEM from day to day, and its MDC95: the smallest reliable change."""
        rows = []
        for each in self.tracks[0].timeline.measures:
            if self.rule and (sem := self.rule.sem.get(each.name)):
                sizes = (np.expm1 if each.log_scale else np.array)([sem, mdc95(sem)]).tolist()
                row = {"measure": each.name, "is_relative": each.log_scale}
                rows.append(row | dict(zip(("spread", "reliable_change"), sizes, strict=True)))
        return rows

    def as_dict(self) -> dict[str, Any]:
        """Everything as plain values, fit for JSON."""
        scores = (
            self.skill.as_dict()
            if self.skill
            else dict.fromkeys(("mae", "last_score_mae", "coverage"))
        )
        return {
            "target": self.target,
            "people": len(self.tracks),
            "visits": sum(len(each.timeline.visits) for each in self.tracks),
            "forecasts": len(self.history),
            "simulated": self.is_simulated,
            "level": LEVEL,
            **scores,
            "verdict": self.verdict,
            "flagged": self.flagged,
            "false_alarms": {
                "stated": FALSE_ALARM_RATE,
                "within_days": WITHIN_DAYS,
                "measured": self.measured_false_alarms,
            },
            "repeatability": self.repeatability,
            "findings": [asdict(each) for each in self.findings],
            "history": _records(self.history),
            "upcoming": _records(self.table),
        }

    def _repr_html_(self) -> str:
        shown = self.table.sort_values("change_is_current", ascending=False, kind="stable")
        columns = [
            "person",
            "medication",
            "last_score",
            "time",
            "forecast",
            "low",
            "high",
            "change",
        ]
        return summary_html(
            f"{'Simulated data. ' * self.is_simulated}{self.verdict}",
            self.change_summary,
            shown[columns].head(_ROWS_IN_A_NOTEBOOK).round(1),
            f".table has all {count_people(len(self.tracks))}, and .history the past forecasts.",
            findings=self.findings,
        )

    def _row(self, track: Track, state: str) -> dict[str, Any]:
        timeline = track.timeline
        due = next((each for each in track.upcoming if each.state == state), None)
        forecast = due.forecast if due else None
        changes = [each for each in track.changes if each.state == state]
        kinds = {
            "current_change": [each for each in changes if each.is_current],
            "past_change": [each for each in changes if not each.is_current],
            "undecidable": [each for each in track.undecidable if each.state == state],
        }
        said = {name: describe_changes(own, timeline) for name, own in kinds.items()}
        past = said["past_change"] and f"past: {said['past_change']}"
        return {
            "person": timeline.person,
            "medication": state,
            "visits": int((timeline.visits.medication == state).sum()),
            "recordings": int((timeline.voice.state == state).sum()),
            "last_visit": timeline.when(due.last_day) if due else None,
            "last_score": due.last_score if due else np.nan,
            "time": timeline.when(track.next_day) if due and track.next_day is not None else None,
            **dict(zip(("forecast", "low", "high"), forecast or [np.nan] * 3, strict=True)),
            "reason": due.reason if due else NO_EARLIER_VISIT if self.target else "no score named",
            "note": due.note if due else "",
            "change": "; ".join(filter(None, (said["current_change"], past))),
            "change_is_current": bool(kinds["current_change"]),
            **said,
            "new_devices": len(timeline.new_devices),
            "verdict": "Simulated data. " * self.is_simulated + self.verdict,
        }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = table.drop(columns="verdict", errors="ignore")
    return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))


def backtest(
    timelines: Sequence[Timeline],
    findings: Sequence[Finding],
    cohort: Cohort,
    target: str | None,
    on: float | None,
    seed: int,
    workers: Workers,
) -> Tracking:
    series = [VisitSeries.of(each) for each in timelines]
    folds = assign_folds([each.person for each in timelines], seed)
    jobs = {
        fold: partial(_fit, [series[index] for index in np.flatnonzero(folds != fold)])
        for fold in np.unique(folds)
    }
    fitted = dict(zip(jobs, workers.run("Fitting the models", list(jobs.values())), strict=True))
    rule, tracks, rows = fit_change_rule(timelines, seed), [], list[tuple[Any, ...]]()
    for timeline, own, fold in zip(timelines, series, folds, strict=True):
        (model, without_voice, gap), day = fitted[fold], None
        if len(timeline.visits):
            day = next_visit_day(timeline, gap) if on is None else on
        tracks.append(Track(timeline, rule, target or "", own, model, day))
        rows += _history(tracks[-1], own, without_voice)
    history = pd.DataFrame(rows, columns=_HISTORY.split())
    return Tracking(
        target,
        cohort.origin.source,
        cohort.is_simulated,
        tracks,
        history,
        score_forecasts(history, seed) if rows else None,
        rule,
        permutation_false_alarm_rate(rule, timelines, seed) if rule else None,
        tuple(findings),
    )


def _fit(
    training: Sequence[VisitSeries],
) -> tuple[LocalLevelModel | None, LocalLevelModel | None, int]:
    without_voice = fit_local_level(training, with_voice=False)
    return fit_local_level(training), without_voice, median_gap(training)


def _history(
    track: Track, series: VisitSeries, without_voice: LocalLevelModel | None
) -> Iterator[tuple[Any, ...]]:
    timeline = track.timeline
    pasts = (past_forecasts(series, model, track.target) for model in (track.model, without_voice))
    for own, plain in sorted(zip(*pasts, strict=True), key=lambda pair: pair[0].day):
        visit = timeline.person, own.state, timeline.when(own.day), own.score, own.is_approximate
        yield *visit, *own.forecast, plain.forecast.value, own.last_score
