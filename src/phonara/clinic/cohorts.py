"""The store's rows as cohorts, whose types and roles are known."""

import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.tasks.vowel import TASK as VOWEL

_SOURCE = "the store"
_MEASURES = [each.name for each in VOWEL.known_measures]
_RECORDING_ROLES = {
    "person": Role.PERSON,
    "recorded_at": Role.TIME,
    "age": Role.AGE,
    "sex": Role.SEX,
    **dict.fromkeys(("device", "quality", "reason", "flags", *VOWEL.details), Role.QUALITY),
    **dict.fromkeys(_MEASURES, Role.MEASURE),
}


def recording_cohort(table: pd.DataFrame) -> Cohort:
    """From `exporting.recording_table`. A measure that no row has is an empty column."""
    whole = table.reindex(columns=[*table.columns.drop(_MEASURES, errors="ignore"), *_MEASURES])
    return Cohort.from_frame(
        whole.replace({"device": {"": None}}), _RECORDING_ROLES, source=_SOURCE
    )


def visit_cohort(entries: pd.DataFrame) -> Cohort:
    """From `exporting.visit_entries`: a row for each score."""
    table = entries[["code", "score", "medication"]].assign(day=pd.to_datetime(entries["day"]))
    roles = {"code": Role.PERSON, "day": Role.TIME, "score": Role.OUTCOME}
    return Cohort.from_frame(table, roles, source=_SOURCE)
