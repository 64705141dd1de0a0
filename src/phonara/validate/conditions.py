"""How the recordings were made, and whether new ones were made alike."""

from collections.abc import Mapping

import numpy as np

from phonara.cohort.cohort import Cohort
from phonara.core.errors import Finding
from phonara.core.prose import listing, quoted, quoted_list
from phonara.tasks import comparable
from phonara.validate.study import Study


def conditions_seen(study: Study) -> dict[str, tuple[str, ...]]:
    seen = study.cohort.conditions().iloc[study.rows]
    return {
        name: tuple(sorted(seen[name].dropna().unique()))
        for name in seen
        if seen[name].notna().any()
    }


def unlike_conditions(seen: Mapping[str, tuple[str, ...]], cohort: Cohort) -> np.ndarray:
    """For each row, how it was made unlike any training row; or an empty string."""
    reasons = np.full(cohort.rows, "", dtype=object)
    conditions = cohort.conditions().reindex(columns=list(seen)).astype("str").fillna("unknown")
    for name, known in reversed(list(seen.items())):
        unlike = ~conditions[name].map(comparable).isin(set(map(comparable, known))).to_numpy()
        reasons[unlike] = [
            f"made another way: its {name} is {quoted(own)}, and the model was trained on "
            f"{quoted_list(known)}"
            for own in conditions[name][unlike]
        ]
    return reasons


def mixed_conditions(study: Study) -> list[Finding]:
    mixed = [
        f"{name} ({listing(kinds)})"
        for name, kinds in conditions_seen(study).items()
        if len(set(map(comparable, kinds))) > 1
    ]
    message = f"The recordings differ in {listing(mixed)}, which moves the measures by itself."
    return [Finding("mixed-conditions", message)] if mixed else []


def other_conditions(first: Study, second: Study) -> list[Finding]:
    reasons = unlike_conditions(conditions_seen(first), second.cohort)[second.rows]
    if not reasons.any():
        return []
    message = (
        f"{np.mean(reasons != ''):.0%} of the second cohort's rows are scored here, but `predict` "
        f"would give them no number. One was {reasons[reasons != ''][0]}."
    )
    return [Finding("other-conditions", message)]
