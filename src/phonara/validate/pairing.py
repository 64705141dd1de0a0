"""Making a second cohort a fair test of models trained on the first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import label_key
from phonara.cohort.conventions import refuse_overlapping
from phonara.cohort.duplicates import bare_ids, rounded_copies
from phonara.cohort.lookup import match_columns
from phonara.cohort.roles import Role
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import count, count_people, quoted, quoted_list
from phonara.core.spelling import option
from phonara.validate.conditions import as_trained, conditions_seen, other_conditions
from phonara.validate.inputs import Input, input_matrix, locate_inputs, mismatch
from phonara.validate.outcomes.outcome import Outcome
from phonara.validate.preparation import assemble_study, usable_rows
from phonara.validate.study import Study

_FEWEST_PEOPLE = 3


def pair_studies(
    first: Study, other: Cohort, target: str | None = None, ids_differ: bool = False
) -> tuple[Study, Study]:
    """The first study cut down to the inputs that both have, and the second without its people."""
    refuse_overlapping(first.cohort.origin.datasets, other.origin.datasets)
    other = as_trained(
        conditions_seen(first), first.inputs, other, [target or first.outcome.column]
    )
    first, findings = _on_shared_inputs(first, other)
    outcome = _same_outcome(first, other, target)
    if label_key(outcome.positive or "") != label_key(first.outcome.positive or ""):
        message = (
            f"The second cohort's {quoted(outcome.positive)} was taken for the first's "
            f"{quoted(first.outcome.positive)}. If that is wrong, label the classes alike."
        )
        findings.append(Finding("classes-matched", message))
    measures = [each for each in first.inputs if each.kind == "measure"]
    rows, exclusions = usable_rows(
        other, outcome, list(locate_inputs(other, measures).values()), first.input_sets
    )

    known = _known_rows(first, other, measures, ids_differ)[rows]
    people = other.person_or_row
    if known.any():
        exclusions["from people who are also in the first cohort"] = int(known.sum())
        message = (
            f"{count_people(people.iloc[rows[known]].nunique())} of the second cohort have an id, "
            "or a recording, that is also in the first. They were left out of the test. If the ids "
            f"are alike only by chance, give {option('test_ids_differ', True)}."
        )
        findings.append(Finding("shared-people", message))
    if people.iloc[rows[~known]].nunique() < _FEWEST_PEOPLE:
        raise PhonaraError(
            f"{other.origin.source} has fewer than {_FEWEST_PEOPLE} usable people who are not "
            f"also, by id or by recording, in {first.cohort.origin.source}. If the two only number "
            f"their people alike, give {option('test_ids_differ', True)}."
        )
    second = assemble_study(
        other, outcome, first.inputs, first.demographics, rows[~known], exclusions, findings
    )
    return first, replace(
        second,
        input_sets=first.input_sets,
        findings=(*second.findings, *_out_of_range(second), *other_conditions(first, second)),
    )


def _on_shared_inputs(first: Study, other: Cohort) -> tuple[Study, list[Finding]]:
    def shared(inputs: Sequence[Input]) -> list[bool]:
        found = locate_inputs(other, inputs)
        return [
            each.name in found
            and not mismatch(other, each, found[each.name])
            and bool(other.table[found[each.name]].notna().any())
            for each in inputs
        ]

    kept, known = shared(first.inputs), shared(first.demographics)
    inputs = tuple(each for each, keep in zip(first.inputs, kept, strict=True) if keep)
    if not any(each.kind == "measure" for each in inputs):
        raise PhonaraError(
            f"{other.origin.source} has none of the measures of {first.cohort.origin.source}. "
            "Give the columns that hold the same measure the same name."
        )
    findings = []
    if lost := [each.name for each in first.inputs if each not in inputs]:
        message = (
            f"The second cohort lacks {quoted_list(lost)}, or has them in another form, "
            f"so the models use the {count(len(inputs), 'input')} that the two share."
        )
        findings.append(Finding("inputs-not-shared", message))
    demographics = tuple(each for each, keep in zip(first.demographics, known, strict=True) if keep)
    return replace(
        first,
        inputs=inputs,
        X=first.X[:, kept],
        demographics=demographics,
        age_and_sex=first.age_and_sex[:, known],
    ), findings


def _same_outcome(first: Study, other: Cohort, target: str | None) -> Outcome:
    outcome, source = first.outcome, other.origin.source
    if target is None and not match_columns([outcome.column], other.roles):
        raise PhonaraError(
            f"{source} has no column {quoted(outcome.column)}. Name its outcome with "
            f"{option('test_target')}; it has "
            f"{quoted_list(other.columns(Role.OUTCOME)) or 'none that is recognised'}."
        )
    return outcome.in_other(first.cohort, other, other.find(target or outcome.column))


def _known_rows(
    first: Study, other: Cohort, measures: Sequence[Input], ids_differ: bool
) -> np.ndarray:
    """The second cohort's rows that come from someone in the first."""
    known = _copies(input_matrix(first.cohort, measures), input_matrix(other, measures))
    # A day's row hides a copied recording among other tasks, and in the mean of several takes.
    for names in first.cohort.task_sets.values():
        known |= _copies_in(
            first.cohort.table, other.table, [n for n in names if n in other.measures]
        )
    ours, theirs = first.cohort.recordings, other.recordings
    if ours and theirs and other.task_sets and theirs.person is not None:
        shared = [name for name in ours.measures if name in theirs.measures]
        for task, own in theirs.table.groupby("task"):
            is_copy = _copies_in(ours.table[ours.table["task"] == task], own, shared)
            known |= other.person_or_row.isin(theirs.person[own.index[is_copy]]).to_numpy()
    if other.person is None:
        return known
    known = other.person.isin(other.person[known].dropna()).to_numpy()
    datasets = {first.cohort.origin.dataset, other.origin.dataset}
    if ids_differ or first.cohort.person is None or len(datasets - {None}) == 2:
        return known
    same_id = bare_ids(other.ids).isin(bare_ids(first.cohort.ids.dropna())).to_numpy()
    return known | same_id


def _copies(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    is_theirs = np.repeat([False, True], [len(ours), len(theirs)])
    return rounded_copies(pd.DataFrame(np.vstack([ours, theirs])), is_theirs)[is_theirs] >= 0


def _copies_in(ours: pd.DataFrame, theirs: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    filled = [name for name in names if ours[name].notna().any() and theirs[name].notna().any()]
    return _copies(ours[filled].to_numpy(float), theirs[filled].to_numpy(float))


def _out_of_range(second: Study) -> list[Finding]:
    far = np.column_stack(
        [each.is_far(column) for each, column in zip(second.inputs, second.X.T, strict=True)]
    )
    if not far.any():
        return []
    names = [
        second.inputs[index].name for index in np.argsort(-far.sum(axis=0))[: far.any(axis=0).sum()]
    ]
    message = (
        f"{far.any(axis=1).mean():.0%} of the second cohort's rows are far outside the first's "
        f"range in {quoted_list(names)}; check the units. They are scored here, but "
        "`predict` would give them no number."
    )
    return [Finding("out-of-range", message)]
