"""A table's scores against the stored visits."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import pandas as pd
from sqlalchemy import Connection, select

from phonara.clinic.importing import uses
from phonara.clinic.importing.labels import real_visits
from phonara.clinic.importing.plan import Change, NewScore, Plan, warn_of_moved
from phonara.clinic.schema import visits
from phonara.clinic.visits import Visit
from phonara.cohort.medication import state_words
from phonara.cohort.scales import SCALES


def checked_scores(plan: Plan, codes: pd.Series) -> pd.DataFrame:
    """With a row for each real visit."""
    scores = plan.rows.scores
    scores = scores.assign(
        key=scores["row"].map(codes), is_label=scores["row"].isin(plan.rows.takes.index)
    )
    scores = scores[~scores["row"].isin(plan.bad.rows) & scores["key"].notna()]
    if scores.empty:
        return scores
    kinds, parts = {each.use for each in plan.contents.columns}, []
    zero = pd.Timestamp(plan.contents.choices.day_zero) if kinds & uses.DAYS_IN.keys() else None
    for _, own in scores.groupby("column", sort=False):
        own, note = (own, "") if "approximate" in kinds else real_visits(own, zero)
        plan.notes.extend([note] if note else [])
        parts.append(own)
    scores = pd.concat(parts, ignore_index=True)
    scores["day"] = scores["at"].dt.date
    same = scores.groupby(["key", "day", "scale", "medication"])["score"]
    problem = "This patient has another score for this day, scale and state of medication."
    is_disputed = same.transform("nunique") > 1
    for column, own in scores[is_disputed].groupby("column"):
        plan.bad.note(column, pd.Series(problem, own["row"].unique(), dtype=object))
    return scores[~is_disputed]


def plan_scores(connection: Connection, plan: Plan, scores: pd.DataFrame) -> None:
    if scores.empty:
        return
    entries, reduced = defaultdict[Any, list[Any]](list), defaultdict[Any, list[Any]](list)
    for each in connection.execute(select(visits).where(visits.c.scale.in_(set(scores["scale"])))):
        entries[each.patient_id, each.day, each.scale].append(each)
        if each.is_approximate:
            reduced[each.patient_id, each.scale].append(each.day)
    seen = set()
    for own in scores.sort_values("row", kind="stable").itertuples():
        score = float(own.score)
        visit = Visit(own.day, own.scale, score, str(own.medication), bool(own.is_approximate))
        if (slot := (own.key, visit.day, visit.scale, visit.medication)) in seen:
            plan.passed_over["score", "repeated"] += not own.is_label
            continue
        seen.add(slot)
        patient_id, line = plan.ids.get(own.key), plan.line(own.row)
        alike = [
            each
            for each in entries.get((patient_id, visit.day, visit.scale), ())
            if visit.medication in (each.medication, "unknown")
            or (each.medication == "unknown" and _is_equal(each, visit) and not each.withdrawn_at)
        ]
        same = [
            each
            for each in alike
            if _is_equal(each, visit) and visit.medication in (each.medication, "unknown")
        ]
        rivals = [
            each
            for each in alike
            if not each.withdrawn_at and each.medication in (visit.medication, "unknown")
        ]
        # Labels that were reduced before give other knots once a spreadsheet has rounded them.
        ends = reduced.get((patient_id, visit.scale))
        is_old_label = own.is_label and own.row not in plan.takes
        was_reduced = is_old_label and ends and visit.day <= max(ends) + timedelta(days=1)
        if same or was_reduced:
            plan.supplied["visits"].update(each.id for each in same if not each.withdrawn_at)
            is_gone = same and all(each.withdrawn_at for each in same)
            plan.passed_over["score", "removed" if is_gone else "repeated"] += 1
        elif rival := min(rivals, key=lambda each: each.medication == "unknown", default=None):
            entries[patient_id, visit.day, visit.scale].remove(rival)
            what = f"{SCALES[visit.scale].title} on {visit.day}"
            shown = line, own.key, what, score_words(rival), score_words(visit)
            plan.conflicts.append(Change(*shown, "visits", rival.id, visit))
        else:
            plan.scores.append(NewScore(line, own.key, visit))
    _warn_of_moved_scores(plan, [each for own in entries.values() for each in own])


def _warn_of_moved_scores(plan: Plan, entries: Sequence[Any]) -> None:
    """A corrected date or state looks like a new score, beside one that is no longer listed."""
    listed, unlisted = plan.supplied["visits"], defaultdict[Any, list[Any]](list)
    for each in entries:
        # A stage seldom changes, so it tells only in a table that repeats earlier rows.
        is_telling = listed or not SCALES[each.scale].is_ordinal
        if is_telling and each.id not in listed and not each.withdrawn_at:
            unlisted[each.patient_id, each.scale, each.score].append(each)
    for line, code, visit in plan.scores:
        for each in unlisted.get((plan.ids.get(code), visit.scale, visit.score), ()):
            if each.day == visit.day or each.medication == visit.medication:
                what = f"{SCALES[each.scale].title} of {score_words(each)} on {each.day}"
                warn_of_moved(plan, line, code, what)
                break


def _is_equal(entry: Any, visit: Visit) -> bool:
    return bool(abs(entry.score - visit.score) < (0.5 if entry.is_approximate else 1e-6))


def score_words(visit: Any) -> str:
    about = "about " if visit.is_approximate else ""
    return f"{about}{visit.score:g} ({state_words(visit.medication)})"
