"""The store as tables that `evaluate` and `track` read. They hold study codes, and no names."""

from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from phonara.clinic.schema import patients, recordings, visits
from phonara.clinic.visits import NOT_WITHDRAWN
from phonara.cohort.scales import SCALES
from phonara.tasks.vowel import TASK as VOWEL

VISIT_WINDOW_DAYS = 14

_MEASURED = (
    "flags",
    *VOWEL.details,
    *(each.name for each in VOWEL.known_measures),
)


def _frame(connection: Connection, query: Any) -> pd.DataFrame:
    result = connection.execute(query)
    return pd.DataFrame(result.all(), columns=list(result.keys()))


def patient_table(connection: Connection) -> pd.DataFrame:
    return _frame(
        connection,
        select(*patients.c["id", "code", "birth_year", "sex", "is_simulated"]).order_by(
            patients.c.id
        ),
    )


def visit_entries(connection: Connection, *where: Any) -> pd.DataFrame:
    columns = visits.c["id", "patient_id", "day", "scale", "score", "medication", "is_approximate"]
    return _frame(
        connection,
        select(*columns, visits.c.entered_at, patients.c.code)
        .join(patients)
        .where(NOT_WITHDRAWN, *where)
        .order_by(visits.c.patient_id, visits.c.day, visits.c.id),
    )


def visit_table(connection: Connection) -> pd.DataFrame:
    """A row for each person, day and state of medication, with a column for each scale."""
    entries = visit_entries(connection).rename(columns={"code": "person", "day": "date"})
    wide = entries.pivot(index=["person", "date", "medication"], columns="scale", values="score")
    return wide.reset_index().rename_axis(columns=None)


def recording_table(connection: Connection, *where: Any) -> pd.DataFrame:
    """A row a recording, indexed by its id.

    Without conditions it is the export, and has the scores of visits within two weeks too.
    """
    columns = recordings.c[
        "id", "patient_id", "recorded_at", "device", "medication", "is_good", "reason", "measures"
    ]
    query = select(*columns, *patients.c["code", "birth_year", "sex", "is_simulated"]).join(
        patients
    )
    stored = _frame(
        connection, query.where(*where).order_by(*recordings.c["patient_id", "recorded_at", "id"])
    ).set_index("id")
    when = pd.to_datetime(stored["recorded_at"]).dt.as_unit("s")
    table = pd.DataFrame(
        {
            "person": stored["code"],
            "recorded_at": when,
            "age": when.dt.year - stored["birth_year"].astype(float),
            "sex": stored["sex"],
            "medication": stored["medication"],
            "device": stored["device"],
            "quality": np.where(stored["is_good"], "ok", "rejected"),
            "reason": stored["reason"],
        }
    )
    if stored["is_simulated"].any():
        table.insert(1, "simulated", np.where(stored["is_simulated"], "yes", "no"))
    if not where:
        table = table.assign(
            **_nearby_scores(stored.assign(day=when.dt.normalize()), visit_entries(connection))
        )
    measured = pd.DataFrame(stored["measures"].tolist(), stored.index)
    return table.join(measured[[name for name in _MEASURED if name in measured]])


def _nearby_scores(stored: pd.DataFrame, entries: pd.DataFrame) -> dict[str, pd.Series]:
    """A recording made on medication never gets a score taken off it, nor the other way round."""
    pairs = stored[["patient_id", "day", "medication"]].reset_index()
    pairs = pairs.merge(entries.drop(columns="id"), on="patient_id", suffixes=("", "_seen"))
    pairs["apart"] = (pairs["day"] - pd.to_datetime(pairs["day_seen"])).dt.days.abs()
    states = pairs[["medication", "medication_seen"]]
    differ = states.eq("on").any(axis=1) & states.eq("off").any(axis=1)
    pairs = pairs[(pairs["apart"] <= VISIT_WINDOW_DAYS) & ~differ].sort_values(
        "apart", kind="stable"
    )
    return {
        scale: pairs[pairs["scale"] == scale].groupby("id")["score"].first()
        for scale in SCALES
        if (entries["scale"] == scale).any()
    }
