"""Several tables as one cohort, with a `source` column."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from phonara.cohort.checks import ROWS_AS_PEOPLE, refuse_simulated_with_real
from phonara.cohort.cohort import Cohort
from phonara.cohort.conventions import refuse_overlapping
from phonara.cohort.duplicates import id_codes, link_people, rounded_copies
from phonara.cohort.harmonising import SOURCE, Harmoniser, align_columns
from phonara.cohort.origin import Origin, Part, joint_digest
from phonara.cohort.repeats import why_rows_look_repeated
from phonara.cohort.roles import Role
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import count, quoted_list
from phonara.core.spelling import option


def pool(cohorts: Mapping[str, Cohort], ids_differ: bool = False) -> Cohort:
    """`ids_differ` states that an id found in two tables belongs to two people."""
    for first, second in combinations(cohorts.values(), 2):
        refuse_simulated_with_real(first, second)
        refuse_overlapping(first.origin.datasets, second.origin.datasets)
        if first.origin.sha256 == second.origin.sha256:
            raise _given_twice(first, second)
    source = pd.Series(np.repeat(list(cohorts), [each.rows for each in cohorts.values()]))
    columns = align_columns(cohorts)
    merged = Harmoniser(cohorts, columns)
    origin = _origin(cohorts, columns, source)
    person, shared_ids = _people(cohorts, source)
    datasets = {each.origin.dataset for each in cohorts.values()}
    if ids_differ or len(datasets - {None}) == len(cohorts):
        shared_ids = np.full(len(source), -1)

    table = pd.DataFrame({SOURCE: source, **merged.values})
    measures = [name for name, role in merged.roles.items() if role == Role.MEASURE]
    copies = rounded_copies(table[measures], source.to_numpy())
    # A table's own groups count too: measures that the others lack may show its duplicates.
    own_groups = np.concatenate(
        [
            n * len(table) + each.groups(np.arange(each.rows))
            for n, each in enumerate(cohorts.values())
        ]
    )
    findings = [*merged.findings, *_shared_ids(person, shared_ids), *_copies(origin, copies)]
    pooled = Cohort(
        table,
        {SOURCE: Role.OTHER, **merged.roles},
        origin,
        person,
        merged.sex,
        person_is_stated=all(
            each.person_is_stated or not why_rows_look_repeated(each) for each in cohorts.values()
        ),
        sources=tuple(cohorts.values()),
        conflicts=merged.conflicts,
        recipes=merged.recipes,
        orders=merged.orders,
        notes=tuple(merged.notes),
        findings=tuple(findings),
    )
    for name, cohort in cohorts.items():
        has_measures = table.loc[source == name, measures].notna().any(axis=1).to_numpy()
        own = copies[source == name][has_measures]
        if len(own) and (own >= 0).all():
            other = source[(copies == own[0]) & (source != name)].iloc[0]
            raise _given_twice(cohort, cohorts[other])
    linked = link_people(pooled.person_or_row, own_groups, shared_ids, copies)
    return _with_annotations(replace(pooled, linked_person=linked))


def _given_twice(first: Cohort, second: Cohort) -> PhonaraError:
    return PhonaraError(
        f"Every recording of {first.origin.source} is also in {second.origin.source}. Give each "
        "table once."
    )


def _origin(
    cohorts: Mapping[str, Cohort], columns: Mapping[str, Mapping[str, str]], source: pd.Series
) -> Origin:
    own_rows = source.groupby(source).cumcount()
    parts = tuple(
        Part(
            cohort.origin,
            own_rows.where(source == name, -1).to_numpy(),
            {column: held[name] for column, held in columns.items() if name in held},
        )
        for name, cohort in cohorts.items()
    )
    credits = dict.fromkeys(part.origin.credit for part in parts if part.origin.credit)
    return Origin(
        " + ".join(cohorts),
        joint_digest(parts),
        np.concatenate([part.origin.lines for part in parts]),
        {},
        credit="; ".join(credits) or None,
        parts=parts,
    )


def _people(cohorts: Mapping[str, Cohort], source: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Each row's person, as `source:id` where another table has the id too; and those ids."""
    ids = pd.concat(
        (
            f"{name}:" + each.person_or_row if each.person is None else each.person
            for name, each in cohorts.items()
        ),
        ignore_index=True,
    )
    codes = id_codes(pd.concat([each.ids for each in cohorts.values()], ignore_index=True))
    is_shared = (source.groupby(codes).transform("nunique") > 1) & (codes >= 0)
    return ids.mask(is_shared, source + ":" + ids), np.where(is_shared, codes, -1)


def _shared_ids(person: pd.Series, shared: np.ndarray) -> Iterator[Finding]:
    if (shared >= 0).any():
        example = person[shared == shared[shared >= 0][0]].unique()
        yield Finding(
            "ids-in-several-tables",
            f"{count(len(set(shared) - {-1}), 'id')} in more than one table, such as "
            f"{quoted_list(example)}. They count as different people, but stay together "
            "in every split, in case they are the same. If the tables only number their people "
            f"alike, give {option('ids_differ', True)}.",
        )


def _copies(origin: Origin, copies: np.ndarray) -> Iterator[Finding]:
    if (copies >= 0).any():
        first, *_, last = np.flatnonzero(copies == copies[copies >= 0][0]).tolist()
        yield Finding(
            "recordings-in-several-tables",
            f"{count(len(set(copies) - {-1}), 'recording')} in more than one table: "
            f"{origin.line(last)} repeats {origin.line(first)}. Their people stay together in "
            "every split, but each copy counts: remove those made by mistake.",
        )


def _with_annotations(pooled: Cohort) -> Cohort:
    """Carry over what each source knows about its own columns and cells."""
    aliases: dict[str, str] = {}
    left_out: dict[str, str] = {}
    dated_by: dict[str, str] = {}
    conflicts = dict(pooled.conflicts)
    unread: dict[str, dict[int, str]] = {}
    feature_sets: dict[str, tuple[str, ...]] = {}
    notes, findings, start = [], [], 0
    for cohort, part in zip(pooled.sources, pooled.origin.parts, strict=True):
        new = {own: column for column, own in part.columns.items()}
        new |= {alias: new[own] for alias, own in cohort.aliases.items()}
        aliases |= {own: column for own, column in new.items() if own not in pooled.roles}
        left_out |= {new[own]: reason for own, reason in cohort.left_out.items()}
        conflicts |= {new[own]: reason for own, reason in cohort.conflicts.items()}
        dated_by |= {new[own]: new[date] for own, date in cohort.dated_by.items()}
        for own, cells in cohort.unread.items():
            unread.setdefault(new[own], {}).update({start + row: cells[row] for row in cells})
        for name, owns in cohort.feature_sets.items():
            kept = (new[own] for own in owns if pooled.roles[new[own]] == Role.MEASURE)
            feature_sets[name] = tuple(dict.fromkeys((*feature_sets.get(name, ()), *kept)))
        prefix = f"{cohort.origin.source}: "
        unnamed = [ROWS_AS_PEOPLE] if cohort.people is None and pooled.person_is_stated else []
        notes += [prefix + note for note in cohort.notes]
        findings += [replace(f, message=prefix + f.message) for f in (*cohort.findings, *unnamed)]
        start += cohort.rows
    return replace(
        pooled,
        aliases=aliases,
        left_out=left_out,
        conflicts=conflicts,
        dated_by=dated_by,
        unread=unread,
        feature_sets=feature_sets,
        notes=(*notes, *pooled.notes),
        findings=(*findings, *pooled.findings),
    )
