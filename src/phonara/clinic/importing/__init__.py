"""A table into the store: its `Contents` by a mapping of columns, a `Plan`, applying, undoing."""

from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from phonara.clinic.importing.apply import Imported, Settlement, apply_plan
from phonara.clinic.importing.contents import read_contents
from phonara.clinic.importing.planning import make_plan, scales_in_use
from phonara.clinic.importing.uses import Choices


def import_table(
    connection: Connection, table: Path | pd.DataFrame, by: str, **choices: Any
) -> Imported:
    """All the steps at once, for a table that leaves nothing to settle. See `Choices`."""
    contents = read_contents(table, Choices(**choices), scales_in_use(connection))
    return apply_plan(connection, make_plan(connection, contents), Settlement(), by)
