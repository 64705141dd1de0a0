"""The sheets that lie in a BIDS folder: its participants, and each one's sessions."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from phonara.cohort.names import bids
from phonara.cohort.names.files import FileNames
from phonara.cohort.roles import is_known_name, person_rank
from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.tables.reader import read_table

_SESSION = "session_id"


def participants_file(given: Sequence[Path], names: FileNames) -> Path | None:
    """The sheet at the top of such a folder."""
    if len(given) > 1 or not bids.subjects(names):
        return None
    sheets = (given[0] / name for name in ("participants.tsv", "phenotype.tsv"))
    return next(filter(Path.is_file, sheets), None)


def session_sheet(paths: Sequence[Path], names: FileNames, with_ids: bool) -> pd.DataFrame | None:
    """A row for each file, with what a `sessions.tsv` says of its session; None if none does."""
    people, rows_in, about = bids.subjects(names), cache(_session_rows), {}
    for index, session in bids.sessions(names).items():
        own = next((each for each in paths[index].parents if each.name.startswith("sub-")), None)
        if own and (row := rows_in(own).get(bids.bare_label(session, "ses"))):
            about[index] = row
    if not about:
        return None
    sheet = pd.DataFrame([about.get(index, {}) for index in range(len(paths))])
    if with_ids:
        sheet.insert(0, "person", pd.Series({at: each.person for at, each in people.items()}))
    return sheet.assign(file=[each.as_posix() for each in paths])


def _session_rows(folder: Path) -> dict[str, dict[str, str]]:
    """By label, the sessions of the person whose folder this is."""
    sheets = (folder / f"{folder.name}_sessions.tsv", folder / "sessions.tsv")
    rows: dict[str, dict[str, str]] = {}
    for sheet in filter(Path.is_file, sheets):
        columns = read_table(sheet, is_known_name).columns
        described = [name for name in columns if name != _SESSION and person_rank(name) is None]
        for at, label in enumerate(columns.get(_SESSION, ())):
            row = {name: columns[name][at] for name in described}
            if rows.setdefault(bids.bare_label(label, "ses"), row) != row:
                raise PhonaraError(
                    f"{sheet} has two rows for the session {quoted(label)}. Remove one."
                )
    return rows
