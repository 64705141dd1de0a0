"""A cohort followed over time, and how good its forecasts were. The outputs are views of this."""

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from phonara.core.errors import Finding
from phonara.core.prose import count_people
from phonara.core.workers import Workers
from phonara.tracking.change import (
    FALSE_ALARMS,
    WITHIN_DAYS,
    ChangeRule,
    fit_change_rule,
    measure_false_alarms,
)
from phonara.tracking.forecast import Outlook, next_visit_day, usual_gap
from phonara.tracking.forecast_metrics import Skill, score_forecasts
from phonara.tracking.state_space import FEWEST_OTHERS, Course, PersonalModel, fit_personal_model
from phonara.tracking.timeline import is_ratio
from phonara.tracking.timelines import Gathered
from phonara.validate.conformal import LEVEL

_MOST_LEFT_OUT_SINGLY, _FOLDS = 100, 10
_HISTORY = (
    "person",
    "time",
    "score",
    "approximate",
    "forecast",
    "low",
    "high",
    "without_voice",
    "last_score",
)


@dataclass(frozen=True, eq=False)
class Tracking:
    target: str
    source: str
    is_simulated: bool
    outlooks: Sequence[Outlook] = field(repr=False)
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
                f"No forecast of {self.target} could be checked: that needs {FEWEST_OTHERS + 1} "
                "people with two visits each."
            )
        return self.skill.verdict(self.target)

    @property
    def change_summary(self) -> str:
        if self.measured_false_alarms is None:
            return "Nobody has recorded on enough days to judge a change of voice."
        flagged = int((self.table["change"] != "").sum())
        return (
            f"A sustained change of voice was flagged in {flagged:,} of "
            f"{count_people(len(self.outlooks))}. The rule is set to flag {FALSE_ALARMS:.0%} of "
            f"stable people in {WITHIN_DAYS} days of recording; with each person's days shuffled, "
            f"it flags {self.measured_false_alarms:.1%}."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each person's forecast for the next visit."""
        return pd.DataFrame([self._row(each) for each in self.outlooks])

    @property
    def repeatability(self) -> list[dict[str, Any]]:
        """Each measure's day-to-day spread within a person, and the change that the rule needs."""
        if self.rule is None:
            return []
        return [
            {
                "measure": name,
                "is_relative": is_ratio(name),
                "spread": float(np.expm1(spread) if is_ratio(name) else spread),
                "reliable_change": float(np.expm1(needed) if is_ratio(name) else needed),
            }
            for name, spread in zip(self.outlooks[0].measures, self.rule.spread, strict=True)
            if np.isfinite(needed := spread * self.rule.threshold)
        ]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        scores = (
            self.skill.as_dict()
            if self.skill
            else dict.fromkeys(("mae", "last_score_mae", "coverage"))
        )
        return {
            "target": self.target,
            "people": len(self.outlooks),
            "visits": sum(len(each.timeline.visits) for each in self.outlooks),
            "forecasts": len(self.history),
            "simulated": self.is_simulated,
            "level": LEVEL,
            **scores,
            "verdict": self.verdict,
            "flagged": int((self.table["change"] != "").sum()),
            "false_alarms": {
                "stated": FALSE_ALARMS,
                "within_days": WITHIN_DAYS,
                "measured": self.measured_false_alarms,
            },
            "repeatability": self.repeatability,
            "findings": [asdict(each) for each in self.findings],
            "history": _records(self.history),
            "upcoming": _records(self.table),
        }

    def _row(self, outlook: Outlook) -> dict[str, Any]:
        timeline, visits, forecast = outlook.timeline, outlook.timeline.visits, outlook.upcoming
        changes, reason = outlook.changes, ""
        if forecast is None:
            reason = (
                "no earlier visit"
                if outlook.model
                else f"under {FEWEST_OTHERS} other people have two visits"
            )
        return {
            "person": timeline.person,
            "visits": len(visits),
            "recordings": len(timeline.voice),
            "last_visit": timeline.when(visits.day[-1]) if len(visits) else None,
            "last_score": visits.score[-1] if len(visits) else np.nan,
            "time": None if outlook.next_day is None else timeline.when(outlook.next_day),
            **dict(zip(("forecast", "low", "high"), forecast or [np.nan] * 3, strict=True)),
            "reason": reason,
            "change": outlook.describe(changes),
            "change_is_current": any(each.is_current for each in changes),
            "new_devices": len(timeline.new_devices),
            "verdict": "Simulated data. " * self.is_simulated + self.verdict,
        }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = table.drop(columns="verdict", errors="ignore")
    return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))


def follow(
    gathered: Gathered,
    source: str,
    is_simulated: bool,
    on: float | None,
    seed: int,
    workers: Workers,
) -> Tracking:
    timelines = gathered.timelines
    courses = [Course.of(each) for each in timelines]
    # By name alone, so that nothing in a person's data can change who they are learned from.
    folds = np.arange(len(timelines))
    if len(timelines) > _MOST_LEFT_OUT_SINGLY:
        folds = np.array(
            [zlib.crc32(f"{seed} {each.person}".encode()) % _FOLDS for each in timelines]
        )
    others = {
        fold: [c for c, own in zip(courses, folds, strict=True) if own != fold]
        for fold in np.unique(folds)
    }
    learned = dict(
        zip(
            others,
            workers.run(
                "Learning from the others", [partial(_learn, each) for each in others.values()]
            ),
            strict=True,
        )
    )

    days = [each.days for each in timelines]
    rule, floor = (
        fit_change_rule(days, seed),
        0 if "updrs" in gathered.target.casefold() else -np.inf,
    )
    outlooks, rows = [], []
    for timeline, course, fold in zip(timelines, courses, folds, strict=True):
        model, without_voice, gap = learned[fold]
        next_day = on if on is not None and len(timeline.visits) else next_visit_day(timeline, gap)
        outlooks.append(Outlook(timeline, course, model, rule, gathered.measures, next_day, floor))
        rows += _past_forecasts(outlooks[-1], without_voice)
    history = pd.DataFrame(rows, columns=_HISTORY)
    return Tracking(
        gathered.target,
        source,
        is_simulated,
        outlooks,
        history,
        score_forecasts(history) if rows else None,
        rule,
        measure_false_alarms(rule, days, seed) if rule else None,
        tuple(gathered.findings),
    )


def _learn(
    others: Sequence[Course],
) -> tuple[PersonalModel | None, PersonalModel | None, float | None]:
    return (
        fit_personal_model(others),
        fit_personal_model(others, with_voice=False),
        usual_gap(others),
    )


def _past_forecasts(outlook: Outlook, without_voice: PersonalModel | None) -> list[tuple[Any, ...]]:
    timeline, visits, rows = outlook.timeline, outlook.timeline.visits, []
    for day, score, is_off, is_approximate in zip(
        visits.day, visits.score, visits.is_off, visits.is_approximate, strict=True
    ):
        forecast, plain = (outlook.forecast(day, is_off, model) for model in (None, without_voice))
        if forecast and plain:
            last = visits.score[visits.day < day][-1]
            rows.append(
                (
                    timeline.person,
                    timeline.when(day),
                    score,
                    is_approximate,
                    *forecast,
                    plain.value,
                    last,
                )
            )
    return rows
