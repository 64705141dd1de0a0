"""Harmonising the columns of tables that are pooled: names, roles, units, classes and sexes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from phonara.cohort.classes import pool_classes
from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels, label_key
from phonara.cohort.lookup import match_columns
from phonara.cohort.plausibility import Cause, find_out_of_range
from phonara.cohort.roles import SINGLE_ROLES, Role
from phonara.cohort.scales import SCALES, find_scale
from phonara.cohort.vocabulary import names_classes, names_site
from phonara.core.errors import Finding
from phonara.core.measure import Measure, plain_name
from phonara.core.prose import listing, quoted, quoted_list

SOURCE = "source"
# A column that is no measure in one table is none in the pool.
_PRECEDENCE = (*SINGLE_ROLES, Role.OUTCOME, Role.FILE, Role.QUALITY, Role.OTHER, Role.MEASURE)
# Units differ by 100 or more. The jitter of real corpora differs by up to about 30.
_UNIT_RATIO = 50
_HIGHEST_FRACTION = 0.1

SourceColumns = Mapping[str, str]
"""By source, its name for one pooled column."""


def align_columns(cohorts: Mapping[str, Cohort]) -> dict[str, dict[str, str]]:
    """The pooled columns, under the first name that each has, with their `SourceColumns`."""
    pooled: dict[str, dict[str, str]] = {}
    kinds: dict[str, str | None] = {}
    for source, cohort in cohorts.items():
        own_kinds = {name: _kind(cohort, name) for name in cohort.roles}
        ours = [name for name in pooled if kinds[name] not in SINGLE_ROLES]
        theirs = [name for name in cohort.roles if own_kinds[name] not in SINGLE_ROLES]
        matched = match_columns(ours, theirs)
        for kind in set(own_kinds.values()) - {None}:
            ours = [name for name in pooled if kinds[name] == kind]
            theirs = [name for name in cohort.roles if own_kinds[name] == kind]
            is_free = not set(ours) & set(matched) and not set(theirs) & set(matched.values())
            if len(ours) == len(theirs) == 1 and is_free:
                matched[ours[0]] = theirs[0]
        new = {own: column for column, own in matched.items()}
        for own in cohort.roles:
            column = new.get(own, f"original_{own}" if plain_name(own) == SOURCE else own)
            while own not in new and column in pooled:
                column = f"{source}.{column}"
            pooled.setdefault(column, {})[source] = own
            kinds.setdefault(column, own_kinds[own])
    return pooled


def _kind(cohort: Cohort, column: str) -> str | None:
    """What makes two columns the same whatever their names, if each table has just one."""
    role = cohort.roles[column]
    if role == Role.TIME:
        # Numbers may be days in one table and weeks in another.
        return role if cohort.table[column].dtype.kind == "M" else None
    if role in (*SINGLE_ROLES, Role.FILE):
        return role
    if plain_name(column) in (SOURCE, f"original{SOURCE}"):
        return SOURCE
    if role != Role.OUTCOME:
        return None
    scale = find_scale(column)
    if scale and scale.name in SCALES:
        return scale.name
    return "diagnosis" if names_classes(column) else None


class Harmoniser:
    """Stacks each pooled column's values, and remembers what it changed or could not reconcile."""

    def __init__(self, cohorts: Mapping[str, Cohort], columns: Mapping[str, SourceColumns]) -> None:
        self.cohorts = cohorts
        self.values: dict[str, pd.Series] = {}
        self.roles: dict[str, Role] = {}
        self.sex: pd.Series | None = None
        self.recipes: dict[str, str] = {}
        self.orders: dict[str, tuple[str, ...]] = {}
        self.conflicts: dict[str, str] = {}
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._grouped: dict[tuple[str, str], dict[str, list[str]]] = {}
        for column, originals in columns.items():
            self._merge(column, originals)
        for (code, advice), details in self._grouped.items():
            text = " ".join(f"{quoted_list(names)}: {detail}." for detail, names in details.items())
            self.findings.append(Finding(code, f"{text} {advice}"))

    def _merge(self, column: str, originals: SourceColumns) -> None:
        parts = {source: self.cohorts[source].table[own] for source, own in originals.items()}
        parts = {source: part for source, part in parts.items() if part.count()} or parts
        originals = {source: originals[source] for source in parts}
        roles = [self.cohorts[source].roles[own] for source, own in originals.items()]
        role = min(roles, key=_PRECEDENCE.index)
        is_taken = role in SINGLE_ROLES and role in self.roles.values()
        self.roles[column] = role = Role.OTHER if is_taken else role
        absent = listing(source for source in self.cohorts if source not in parts)
        is_empty = not next(iter(parts.values())).count()
        if len({plain_name(own) for own in originals.values()}) > 1 and role != Role.MEASURE:
            merged = listing(f"{quoted(own)} of {source}" for source, own in originals.items())
            self.notes.append(f"Merged {merged} as {quoted(column)}.")

        if role == Role.MEASURE and absent:
            reason = f"not in {absent}"
            self._exclude(column, "measures-not-shared", reason, "Measure every table alike.")
        elif role == Role.MEASURE:
            parts = self._in_one_unit(column, originals, parts)
        elif role == Role.SEX:
            parts = self._sexes(column, originals)
        elif len(parts) > 1 and role in (Role.OUTCOME, Role.OTHER):
            parts = self._labelled_alike(column, parts)
        if absent and not is_empty and role in (Role.OUTCOME, Role.AGE, Role.SEX, Role.TIME):
            self._report(column, "columns-not-shared", f"not in {absent}", "Those cells are empty.")
        self.values[column] = self._stacked(parts)
        orders = [self.cohorts[source].orders.get(own, ()) for source, own in originals.items()]
        order = max(orders, key=len)
        if order and as_labels(self.values[column].dropna()).isin(order).all():
            self.orders[column] = order

    def _stacked(self, parts: Mapping[str, pd.Series]) -> pd.Series:
        if len({part.dtype.kind for part in parts.values()}) > 1:
            parts = {source: as_labels(part) for source, part in parts.items()}
        empty = next(iter(parts.values())).iloc[:0]
        return pd.concat(
            [
                parts[source] if source in parts else empty.reindex(range(cohort.rows))
                for source, cohort in self.cohorts.items()
            ],
            ignore_index=True,
        )

    def _report(self, column: str, code: str, detail: str, advice: str) -> None:
        self._grouped.setdefault((code, advice), {}).setdefault(detail, []).append(column)

    def _exclude(self, column: str, code: str, reason: str, remedy: str) -> None:
        advice = f"Such a measure would identify the table, so it is not an input. {remedy}"
        self.roles[column] = Role.OTHER
        self.conflicts[column] = f"{quoted(column)}: {reason}. {advice}"
        self._report(column, code, reason, advice)

    def _in_one_unit(
        self, column: str, originals: SourceColumns, parts: dict[str, pd.Series]
    ) -> dict[str, pd.Series]:
        held = [(self.cohorts[source], own) for source, own in originals.items()]
        recipes = {cohort.recipes[own] for cohort, own in held if own in cohort.recipes}
        if len(recipes) > 1:
            reason = f"computed by different recipes ({listing(sorted(recipes))})"
            self._exclude(column, "measures-differ", reason, "Measure every table alike.")
            return parts
        if recipes:
            self.recipes[column] = recipes.pop()

        sizes = {source: _magnitudes(part) for source, part in parts.items()}
        _, smallest, upper = min(sizes.values(), key=lambda size: size[1] or np.inf)
        converted, is_in_range, is_unclear = {}, set(), False
        for source, (cohort, own) in zip(originals, held, strict=True):
            lower, median, _ = sizes[source]
            found = find_out_of_range(cohort, own)
            cause = found.cause if found else Cause.ISOLATED
            factor = _unit_factor(cohort.measure(own), median, smallest)
            if factor and cause != Cause.DAMAGED:
                converted[source] = factor
            else:
                is_in_range.add(cause == Cause.ISOLATED)
                is_unclear |= median > _UNIT_RATIO * smallest and lower > upper
        if is_unclear or len(is_in_range) > 1:
            reason = "on different scales in different tables"
            self._exclude(column, "measures-differ", reason, "Convert it to one unit.")
            return parts
        for source, factor in converted.items():
            change = f"divided by {factor:,} in {source}"
            self._report(column, "units-converted", change, "Every table now has the same unit.")
        return parts | {source: parts[source] / factor for source, factor in converted.items()}

    def _sexes(self, column: str, originals: SourceColumns) -> dict[str, pd.Series]:
        """Words are pooled with words, and codes with the same codes under the same name."""
        sexes = {name: sex for name in originals if (sex := self.cohorts[name].sex) is not None}
        kept = {source: sex for source, sex in sexes.items() if sex.isin(["female", "male"]).any()}
        if not kept:
            first = max(sexes, key=lambda source: sexes[source].nunique())
            kept = {
                source: sex
                for source, sex in sexes.items()
                if plain_name(originals[source]) == plain_name(originals[first])
                and sex.dropna().isin(sexes[first]).all()
            }
            if len(kept) > 1:
                self.notes.append(f"The codes of {quoted(column)} are taken to mean the same.")
        if unclear := listing(source for source in sexes if source not in kept):
            text = f"the codes in {unclear} do not say which sex is which"
            self._report(column, "sex-codes-unclear", text, "They count as missing. Write F and M.")
        self.sex = self._stacked(kept)
        return kept

    def _labelled_alike(self, column: str, parts: dict[str, pd.Series]) -> dict[str, pd.Series]:
        is_numeric = {part.dtype.kind == "f" for part in parts.values()}
        is_outcome = self.roles[column] == Role.OUTCOME
        has_dates = any(part.dtype.kind == "M" for part in parts.values())
        if has_dates or (is_numeric == {True} and not (is_outcome and names_classes(column))):
            return parts
        labels = {
            source: sorted(as_labels(part).dropna().unique()) for source, part in parts.items()
        }
        # Any column may be the target. Sites and comments, though, rightly differ between tables.
        is_class = is_outcome or (len(is_numeric) > 1 and not names_site(column))
        pooled = pool_classes(list(labels.values())) if is_class else None
        if pooled is None and is_class:
            held = "; ".join(f"{quoted_list(own)} in {source}" for source, own in labels.items())
            self.conflicts[column] = message = (
                f"{quoted(column)} is {held}. It is unclear which of these mean the same, so the "
                "column cannot be used. Label the classes alike in every table."
            )
            self.findings += [Finding("classes-unclear", message)] if is_outcome else []
        if pooled is None:
            every = [label for own in reversed(labels.values()) for label in own]
            first = {label_key(label): label for label in every}
            return _relabelled(parts, {label: first[label_key(label)] for label in every})
        for source, own in labels.items():
            if changed := [each for each in own if label_key(each) != label_key(pooled[each])]:
                taken = listing(f"{quoted(each)} for {quoted(pooled[each])}" for each in changed)
                advice = "If that is wrong, label the classes alike."
                self._report(column, "classes-matched", f"in {source}, took {taken}", advice)
            if lacking := set(pooled.values()) - {pooled[each] for each in own}:
                advice = "The table then predicts the class. Check the labels' spelling too."
                detail = f"{source} has no {quoted_list(sorted(lacking))}"
                self._report(column, "classes-not-shared", detail, advice)
        return parts if is_numeric == {True} else _relabelled(parts, pooled)


def _magnitudes(values: pd.Series) -> np.ndarray:
    """The 10th, 50th and 90th percentile of the absolute values."""
    known = np.abs(values.dropna().to_numpy())
    return np.quantile(known, [0.1, 0.5, 0.9]) if len(known) else np.zeros(3)


def _unit_factor(measure: Measure, median: float, smallest: float) -> int | None:
    """By how much a table's unit differs, if its median makes sense only in that other unit."""
    factors: tuple[int, ...] = ()
    if measure.percent and measure.log_scale and median > _HIGHEST_FRACTION >= smallest:
        factors = (100,)
    elif measure.unit == "s" and median > measure.possible[1] >= smallest:
        factors = (10**3, 10**6)
    return next((each for each in factors if smallest / 5 < median / each < 20 * smallest), None)


def _relabelled(parts: Mapping[str, pd.Series], labels: Mapping[str, str]) -> dict[str, pd.Series]:
    return {source: as_labels(part).map(labels).astype("str") for source, part in parts.items()}
