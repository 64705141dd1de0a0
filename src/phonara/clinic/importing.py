"""A table of dated measures or scores into the store, in one transaction."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
from sqlalchemy import Connection, insert

from phonara.clinic import patients, visits
from phonara.clinic.changes import changing
from phonara.clinic.recordings import Take, digest_of
from phonara.clinic.schema import recordings
from phonara.cohort.checks import check_table
from phonara.cohort.cohort import Cohort, simulated_rows
from phonara.cohort.plausibility import usable_numbers
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option
from phonara.tasks import find_measure
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tracking.setups import device_columns
from phonara.tracking.states import states_of
from phonara.tracking.timelines import read_visits
from phonara.tracking.times import days_of

_EPOCH = datetime(1970, 1, 1)


@dataclass
class ImportSummary:
    patients: int = 0
    recordings: int = 0
    visits: int = 0
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        added = (
            count(self.patients, "patient"),
            count(self.recordings, "recording"),
            count(self.visits, "visit"),
        )
        return f"Added {listing(added)}."


def import_table(
    connection: Connection,
    cohort: Cohort,
    by: str,
    target: str | None = None,
    scale: str = "",
    day_zero: date | None = None,
) -> ImportSummary:
    """Rows that the store already has are skipped. `target` holds scores on `scale`."""
    day, is_dated = days_of(cohort)
    assert cohort.person is not None
    if not is_dated and day_zero is None:
        raise PhonaraError(f"The table counts days, and has no dates. Use {option('day_zero')}.")
    zero = (
        _EPOCH if is_dated or day_zero is None else datetime.combine(day_zero, datetime.min.time())
    )
    earliest, latest = ((each - zero.date()).days for each in (visits.EARLIEST_DAY, date.today()))
    if (
        unplaced := np.flatnonzero(~((day >= earliest) & (day < latest + 2)) | cohort.person.isna())
    ).size:
        raise PhonaraError(
            f"{cohort.origin.source}, {cohort.origin.line(unplaced[0])}: the person or the date is "
            f"missing, or the date is in the future ({count(len(unplaced), 'such row')}). Nothing "
            "was added."
        )
    summary, when = ImportSummary(), (pd.Timestamp(zero) + pd.to_timedelta(day, "D")).round("s")
    summary.notes += [each.message for each in check_table(cohort) if each.level == "warning"]
    ids = _patient_ids(connection, cohort, when, summary)
    _add_recordings(connection, cohort, ids, when, summary)
    if target:
        _add_visits(connection, cohort, ids, zero, cohort.find(target), scale, by, summary)
    if unused := [
        name for name in cohort.columns(Role.OUTCOME) if not target or name != cohort.find(target)
    ]:
        summary.notes.append(
            f"Not imported: {listing(unused)}. To add a score, import the table again and name its "
            "column."
        )
    return summary


def _patient_ids(
    connection: Connection, cohort: Cohort, when: pd.DatetimeIndex, summary: ImportSummary
) -> dict[str, int]:
    assert cohort.person is not None
    age = cohort.column(Role.AGE)
    years = when.year - usable_numbers(cohort, age) if age and cohort.is_numeric(age) else np.nan
    about = (
        pd.DataFrame({"born": years, "sex": cohort.sex}, cohort.table.index)
        .groupby(cohort.person)
        .first()
    )
    ids, kinds = {}, pd.Series(simulated_rows(cohort.table)).groupby(cohort.person).agg(set)
    for code, born, sex in about.itertuples():
        known = patients.patient_with_code(connection, code)
        if len(kinds[code] | ({known.is_simulated} if known else set())) > 1:
            raise PhonaraError(
                f"{quoted(code)} would have both simulated and real records. Nothing was added."
            )
        if known:
            ids[code] = known.id
            continue
        year, sex = None if np.isnan(born) else round(born), sex if sex in patients.SEXES else None
        ids[code] = patients.add_patient(
            connection, patients.Details(code, "", year, sex), "", is_simulated=True in kinds[code]
        )
        summary.patients += 1
    return ids


def _add_recordings(
    connection: Connection,
    cohort: Cohort,
    ids: dict[str, int],
    when: pd.DatetimeIndex,
    summary: ImportSummary,
) -> None:
    assert cohort.person is not None
    names = {
        name: measure.name
        for name in cohort.measures
        if (measure := find_measure(name)) and measure in VOWEL.known_measures
    }
    if unknown := [name for name in cohort.measures if name not in names]:
        summary.notes.append(
            f"Not imported, because Phonara does not know these measures: {listing(unknown)}."
        )
    values = pd.DataFrame(
        {known: usable_numbers(cohort, name) for name, known in names.items()}, cohort.table.index
    )
    conditions = cohort.table.reindex(
        columns=[name for name in VOWEL.conditions if name in cohort.roles]
    )
    equipment = (
        device_columns(cohort).drop(columns=list(VOWEL.conditions), errors="ignore").fillna("")
    )
    devices = pd.Series(map(" ".join, equipment.to_numpy().tolist()), equipment.index)
    states, seen, rows = states_of(cohort), Counter[str](), []
    kept = values.notna().any(axis=1).to_numpy() & ~cohort.rejected
    if left := int(cohort.rejected.sum()):
        summary.notes.append(f"Not imported: {count(left, 'rejected recording')}.")
    own = zip(
        cohort.person[kept], when[kept].to_pydatetime(), devices[kept], states[kept], strict=True
    )
    for (person, at, device, state), measures, made in zip(
        own,
        values[kept].to_dict("records"),
        conditions[kept].assign(quality="ok").to_dict("records"),
        strict=True,
    ):
        key = f"{person} {at} {sorted(measures.items())}"
        seen[key] += 1
        digest = digest_of(f"{key.removeprefix(person)} {seen[key]}".encode())
        rows.append(Take(at, "import", device, state).row(ids[person], digest, made | measures))
    if rows:
        summary.recordings = connection.execute(
            insert(recordings).prefix_with("OR IGNORE"), rows
        ).rowcount
    for patient_id in ids.values():
        with changing(connection, patient_id, "", "Imported"):
            pass


def _add_visits(
    connection: Connection,
    cohort: Cohort,
    ids: dict[str, int],
    zero: datetime,
    target: str,
    scale: str,
    by: str,
    summary: ImportSummary,
) -> None:
    found, findings = read_visits(cohort, target, on_recordings=bool(cohort.measures))
    summary.notes += [each.message for each in findings]
    for person, own in found.items():
        # Withdrawn ones too, or importing again would undo a correction.
        entries = visits.visits_of(connection, ids[person])
        known = {(each.day, each.scale, each.score, each.medication) for each in entries}
        for day, score, state, is_approximate in zip(
            own.day, own.score, own.medication, own.is_approximate, strict=True
        ):
            try:
                visit = visits.Visit(
                    (zero + timedelta(days=day)).date(),
                    scale,
                    float(score),
                    str(state),
                    bool(is_approximate),
                )
                if (visit.day, scale, visit.score, visit.medication) not in known:
                    visits.add_visit(connection, ids[person], visit, by)
                    summary.visits += 1
            except PhonaraError as error:
                raise PhonaraError(f"{quoted(person)}: {error} Nothing was added.") from None
