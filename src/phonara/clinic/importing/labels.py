"""Scores that were spread over a table's recordings, back to the visits that they came from."""

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.cohort.visits import is_interpolated
from phonara.core.prose import count, quoted
from phonara.tracking.timelines import read_visits

_ROLES = {"person": Role.PERSON, "day": Role.TIME, "score": Role.OUTCOME}
# Scores that stand further apart than this are visits, even if they never change.
_LONGEST_CARRIED_GAP = pd.Timedelta(days=27)
_CAUSES = {
    "interpolated-labels": "lie on straight lines between visits, so they are reduced to {}. Those "
    "that only approach a visit are marked approximate.",
    "carried-labels": "mostly repeat from one recording to the next, so each run of equal scores "
    "is taken for one visit on its first day: {}. If that is too early, leave the column out and "
    "import a sheet of the visits.",
}


def real_visits(scores: pd.DataFrame, zero: pd.Timestamp | None) -> tuple[pd.DataFrame, str]:
    """One column's scores, and a note if they were reduced. `zero` is for a table of days."""
    time = scores["at"] if zero is None else (scores["at"] - zero) / pd.Timedelta(days=1)
    frame = scores[["score", "medication"]].assign(person=scores["key"], day=time)
    cohort = Cohort.from_frame(frame, _ROLES, source="the table")
    days = scores[["key"]].assign(day=scores["at"].dt.normalize()).drop_duplicates()
    gap = days.sort_values("day").groupby("key")["day"].diff().median()
    may_be_carried = bool(scores["is_label"].all() and gap <= _LONGEST_CARRIED_GAP)
    if not (may_be_carried or is_interpolated(cohort, "score")):
        return scores, ""
    found, findings = read_visits(cohort, "score", on_recordings=may_be_carried)
    codes = {each.code for each in findings}
    # Two scores for one day are for staff to settle, and never averaged.
    if "scores-differ" in codes or not (cause := next(iter(codes & _CAUSES.keys()), None)):
        return scores, ""
    keys = np.repeat(list(found), [len(each) for each in found.values()])
    visits = scores.drop_duplicates("key").set_index("key").loc[keys].reset_index()
    for name in ("day", "score", "medication", "is_approximate"):
        visits[name] = np.concatenate([getattr(each, name) for each in found.values()])
    start = pd.Timestamp(0) if zero is None else zero
    visits["at"] = start + pd.to_timedelta(visits.pop("day"), "D").dt.round("s")
    visits = visits[~visits[["key", "medication"]].assign(day=visits["at"].dt.date).duplicated()]
    column = quoted(scores["column"].iloc[0])
    what = _CAUSES[cause].format(count(len(visits), "visit"))
    return visits.assign(is_label=True), f"The {len(scores):,} values of {column} {what}"
