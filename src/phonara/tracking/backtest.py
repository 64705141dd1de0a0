"""Backtesting a cohort's forecasts, and the result of which every output is a view."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.core.errors import Finding
from phonara.core.notebook import summary_html
from phonara.core.prose import count_people
from phonara.core.workers import Workers
from phonara.tracking.forecast import Track, assign_folds, median_gap, next_visit_day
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

_ROWS_IN_A_NOTEBOOK = 10
_HISTORY = "person time score approximate forecast low high without_voice last_score"


@dataclass(frozen=True, eq=False)
class Tracking:
    """Each person's forecast and changes of voice, and the backtest of past forecasts."""

    target: str
    source: str
    is_simulated: bool
    tracks: Sequence[Track] = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    """Each past visit after a person's first, with what would have been forecast for it."""
    skill: Skill | None
    rule: ChangeRule | None = field(repr=False)
    measured_false_alarms: float | None
    findings: tuple[Finding, ...] = field(repr=False)

    @property
    def verdict(self) -> str:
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
            f"stable people in {WITHIN_DAYS} days of recording; with each person's days shuffled, "
            f"it flags {self.measured_false_alarms:.1%}."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each person's forecast for the next visit."""
        return pd.DataFrame([self._row(each) for each in self.tracks])

    @property
    def repeatability(self) -> list[dict[str, Any]]:
        """Each measure's day-to-day SD within a person, and the typical reliable change."""
        if self.rule is None:
            return []
        measures, threshold = self.tracks[0].timeline.measures, self.rule.threshold
        return [
            {
                "measure": each.name,
                "is_relative": each.log_scale,
                "spread": float(np.expm1(sd) if each.log_scale else sd),
                "reliable_change": float(np.expm1(change) if each.log_scale else change),
            }
            for each, sd in zip(measures, self.rule.within_sd, strict=True)
            if np.isfinite(change := sd * threshold)
        ]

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
        columns = ["person", "last_score", "time", "forecast", "low", "high", "change"]
        return summary_html(
            f"{'Simulated data. ' * self.is_simulated}{self.verdict}",
            self.change_summary,
            shown[columns].head(_ROWS_IN_A_NOTEBOOK).round(1),
            f".table has all {count_people(len(shown))}, and .history the past forecasts.",
            findings=self.findings,
        )

    def _row(self, track: Track) -> dict[str, Any]:
        timeline, visits, forecast = track.timeline, track.timeline.visits, track.upcoming
        changes, reason = track.changes, ""
        if forecast is None:
            reason = (
                "no earlier visit"
                if track.model
                else f"under {MIN_TRAINING_PEOPLE} other people have two visits"
            )
        return {
            "person": timeline.person,
            "visits": len(visits),
            "recordings": len(timeline.voice),
            "last_visit": timeline.when(visits.day[-1]) if len(visits) else None,
            "last_score": visits.score[-1] if len(visits) else np.nan,
            "time": None if track.next_day is None else timeline.when(track.next_day),
            **dict(zip(("forecast", "low", "high"), forecast or [np.nan] * 3, strict=True)),
            "reason": reason,
            "change": describe_changes(changes, timeline),
            "change_is_current": any(each.is_current for each in changes),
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
    target: str,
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
    days = [each.days for each in timelines]
    rule, tracks, rows = fit_change_rule(days, seed), [], list[tuple[Any, ...]]()
    for timeline, own, fold in zip(timelines, series, folds, strict=True):
        (model, without_voice, gap), day = fitted[fold], None
        if len(timeline.visits):
            day = next_visit_day(timeline, gap) if on is None else on
        tracks.append(Track(timeline, rule, target, own, model, day))
        rows += _past_forecasts(tracks[-1], replace(tracks[-1], model=without_voice))
    history = pd.DataFrame(rows, columns=_HISTORY.split())
    return Tracking(
        target,
        cohort.origin.source,
        cohort.is_simulated,
        tracks,
        history,
        score_forecasts(history, seed) if rows else None,
        rule,
        permutation_false_alarm_rate(rule, days, seed) if rule else None,
        tuple(findings),
    )


def _fit(
    training: Sequence[VisitSeries],
) -> tuple[LocalLevelModel | None, LocalLevelModel | None, int]:
    without_voice = fit_local_level(training, with_voice=False)
    return fit_local_level(training), without_voice, median_gap(training)


def _past_forecasts(track: Track, without_voice: Track) -> Iterator[tuple[Any, ...]]:
    timeline, visits = track.timeline, track.timeline.visits
    for day, score, is_off, is_approximate in zip(
        visits.day, visits.score, visits.is_off, visits.is_approximate, strict=True
    ):
        forecast, plain = (each.forecast(day, is_off) for each in (track, without_voice))
        if forecast and plain:
            visit = timeline.person, timeline.when(day), score, is_approximate
            yield *visit, *forecast, plain.value, visits.score[visits.day < day][-1]
