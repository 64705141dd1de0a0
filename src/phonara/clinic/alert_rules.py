"""The alerts that one patient's own record shows. Changes of voice need the cohort: see monitor."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, func, select

from phonara.clinic import study
from phonara.clinic.alerts import Alert, recording_fact, visit_fact
from phonara.clinic.schema import consents, patients, recordings, visits
from phonara.cohort.scales import SCALES

CONSECUTIVE_REJECTIONS, _FEWEST_SILENT_DAYS = 3, 14

_STATES = {"on": "on", "off": "off", "none": "unmedicated", "unknown": "state not known"}


def record_alerts(connection: Connection, patient_id: int) -> Iterator[Alert]:
    for rule in (_rises, _rejections, _refusals, silence):
        yield from rule(connection, patient_id)


def _rises(connection: Connection, patient_id: int) -> Iterator[Alert]:
    scored = select(visits).filter_by(
        patient_id=patient_id, withdrawn_at=None, is_approximate=False
    )
    entries = connection.execute(scored.order_by(*visits.c["scale", "day", "medication"])).all()
    for scale, own in groupby(entries, attrgetter("scale")):
        if threshold := study.threshold(connection, scale):
            for before, after in _worsenings(list(own), threshold):
                yield _rise(before, after, threshold)


def _worsenings(entries: list[Any], threshold: float) -> Iterator[tuple[Any, Any]]:
    """Each score that is worse than the one before in its state, or than that state's reference.

    The reference is the first score, or the last that raised an alert, so small rises add up.
    """
    last: dict[str, Any] = {}
    reference: dict[str, Any] = {}
    for visit in entries:
        state = visit.medication
        if state in last:
            earlier = [last[state], reference[state]]
        else:
            others = [each for each in last.values() if _is_comparable(each, visit)]
            earlier = sorted(others, key=attrgetter("day"))[-1:]
        worse = [each for each in earlier if round(visit.score - each.score, 6) >= threshold]
        if worse:
            yield worse[0], visit
        if worse or state not in last:
            reference[state] = visit
        last[state] = visit


def _is_comparable(before: Any, after: Any) -> bool:
    """Across states, unless the lack of medication could explain a rise."""
    lost_medication = before.medication == "on" and after.medication in ("off", "none")
    return bool(before.day < after.day and not lost_medication)


def _rise(before: Any, after: Any, threshold: float) -> Alert:
    was = "" if before.medication == after.medication else f" ({_STATES[before.medication]})"
    message = (
        f"{SCALES[after.scale].title} ({_STATES[after.medication]}) rose by "
        f"{after.score - before.score:.3g} (worse): from {before.score:g}{was} on {before.day} "
        f"to {after.score:g} on {after.day}"
    )
    evidence = {"visits": [before.id, after.id], "threshold": threshold}
    known_at = max(before.entered_at, after.entered_at)
    facts = [visit_fact(before), visit_fact(after)]
    return Alert("score", facts[1], after.day, message, known_at, evidence, facts)


def _rejections(connection: Connection, patient_id: int) -> Iterator[Alert]:
    columns = recordings.c["id", "task", "is_good", "recorded_at", "received_at"]
    made = select(*columns).filter_by(patient_id=patient_id).where(recordings.c.source != "import")
    takes = connection.execute(made.order_by(*recordings.c["task", "recorded_at", "id"]))
    for (task, is_good), run in groupby(takes, attrgetter("task", "is_good")):
        if (
            not is_good
            and len(first := list(run)[:CONSECUTIVE_REJECTIONS]) == CONSECUTIVE_REJECTIONS
        ):
            ids, day = [each.id for each in first], first[-1].recorded_at.date()
            message = f"{len(ids)} recordings in a row ({task}) could not be measured, on {day}"
            known_at, facts = max(each.received_at for each in first), [*map(recording_fact, ids)]
            yield Alert("rejections", facts[0], day, message, known_at, {"recordings": ids}, facts)


def _refusals(connection: Connection, patient_id: int) -> Iterator[Alert]:
    for each in connection.execute(select(consents).filter_by(patient_id=patient_id, agreed=False)):
        day = each.answered_at.date()
        message = f"Said no to the consent text on {day}"
        yield Alert("consent", str(each.id), day, message, each.answered_at)


def silent_days(connection: Connection) -> int:
    """Two missed turns, and at least two weeks."""
    return max(2 * study.days_between_recordings(connection), _FEWEST_SILENT_DAYS)


def silence(connection: Connection, patient_id: int) -> Iterator[Alert]:
    """Time alone raises it, so it is also sought before whatever could end the silence."""
    linked_at = connection.scalar(select(patients.c.link_made_at).filter_by(id=patient_id))
    answers = select(consents.c.agreed).filter_by(patient_id=patient_id)
    if not linked_at or connection.scalar(answers.order_by(consents.c.id.desc())) is False:
        return
    latest = select(func.max(recordings.c.recorded_at)).filter_by(patient_id=patient_id)
    since, days = max(linked_at, connection.scalar(latest) or linked_at), silent_days(connection)
    if (due := since + timedelta(days=days)) < datetime.now():
        message = f"No recording in the {days} days after {since.date()}"
        yield Alert("silence", str(since.date()), due.date(), message, due)
