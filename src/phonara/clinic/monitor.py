"""Every patient's timeline, kept in memory and in step with the store, and who needs a look."""

import threading
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from phonara.clinic.database import Store
from phonara.clinic.schema import consents, patients, recordings, visits
from phonara.clinic.visits import STANDING
from phonara.cohort.scales import SCALES
from phonara.tasks import comparable
from phonara.tracking.change import ChangeRule, fit_change_rule
from phonara.tracking.forecast import Outlook, next_visit_day, usual_gap
from phonara.tracking.state_space import Course, fit_personal_model
from phonara.tracking.timeline import EPOCH, Timeline, Visits, Voice, additive, as_date, as_day

FOLLOWED = ["jitter_local", "shimmer_local", "hnr", "nhr", "rpde", "dfa", "ppe", "cpps"]
QUIET_DAYS, REJECTED_RUNNING = 14, 3

_PATIENTS_AT_ONCE = 500
_GROWTH_BEFORE_REFITTING = 0.1


@dataclass(eq=False)
class Followed:
    """One patient."""

    patient: Any
    heard: Timeline
    """With no visits."""
    by_scale: dict[str, tuple[Timeline, Course]]
    recordings: int
    last_recorded: datetime | None
    concerns: list[tuple[datetime, str]]
    """Each with when it became known."""
    flagged: list[tuple[datetime, str]] = field(default_factory=list)
    received: dict[float, datetime] = field(default_factory=dict, repr=False)
    """For each day of recording, when its first recording came."""

    @property
    def last_visit(self) -> date | None:
        days = [timeline.visits.day[-1] for timeline, _ in self.by_scale.values()]
        return as_date(max(days)) if days else None

    def reasons(self, now: datetime) -> list[str]:
        """Why to look, leaving out what was known when the patient was last marked as seen."""
        known, made = [*self.flagged, *self.concerns], self.patient.link_made_at
        if (
            made
            and (due := max(made, self.last_recorded or made) + timedelta(days=QUIET_DAYS)) < now
        ):
            known.append((due, f"No recording for {QUIET_DAYS + (now - due).days} days"))
        return [
            words for since, words in known if since > (self.patient.reviewed_at or datetime.min)
        ]


class Monitor:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._followed: dict[int, Followed] = {}
        # By whether a patient is simulated: those never teach the rule or model of a real one.
        self._rules: dict[bool, ChangeRule | None] = dict.fromkeys((False, True))
        self._recordings_at_fit = dict.fromkeys((False, True), 0)

    def everyone(self) -> dict[int, Followed]:
        """By patient id. Only those who have changed are read again."""
        with self._lock, self._store.reading() as connection:
            listed, old = connection.execute(select(patients)).all(), self._followed
            stale = [
                each
                for each in listed
                if each.id not in old or old[each.id].patient.revision != each.revision
            ]
            fresh: dict[int, Followed] = {}
            for start in range(0, len(stale), _PATIENTS_AT_ONCE):
                fresh |= _read(connection, stale[start : start + _PATIENTS_AT_ONCE])
            followed = {each.id: fresh.get(each.id) or old[each.id] for each in listed}
            if fresh or len(followed) < len(old):
                fresh |= self._refit(followed, False) | self._refit(followed, True)
            for each in fresh.values():
                each.flagged = self._flagged(each)
            self._followed = followed
            return followed

    def outlooks(self, patient_id: int) -> tuple[Followed, Outlook, dict[str, Outlook]] | None:
        """The patient's voice alone, and with a forecast on each scale they were scored on."""
        everyone = self.everyone()
        if (own := everyone.get(patient_id)) is None:
            return None
        alike = [
            each
            for each in everyone.values()
            if each is not own and each.patient.is_simulated == own.patient.is_simulated
        ]
        found = {}
        for scale, (timeline, course) in own.by_scale.items():
            others = [each.by_scale[scale][1] for each in alike if scale in each.by_scale]
            day = next_visit_day(timeline, usual_gap(others))
            day = day and max(day, as_day(date.today()))
            found[scale] = Outlook(
                timeline, course, fit_personal_model(others), self._rule(own), FOLLOWED, day, 0
            )
        return own, self._of_voice(own), found

    def _refit(self, followed: dict[int, Followed], is_simulated: bool) -> dict[int, Followed]:
        """Those whose rule was fitted again."""
        alike = {
            key: each for key, each in followed.items() if each.patient.is_simulated == is_simulated
        }
        total = sum(len(each.heard.voice) for each in alike.values())
        before = self._recordings_at_fit[is_simulated]
        if self._rules[is_simulated] and abs(total - before) <= _GROWTH_BEFORE_REFITTING * before:
            return {}
        self._rules[is_simulated] = fit_change_rule([each.heard.days for each in alike.values()])
        self._recordings_at_fit[is_simulated] = total
        return alike

    def _rule(self, own: Followed) -> ChangeRule | None:
        return self._rules[own.patient.is_simulated]

    def _of_voice(self, own: Followed) -> Outlook:
        return Outlook(own.heard, Course.of(own.heard), None, self._rule(own), FOLLOWED, None)

    def _flagged(self, own: Followed) -> list[tuple[datetime, str]]:
        outlook = self._of_voice(own)
        if not (current := [each for each in outlook.changes if each.is_current]):
            return []
        return [
            (
                max(own.received[each.flagged] for each in current),
                f"Voice changed: {outlook.describe(current)}",
            )
        ]


def _by_patient(
    connection: Connection,
    table: Any,
    columns: list[Any],
    ids: list[int],
    *order: Any,
    only: Any = True,
) -> dict[int, list[Any]]:
    query = select(table.c.patient_id, *columns).where(table.c.patient_id.in_(ids), only)
    rows = connection.execute(query.order_by(table.c.patient_id, *order, table.c.id))
    return {patient_id: list(own) for patient_id, own in groupby(rows, key=lambda row: row[0])}


def _read(connection: Connection, listed: list[Any]) -> dict[int, Followed]:
    ids, stored = [each.id for each in listed], recordings.c.measures
    columns = [
        *recordings.c["recorded_at", "received_at", "is_good", "device"],
        stored["recipe"].as_string().label("recipe"),
    ]
    columns += [
        stored["codec"].as_string().label("codec"),
        *(stored[name].as_float() for name in FOLLOWED),
    ]
    heard = _by_patient(connection, recordings, columns, ids, recordings.c.recorded_at)
    columns = list(visits.c["day", "scale", "score", "medication", "is_approximate", "entered_at"])
    seen = _by_patient(connection, visits, columns, ids, visits.c.day, only=STANDING)
    answers = _by_patient(connection, consents, list(consents.c["agreed", "answered_at"]), ids)
    return {
        each.id: _follow(
            each, heard.get(each.id, []), seen.get(each.id, []), answers.get(each.id, [])
        )
        for each in listed
    }


def _days(moments: list[Any]) -> np.ndarray:
    return (np.array(moments, "datetime64[s]") - np.datetime64(EPOCH)) / np.timedelta64(1, "D")


def _follow(patient: Any, heard: list[Any], seen: list[Any], answers: list[Any]) -> Followed:
    good = [each for each in heard if each.is_good]
    values = np.array([each[-len(FOLLOWED) :] for each in good], dtype=float).reshape(
        -1, len(FOLLOWED)
    )
    devices = pd.factorize(
        np.array([f"{each.device} {comparable(each.recipe)} {each.codec}" for each in good], object)
    )[0]
    voice = Voice(_days([each.recorded_at for each in good]), additive(values, FOLLOWED), devices)
    by_scale, concerns = {}, []
    for name, scale in SCALES.items():
        if own := [each for each in seen if each.scale == name]:
            _, day, _, score, medication, is_approximate, _ = zip(*own, strict=True)
            timeline = Timeline(
                patient.code,
                voice,
                Visits(_days(list(day)), *map(np.array, (score, medication, is_approximate))),
                True,
            )
            by_scale[name] = timeline, Course.of(timeline)
            alike = [each.score for each in own if each.medication == own[-1].medication][-2:]
            if (rise := alike[-1] - alike[0]) >= (scale.important_difference or np.inf):
                concerns.append(
                    (own[-1].entered_at, f"{scale.title} rose by {rise:.3g} at the last visit")
                )
    if len(heard) >= REJECTED_RUNNING and not any(
        each.is_good for each in heard[-REJECTED_RUNNING:]
    ):
        concerns.append(
            (heard[-1].received_at, f"The last {REJECTED_RUNNING} recordings could not be measured")
        )
    if answers and not answers[-1].agreed:
        concerns.append((answers[-1].answered_at, "Said no to the consent text"))
    received = dict(
        zip(
            np.floor(voice.day[::-1]).tolist(),
            (each.received_at for each in good[::-1]),
            strict=True,
        )
    )
    alone = Timeline(patient.code, voice, Visits.exact([], []), True)
    return Followed(
        patient,
        alone,
        by_scale,
        len(heard),
        heard[-1].recorded_at if heard else None,
        concerns,
        received=received,
    )
