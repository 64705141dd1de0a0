"""The `Cohort` of a table that Phonara has just measured. No role is inferred."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.cohort.sheet import Joined
from phonara.tasks import Task
from phonara.tasks.indices import AVQI


def measured_cohort(table: pd.DataFrame, tasks: Iterable[type[Task]], joined: Joined) -> Cohort:
    """The tasks declare their columns' roles, and the sheet's columns keep the sheet's."""
    roles = {"file": Role.FILE, "quality": Role.QUALITY, "reason": Role.QUALITY}
    for task in tasks:
        roles |= dict.fromkeys(task.conditions, Role.QUALITY)
        roles |= {each.name: Role.MEASURE for each in task.measures}
    if AVQI.name in table and table[AVQI.name].notna().any():
        roles[AVQI.name] = Role.MEASURE
    roles |= joined.typed.roles
    frame = table.assign(recorded_at=pd.to_datetime(table["recorded_at"], format="ISO8601"))
    for name, values in joined.typed.values.items():
        frame[name] = values
    of_sheet = [name for name in roles if roles[name] == Role.TIME and frame[name].notna().any()]
    time = of_sheet[0] if of_sheet and frame["recorded_at"].isna().all() else "recorded_at"
    roles = {name: role for name, role in roles.items() if role != Role.TIME} | {time: Role.TIME}
    cohort = Cohort.from_frame(frame, roles, source="the recordings")
    # Rows are still checked for one person under several ids, as they are in the CSV.
    return replace(
        cohort, person_is_stated=False, left_out=joined.typed.left_out, unread=joined.typed.unread
    )
