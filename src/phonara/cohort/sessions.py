"""Which of a person's rows in a sheet a file is of: by the visit, state or day in its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels, label_key
from phonara.cohort.names.bids import bare_label, entity
from phonara.cohort.names.roster import VISIT_WORDS
from phonara.cohort.roles import Role, role_from_name
from phonara.cohort.vocabulary import names_rating, spaced

_SESSION_COLUMN = re.compile(
    rf"(?:study )?({VISIT_WORDS}|time point|take|task|event|med(?:ication|s)?|dbs|state|condition)"
    "(?: (?:no|nr|num|number|id|name|state|status))?"
)
_SHORT_WORDS = {"visit": "v|vis", "session": "sess?", "week": "wk?", "timepoint": "tp?"}
_SAME_VISIT = pd.Timedelta(days=30)
_MOST_LABELS = 100


@dataclass(frozen=True)
class Session:
    rows: list[int]
    """More than one if the name does not say which."""
    is_own: bool = False
    """Whether the row's date is the file's."""
    is_other: bool = False
    """Whether the file is of a session that the sheet lacks."""


def is_visit_level(column: str) -> bool:
    """Whether a column's name shows that it holds for one visit only."""
    if column.casefold() == "condition":  # it may be the diagnosis
        return False
    is_session = _SESSION_COLUMN.fullmatch(spaced(column)) is not None
    return is_session or names_rating(column) or role_from_name(column) == Role.TIME


def session_words(columns: pd.DataFrame) -> pd.Series:
    """For each row, its visit, state and task as a file's name would have them."""
    words = pd.Series("", columns.index)
    for name, column in columns.items():
        kind = _SESSION_COLUMN.fullmatch(spaced(str(name)))
        if kind and column.dtype.kind != "M":
            word = kind[1].replace(" ", "") if column.dtype.kind == "f" else ""
            words += ("/" + word + as_labels(column).str.casefold()).fillna("")
    return words


def find_sessions(
    sheet: Cohort,
    days: pd.Series,
    rows_of: Mapping[int, list[int]],
    texts: Mapping[int, str],
    named_days: pd.Series,
) -> dict[int, Session]:
    """`rows_of` has each file's person's rows, and `texts` its path without the id."""
    by_column = [_session_labels(sheet.table[name], texts) for name in sheet.roles]
    day_of = days.dropna().to_dict()
    has_visits = bool(days.groupby(sheet.person).nunique().gt(1).any())
    far = _far_from_the_visit(sheet, days, rows_of, named_days)
    sessions = {}
    for index, every in rows_of.items():
        rows, is_named = every, False
        for cells, labels in filter(None, by_column):
            if index in labels and any(row in cells for row in rows):
                rows, is_named = [row for row in rows if cells.get(row) == labels[index]], True
        day = named_days[index]
        is_one_visit = len({day_of.get(row) for row in every}) > 1 == len(rows) and is_named
        if has_visits and pd.notna(day) and not is_one_visit:
            rows = [row for row in rows if day_of.get(row) == day]
        if not rows or index in far:
            sessions[index] = Session(every[:1], is_other=True)
        elif pd.notna(day):
            sessions[index] = Session(rows, has_visits and day_of.get(rows[0]) == day)
        else:
            sessions[index] = Session(rows, is_named and len(every) > 1)
    return sessions


def _session_labels(
    column: pd.Series, texts: Mapping[int, str]
) -> tuple[dict[int, str], dict[int, str]] | None:
    """For a column such as visit or medication: its cells, and the one label in each name."""
    kind = _SESSION_COLUMN.fullmatch(spaced(str(column.name)))
    if not kind or column.dtype.kind == "M":
        return None
    if kind[1].startswith("ses"):
        written = {at: bare_label(cell, "ses") for at, cell in as_labels(column).dropna().items()}
        parts = {at: entity("ses", text) for at, text in texts.items()}
        in_names = {at: bare_label(part[1], "ses") for at, part in parts.items() if part}
        if set(in_names.values()) & set(written.values()):
            return written, in_names
    if not 0 < column.nunique() <= _MOST_LABELS:
        return None
    if column.dtype.kind == "f":
        word = kind[1].replace(" ", "")
        cells = column.dropna().map("{:g}".format)
        spelled = rf"(?:{word}|{_SHORT_WORDS.get(word, word)})[-_ ]?0*(\d+)(?!\d)"
    else:
        cells = column.dropna().map(label_key)
        spelled = rf"({'|'.join(map(re.escape, sorted(set(cells), reverse=True)))})(?![^\W_])"
    pattern = re.compile(rf"(?<![^\W_]){spelled}")
    found = {index: set(pattern.findall(text)) for index, text in texts.items()}
    labels = {index: own.pop() for index, own in found.items() if len(own) == 1}
    # A word that is in every name, such as PD, is the study's own.
    return (cells.to_dict(), labels) if len(set(labels.values())) > 1 else None


def _far_from_the_visit(
    sheet: Cohort, days: pd.Series, rows_of: Mapping[int, list[int]], named_days: pd.Series
) -> set[int]:
    """Follow-ups, where only a person's first ratings have been entered so far."""
    only = pd.Series({index: rows[0] for index, rows in rows_of.items() if len(rows) == 1})
    if only.empty or not any(map(names_rating, sheet.roles)):
        return set()
    visit, own = (pd.to_datetime(each) for each in (only.map(days), named_days[only.index]))
    gap = (own - visit).abs()
    return set(only.index[gap > gap.groupby(only).transform("min") + _SAME_VISIT])
