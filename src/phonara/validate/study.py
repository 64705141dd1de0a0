"""A cohort and a question, as the arrays that validation works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from phonara.cohort.checks import (
    ROWS_AS_PEOPLE,
    check_outcome,
    check_table,
    people_question,
    refuse_mixed,
)
from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels
from phonara.cohort.lookup import match_columns
from phonara.cohort.repeats import why_rows_look_repeated
from phonara.cohort.roles import Role
from phonara.cohort.target_leakage import copies_finding, outcome_copies
from phonara.cohort.unknown_columns import left_out_findings
from phonara.core.errors import Finding, PhonaraError
from phonara.core.prose import count, count_people, listing, quoted, quoted_list
from phonara.core.spelling import command, option
from phonara.learn.groups import group_codes
from phonara.validate.inputs import Input, InputChoice, describe_inputs, input_matrix, input_sets
from phonara.validate.outcomes.outcome import Outcome

FEWEST_PEOPLE = 6
FEWEST_IN_A_CLASS = 3
PEOPLE_FOR_AN_INTERVAL = 10
CLASS_FOR_AN_INTERVAL = 5


@dataclass(frozen=True, eq=False)
class Study:
    cohort: Cohort = field(repr=False)
    outcome: Outcome
    inputs: tuple[Input, ...] = field(repr=False)
    demographics: tuple[Input, ...] = field(repr=False)
    rows: np.ndarray = field(repr=False)
    """Which of the cohort's rows are used."""
    X: np.ndarray = field(repr=False)
    age_and_sex: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    person: np.ndarray = field(repr=False)
    groups: np.ndarray = field(repr=False)
    """What a split keeps whole: a person, or several ids that may be one person."""
    exclusions: Mapping[str, int]
    findings: tuple[Finding, ...] = field(repr=False)
    input_sets: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    """The measures of each set that is compared with others."""
    site: str | None = None
    """The column whose values are left out in turn."""
    model_sets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The set that each model uses, if it does not use all the inputs."""

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @property
    def class_sizes(self) -> dict[str, int]:
        """The people in each of the outcome's parts."""
        parts = self.outcome.parts(self.y)
        return {name: len(np.unique(self.person[rows])) for name, rows in parts.items()}

    @property
    def has_enough_people(self) -> bool:
        """A bootstrap of a handful of people understates chance, so they get no interval."""
        is_thin = any(0 < size < CLASS_FOR_AN_INTERVAL for size in self.class_sizes.values())
        is_thin |= self.site is not None and self._within_site_contrast()[0] < CLASS_FOR_AN_INTERVAL
        return self.people >= PEOPLE_FOR_AN_INTERVAL and not is_thin

    @property
    def information(self) -> float:
        """The share of the evidence that is left when classes are compared only within sites."""
        return 1.0 if self.site is None else self._within_site_contrast()[1]

    def _within_site_contrast(self) -> tuple[float, float]:
        """The people outside their site's largest class; Gini impurity within sites over total."""
        if not self.outcome.labels or self.site is None:
            return self.people, 1.0
        cells = np.unique(np.c_[self.levels(self.site)[0], self.y, self.person], axis=0)
        counts = pd.crosstab(cells[:, 0], cells[:, 1]).to_numpy()
        within, total = (
            (each.sum(axis=1) - (each**2).sum(axis=1) / each.sum(axis=1)).sum()
            for each in (counts, counts.sum(axis=0, keepdims=True))
        )
        return counts.sum() - counts.max(axis=1).sum(), within / total if within else 1.0

    @property
    def can_be_judged(self) -> bool:
        return self.has_enough_people and bool(np.ptp(self.y) > 0)

    def subset(self, rows: np.ndarray) -> "Study":
        arrays = {name: getattr(self, name)[rows] for name in ("rows", "X", "age_and_sex", "y")}
        person, groups = (
            group_codes(each[rows], len(arrays["y"])) for each in (self.person, self.groups)
        )
        return replace(self, person=person, groups=groups, **arrays)

    def using(self, input_set: str) -> "Study":
        """With only that set's measures, and any age and sex that were asked for."""
        if not input_set:
            return self
        measures = set(self.input_sets[input_set])
        kept = [each.kind != "measure" or each.name in measures for each in self.inputs]
        return replace(self, inputs=tuple(compress(self.inputs, kept)), X=self.X[:, kept])

    def for_model(self, name: str) -> "Study":
        return self.using(self.model_sets.get(name, ""))

    def levels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Each row's place among a column's values, -1 if it has none; and those values."""
        codes, values = pd.factorize(self.cohort.table[column].iloc[self.rows], sort=True)
        return codes, list(as_labels(pd.Series(values)))

    def person_means(self, values: np.ndarray) -> np.ndarray:
        """Each person's mean of the values that they have; NaN if they have none."""
        known = ~np.isnan(values)
        counts = np.bincount(self.person[known], minlength=self.people)
        sums = np.bincount(self.person[known], values[known], minlength=self.people)
        return sums / np.where(counts, counts, np.nan)

    def demographic(self, kind: str) -> np.ndarray | None:
        kinds = [each.kind for each in self.demographics]
        return self.age_and_sex[:, kinds.index(kind)] if kind in kinds else None

    @property
    def demographic_words(self) -> str:
        return listing(each.kind for each in self.demographics)


def prepare_study(
    cohort: Cohort,
    outcome: Outcome,
    with_: Sequence[str] = (),
    chosen: InputChoice = None,
    site: str | None = None,
) -> Study:
    """Choose the rows and the inputs, by the rules of validity. `site` is a column to split by."""
    source = cohort.origin.source
    copies = outcome_copies(cohort, outcome.column)
    sets = input_sets(cohort, chosen)
    wanted = set().union(*sets.values()) - {outcome.column, site, *copies}
    measures = [name for name in cohort.measures if name in wanted]
    sets = sets if len(sets) > 1 else {}
    rows, exclusions = usable_rows(cohort, outcome, measures, sets, site)
    outcome = outcome.observed(cohort, rows)
    inputs = describe_inputs(cohort, measures, rows)
    findings = left_out_findings(cohort, outcome.column)
    if len(rows) and not inputs:
        remedy = " ".join(each.message for each in findings) or (
            f"{command('inspect')} shows each column's role, and "
            f"{option('roles', {'COLUMN': 'measure'})} changes it."
        )
        raise PhonaraError(f"{source} has no measures to predict from. {remedy}")

    findings += [copies_finding(outcome.column, copies)] if copies else []
    used = {each.name for each in inputs}
    if idle := [name for name in measures if name not in used]:
        message = f"Not used, being empty or always the same: {quoted_list(idle)}."
        findings.append(Finding("constant-column", message, "note"))
    columns = (cohort.column(Role.AGE), cohort.column(Role.SEX))
    demographics = describe_inputs(cohort, [c for c in columns if c and c != outcome.column], rows)
    inputs += _asked_for(with_, demographics, source)

    study = assemble_study(cohort, outcome, inputs, demographics, rows, exclusions, findings)
    _check_size(study)
    return replace(study, input_sets=sets, site=site)


def usable_rows(
    cohort: Cohort,
    outcome: Outcome,
    measures: Sequence[str],
    sets: Mapping[str, Sequence[str]],
    site: str | None = None,
) -> tuple[np.ndarray, dict[str, int]]:
    """The rows that can be used, and how many were left out for each reason."""
    faults = {
        "with no person": np.zeros(cohort.rows, bool)
        if cohort.person is None
        else cohort.person.isna(),
        "rejected for their quality": cohort.rejected,
        f"with no usable {quoted(outcome.column)}": np.isnan(outcome.values(cohort)),
        "with no measures": cohort.table[list(measures)].isna().all(axis=1) & bool(measures),
    }
    # Who has a set at all can give the outcome away, and sets are compared on the same rows.
    faults["missing from a table of features"] = ~cohort.has_measures(measures)
    for name, members in sets.items():
        if used := list(match_columns(members, measures).values()):
            faults[f"with no measures of {quoted(name)}"] = cohort.table[used].isna().all(axis=1)
    if site:
        faults[f"with no {quoted(site)}"] = cohort.table[site].isna()
    kept, exclusions = np.ones(cohort.rows, bool), {}
    for reason, at_fault in faults.items():
        if lost := int((kept & at_fault).sum()):
            exclusions[reason] = lost
        kept &= ~np.asarray(at_fault)
    return np.flatnonzero(kept), exclusions


def assemble_study(
    cohort: Cohort,
    outcome: Outcome,
    inputs: Sequence[Input],
    demographics: Sequence[Input],
    rows: np.ndarray,
    exclusions: Mapping[str, int],
    findings: Sequence[Finding],
) -> Study:
    left_out = listing(f"{number:,} {reason}" for reason, number in exclusions.items())
    if not len(rows):
        raise PhonaraError(f"{cohort.origin.source} has no row that can be used: {left_out}.")
    refuse_mixed(cohort, rows)
    X = input_matrix(cohort, inputs)[rows]
    person, found = _people(cohort)
    person = person.iloc[rows]
    if exclusions:
        message = f"{len(rows):,} of {count(cohort.rows, 'row')} are used. Left out: {left_out}."
        found.append(Finding("rows-excluded", message))
    if empty := int(np.isnan(X).sum()):
        message = (
            f"{count(empty, 'missing input cell')} ({empty / X.size:.1%}) imputed from "
            "the training people, anew in each fold."
        )
        found.append(Finding("missing-values", message, "note"))
    return Study(
        cohort=cohort,
        outcome=outcome,
        inputs=tuple(inputs),
        demographics=tuple(demographics),
        rows=rows,
        X=X,
        age_and_sex=input_matrix(cohort, demographics)[rows],
        y=outcome.values(cohort)[rows].astype(int if outcome.labels else float),
        person=pd.factorize(person)[0],
        groups=cohort.groups(rows),
        exclusions=dict(exclusions),
        findings=(*check_table(cohort), *check_outcome(cohort, outcome.column), *findings, *found),
    )


def _people(cohort: Cohort) -> tuple[pd.Series, list[Finding]]:
    reason = why_rows_look_repeated(cohort)
    if reason and not cohort.person_is_stated:
        raise PhonaraError(f"{cohort.origin.source}: {people_question(cohort, reason)}")
    findings = []
    if reason:
        message = (
            f"Each row counts as a different person, as asked, yet {reason}. If people do have "
            "several rows, every score here is too good."
        )
        findings.append(Finding("rows-look-repeated", message))
    if cohort.people is None:
        findings.append(ROWS_AS_PEOPLE)
    return cohort.person_or_row, findings


def _asked_for(with_: Sequence[str], demographics: Sequence[Input], source: str) -> list[Input]:
    words = {word.strip().casefold() for word in with_} - {""}
    asked = [each for each in demographics if words & {each.kind, each.name.casefold()}]
    for word in sorted(words - {w for each in asked for w in (each.kind, each.name.casefold())}):
        if word in ("age", "sex"):
            raise PhonaraError(
                f"{source} has no {word} column that varies. Name it with "
                f"{option('roles', {'COLUMN': word})}, or take {word} out of {option('with_')}."
            )
        raise PhonaraError(
            f"{option('with_')} takes age, sex or both, not {quoted(word)}. Another column becomes "
            f"an input with {option('roles', {'COLUMN': 'measure'})}."
        )
    return asked


def _check_size(study: Study) -> None:
    source, outcome = study.cohort.origin.source, study.outcome
    if (people := study.groups.max() + 1) < FEWEST_PEOPLE:
        raise PhonaraError(
            f"{source} has {count_people(people)} who can be kept apart, and validation needs "
            f"{FEWEST_PEOPLE}. Check the person column with {command('inspect')}, or add people."
        )
    for name, rows in outcome.parts(study.y).items():
        if (people := len(np.unique(study.groups[rows]))) < FEWEST_IN_A_CLASS:
            remedy = (
                f"Correct any misspelling, leave the class out with {option('missing', [name])}, "
                f"or give {option('kind', 'stages')} if the labels are ordered"
                if outcome.above is None
                else f"Choose another {option('above')}"
            )
            raise PhonaraError(
                f"{source} has {count_people(people)} whose {quoted(outcome.column)} is {name}, "
                f"and validation needs {FEWEST_IN_A_CLASS} in each class. {remedy}."
            )
    if np.ptp(study.y) == 0:
        raise PhonaraError(f"{source}: {quoted(outcome.column)} is the same in every usable row.")
