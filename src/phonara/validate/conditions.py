"""How the recordings were made, and whether new ones were made alike."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from phonara.cohort.cohort import Cohort
from phonara.cohort.days import for_model
from phonara.core.errors import Finding
from phonara.core.prose import listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.tasks import comparable, robust_measures, split_column
from phonara.validate.inputs import Input, locate_inputs
from phonara.validate.study import Study

_OF = " for "
_OF_THE_CHANNEL = ("bandwidth", "compression")


def conditions_seen(study: Study) -> dict[str, tuple[str, ...]]:
    """Of the tables that the inputs come from. If several, each is named by one of its inputs."""
    cohort, tables = study.cohort, dict[str, str]()
    for each in (each for each in study.inputs if each.kind == "measure"):
        table = cohort.table_of(each.name)
        # Nothing is known of how a user's own features were made.
        if not table or f"{table}.recipe" in cohort.roles:
            tables.setdefault(table, each.name)
    is_plain = list(tables.values()) == [study.inputs[0].name]
    return {
        name if is_plain else f"{name}{_OF}{measure}": tuple(sorted(seen.dropna().unique()))
        for table, measure in tables.items()
        for name, seen in cohort.conditions(table).iloc[study.rows].items()
        if seen.notna().any()
    }


def unlike_conditions(
    seen: Mapping[str, tuple[str, ...]], inputs: Sequence[Input], cohort: Cohort
) -> np.ndarray:
    """For each row, how it was made unlike any training row; or an empty string."""
    reasons, columns = np.full(cohort.rows, "", dtype=object), locate_inputs(cohort, inputs)
    conditions_of = cache(cohort.conditions)
    tables = {each.name: _made_by(cohort, columns.get(each.name, "")) for each in inputs}
    measures = [each.name for each in inputs if each.kind == "measure"]
    for name, known in reversed(list(seen.items())):
        condition, _, measure = name.partition(_OF)
        features, remedy = tables.get(measure or inputs[0].name) or "", ""
        if condition in _OF_THE_CHANNEL:
            robust = robust_measures(
                *(seen.get(name.replace(condition, each, 1), ()) for each in ("recipe", "item"))
            )
            # Features of unknown making may be of the same sound.
            own = (each for each in measures if tables[each] in (features, None))
            if all(each.removeprefix(f"{features}.") in robust for each in own):
                continue
            if robust:
                remedy = f". One trained with {option('inputs', 'robust')} takes any {condition}"
        table = conditions_of(features)
        made = table.reindex(columns=[condition])[condition].astype("str").fillna("unknown")
        unlike = ~made.map(comparable).isin(set(map(comparable, known))).to_numpy()
        if condition == "item":  # a file need not say what was said
            unlike &= (made != "unknown").to_numpy()
        reasons[unlike] = [
            f"made another way: its {name} is {quoted(own)}, and the model was trained on "
            f"{quoted_list(known)}{remedy}"
            for own in made[unlike]
        ]
    return reasons


def _made_by(cohort: Cohort, column: str) -> str | None:
    """The table whose recipe made a column: empty for the cohort's own, None if it has none."""
    table = cohort.table_of(column)
    return table if (f"{table}.recipe" if table else "recipe") in cohort.roles else None


def as_trained(
    seen: Mapping[str, tuple[str, ...]],
    inputs: Sequence[Input],
    cohort: Cohort,
    apart: Sequence[str] = (),
) -> Cohort:
    """The cohort's rows as days, or as one task's recordings, whichever the model learned from."""
    items, recipes = {}, list(seen.get("recipe", ()))
    for name, known in seen.items():
        condition, _, measure = name.partition(_OF)
        parts = split_column(measure or inputs[0].name)
        if condition == "item":
            items[parts.prefix if parts else ""] = known
    names = [each.name for each in inputs if each.kind == "measure"]
    return for_model(cohort, names, items, recipes, apart)


def mixed_conditions(study: Study) -> list[Finding]:
    mixed = [
        f"{name} ({listing(kinds)})"
        for name, kinds in conditions_seen(study).items()
        if len(set(map(comparable, kinds))) > 1
    ]
    message = f"The recordings differ in {listing(mixed)}, which moves the measures by itself."
    return [Finding("mixed-conditions", message)] if mixed else []


def other_conditions(first: Study, second: Study) -> list[Finding]:
    reasons = unlike_conditions(conditions_seen(first), first.inputs, second.cohort)[second.rows]
    if not reasons.any():
        return []
    message = (
        f"{np.mean(reasons != ''):.0%} of the second cohort's rows are scored here, but `predict` "
        f"would give them no number. One was {reasons[reasons != ''][0]}."
    )
    return [Finding("other-conditions", message)]
