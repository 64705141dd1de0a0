"""Every patient's timeline and alerts, cached in memory and kept in step with the store.

The timelines, folds, models and change rule are those that `track` gives for the store's export
of the followed measures. Simulated and real patients are separate cohorts.
"""

import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, select

from phonara.clinic.cohorts import recording_cohort, visit_cohort
from phonara.clinic.database import Store
from phonara.clinic.exporting import recording_table, visit_entries
from phonara.clinic.schema import consents, patients, recordings
from phonara.cohort.scales import SCALES
from phonara.tracking.followed import CORE
from phonara.tracking.forecast import Track, assign_folds, median_gap, next_visit_day
from phonara.tracking.reliable_change import ChangeRule, describe_changes, fit_change_rule
from phonara.tracking.state_space import LocalLevelModel, VisitSeries, fit_local_level
from phonara.tracking.timeline import Timeline, as_date, as_day
from phonara.tracking.timelines import natural_order, visits_by_person, voice_timelines

SILENT_DAYS, CONSECUTIVE_REJECTIONS = 14, 3

_PATIENTS_AT_ONCE = 500
_GROWTH_BEFORE_REFITTING = 0.1


class Alert(NamedTuple):
    known_at: datetime
    message: str


@dataclass(eq=False)
class PatientStatus:
    patient: Any
    timeline: Timeline
    """With no visits."""
    series: dict[str, VisitSeries]
    """By scale."""
    recordings: tuple[int, ...] = field(repr=False)
    """Their ids."""
    last_recorded: datetime | None
    first_received: dict[date, datetime] = field(repr=False)
    """For each day of recording, when its first good recording arrived."""
    record_alerts: list[Alert]
    voice_alerts: list[Alert] = field(default_factory=list)

    @cached_property
    def sort_key(self) -> list[tuple[int, str]]:
        return natural_order(self.timeline.person)

    @property
    def last_visit(self) -> date | None:
        return max((as_date(each.visits.day[-1]) for each in self.series.values()), default=None)

    def open_alerts(self, now: datetime) -> list[str]:
        """Those that became known after the patient was last marked as seen."""
        alerts, made = [*self.voice_alerts, *self.record_alerts], self.patient.link_made_at
        last = max(made, self.last_recorded or made) if made else now
        if (due := last + timedelta(days=SILENT_DAYS)) < now:
            alerts.append(Alert(due, f"No recording for {(now - last).days} days"))
        seen = self.patient.reviewed_at or datetime.min
        return [each.message for each in alerts if each.known_at > seen]


class Monitor:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.RLock()
        self._statuses: dict[int, PatientStatus] = {}
        # By scale and fold, each with the revisions of the patients that it was fitted to.
        self._models: dict[tuple[str, int], tuple[list[Any], LocalLevelModel | None]] = {}
        # Each by whether its patients are simulated.
        self._rules: dict[bool, ChangeRule | None] = {False: None, True: None}
        self._fitted_to: dict[bool, list[tuple[int, ...]]] = {False: [], True: []}

    def statuses(self) -> dict[int, PatientStatus]:
        """By patient id, in the order of their codes. Only those who changed are read again."""
        with self._lock, self._store.reading() as connection:
            listed, old = connection.execute(select(patients)).all(), self._statuses
            stale = [
                each
                for each in listed
                if each.id not in old or old[each.id].patient.revision != each.revision
            ]
            if not stale and len(listed) == len(old):
                return old
            fresh: dict[int, PatientStatus] = {}
            for start in range(0, len(stale), _PATIENTS_AT_ONCE):
                fresh |= _read(connection, stale[start : start + _PATIENTS_AT_ONCE], old)
            for status in fresh.values():
                status.voice_alerts = _voice_alerts(status, self._rule(status))
            current = [(each.id, fresh.get(each.id) or old[each.id]) for each in listed]
            self._statuses = dict(sorted(current, key=lambda pair: pair[1].sort_key))
            for is_simulated, fitted_to in self._fitted_to.items():
                before = sum(map(len, fitted_to))
                growth = sum(len(each.recordings) for each in self._cohort(is_simulated)) - before
                if not self._rules[is_simulated] or abs(growth) > _GROWTH_BEFORE_REFITTING * before:
                    self._refit_rule(is_simulated)
            return self._statuses

    def catch_up(self) -> None:
        """Fit the change rule to every recording. It takes seconds, so pages do not wait for it."""
        self.statuses()
        for is_simulated, fitted_to in self._fitted_to.items():
            if [each.recordings for each in self._cohort(is_simulated)] != fitted_to:
                self._refit_rule(is_simulated)

    def tracks(self, patient_id: int) -> tuple[PatientStatus, Track, dict[str, Track]] | None:
        """The patient's voice alone, and with a forecast on each scale they were scored on."""
        with self._lock:
            if (own := self.statuses().get(patient_id)) is None:
                return None
            cohort, rule, by_scale = self._cohort(own.patient.is_simulated), self._rule(own), {}
        for scale, series in own.series.items():
            people = [each for each in cohort if scale in each.series or len(each.timeline.voice)]
            folds = assign_folds([each.timeline.person for each in people])
            fold = folds[people.index(own)]
            others = [each for each in compress(people, folds != fold) if scale in each.series]
            training = [each.series[scale] for each in others]
            key, revisions = (scale, fold), [(s.patient.id, s.patient.revision) for s in others]
            if (fitted := self._models.get(key)) is None or fitted[0] != revisions:
                fitted = self._models[key] = revisions, fit_local_level(training)
            timeline = replace(own.timeline, visits=series.visits)
            # An overdue visit is forecast for today.
            day = max(next_visit_day(timeline, median_gap(training)), as_day(date.today()))
            by_scale[scale] = Track(timeline, rule, scale, series, fitted[1], day)
        return own, Track(own.timeline, rule), by_scale

    def _cohort(self, is_simulated: bool) -> list[PatientStatus]:
        return [s for s in self._statuses.values() if s.patient.is_simulated == is_simulated]

    def _rule(self, status: PatientStatus) -> ChangeRule | None:
        return self._rules[status.patient.is_simulated]

    def _refit_rule(self, is_simulated: bool) -> None:
        cohort = self._cohort(is_simulated)
        rule = fit_change_rule([each.timeline for each in cohort])
        alerts = {each: _voice_alerts(each, rule) for each in cohort}
        with self._lock:
            self._rules[is_simulated] = rule
            self._fitted_to[is_simulated] = [each.recordings for each in cohort]
            for each in self._cohort(is_simulated):  # some may have changed meanwhile
                each.voice_alerts = alerts[each] if each in alerts else _voice_alerts(each, rule)


def _read(
    connection: Connection, listed: list[Any], old: dict[int, PatientStatus]
) -> dict[int, PatientStatus]:
    ids = [each.id for each in listed]
    columns = recordings.c["patient_id", "id", "recorded_at", "received_at", "is_good"]
    takes = _by_patient(connection, select(*columns).order_by(columns.recorded_at, columns.id), ids)
    take_ids = {each: tuple(take.id for take in takes[each]) for each in ids}
    # Recordings are never edited, so the same ids give the same timeline.
    timelines = {
        each.code: replace(old[each.id].timeline, person=each.code)
        for each in listed
        if each.id in old and old[each.id].recordings == take_ids[each.id]
    }
    if changed := {each.code: each.id for each in listed if each.code not in timelines}:
        table = recording_table(connection, recordings.c.patient_id.in_(changed.values()))
        cohort = recording_cohort(table)
        timelines |= voice_timelines(cohort, cohort.table[list(CORE["vowel"])], changed)
    entries = visit_entries(connection, patients.c.id.in_(ids))
    visits = {
        name: visits_by_person(visit_cohort(own), "score", own["is_approximate"].to_numpy(bool))
        for name in SCALES
        if len(own := entries[entries["scale"] == name])
    }
    scores = defaultdict[int, list[Any]](list)
    for entry in entries.itertuples():
        scores[entry.patient_id].append(entry)
    answers = _by_patient(connection, select(consents).order_by(consents.c.id), ids)

    statuses = {}
    for patient in listed:
        timeline, own = timelines[patient.code], takes[patient.id]
        series = {
            name: VisitSeries.of(replace(timeline, visits=scored[patient.code]))
            for name, scored in visits.items()
            if patient.code in scored
        }
        statuses[patient.id] = PatientStatus(
            patient,
            timeline,
            series,
            take_ids[patient.id],
            own[-1].recorded_at if own else None,
            {each.recorded_at.date(): each.received_at for each in reversed(own) if each.is_good},
            _record_alerts(scores[patient.id], own, answers[patient.id]),
        )
    return statuses


def _by_patient(connection: Connection, query: Select[Any], ids: list[int]) -> dict[int, list[Any]]:
    rows = defaultdict[int, list[Any]](list)
    for row in connection.execute(query.where(query.selected_columns.patient_id.in_(ids))):
        rows[row.patient_id].append(row)
    return rows


def _record_alerts(scores: list[Any], takes: list[Any], answers: list[Any]) -> list[Alert]:
    alerts = []
    for name, scale in SCALES.items():
        if own := [each for each in scores if each.scale == name]:
            alike = [each.score for each in own if each.medication == own[-1].medication][-2:]
            if (rise := alike[-1] - alike[0]) >= (scale.important_difference or np.inf):
                message = f"{scale.title} rose by {rise:.3g} at the last visit"
                alerts.append(Alert(own[-1].entered_at, message))
    if sum(not each.is_good for each in takes[-CONSECUTIVE_REJECTIONS:]) == CONSECUTIVE_REJECTIONS:
        message = f"The last {CONSECUTIVE_REJECTIONS} recordings could not be measured"
        alerts.append(Alert(takes[-1].received_at, message))
    if answers and not answers[-1].agreed:
        alerts.append(Alert(answers[-1].answered_at, "Said no to the consent text"))
    return alerts


def _voice_alerts(status: PatientStatus, rule: ChangeRule | None) -> list[Alert]:
    current = [each for each in Track(status.timeline, rule).changes if each.is_current]
    if not current:
        return []
    known_at = max(status.first_received[as_date(each.flagged)] for each in current)
    return [Alert(known_at, f"Voice changed: {describe_changes(current, status.timeline)}")]
