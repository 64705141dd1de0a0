"""Target leakage: measures that are the outcome under another name."""

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.core.errors import Finding
from phonara.core.prose import quoted, quoted_list
from phonara.tasks import find_measure

_FEWEST_ROWS = 12
_COPY = 0.98
_EXACT = 0.9999


def outcome_copies(cohort: Cohort, outcome: str) -> list[str]:
    """The measures that follow `outcome` too closely to have been measured independently."""
    target = cohort.table[outcome]
    known = target.notna()
    names = [name for name in cohort.measures if name != outcome]
    if known.sum() < _FEWEST_ROWS or target.nunique() < 2 or not names:
        return []
    measures, target = cohort.table.loc[known, names], target[known]
    if cohort.is_numeric(outcome):
        targets = [target]
    else:
        targets = [(target == label).astype(float) for label in target.value_counts().index[:5]]

    copies = []
    for name in names:
        # A voice measure may be strong; only an exact match shows it to be a copy.
        limit = _EXACT if find_measure(name) else _COPY
        if any(_association(measures[name], each) >= limit for each in targets):
            copies.append(name)
    return copies


def copies_finding(outcome: str, copies: list[str]) -> Finding:
    return Finding(
        "outcome-copy",
        f"{quoted_list(copies)} {'leaks' if len(copies) == 1 else 'leak'} "
        f"{quoted(outcome)}, and so will not be an input to its models.",
    )


def _association(measure: pd.Series, target: pd.Series) -> float:
    """1 where either column is a monotonic function of the other."""
    known = measure.notna().to_numpy()
    x, y = measure.to_numpy()[known], target.to_numpy()[known]
    if len(x) < _FEWEST_ROWS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0.0
    linear = abs(float(np.corrcoef(x, y)[0, 1]))
    if linear < 0.3:
        return linear
    ranked = abs(float(pd.Series(x).rank().corr(pd.Series(y).rank())))
    return max(linear, ranked, _is_binned(x, y))


def _is_binned(x: np.ndarray, y: np.ndarray) -> float:
    """For a column of a few codes: 1 if they are bins of the outcome, or it is bins of them."""
    for codes, other in ((x, y), (y, x)):
        if len(np.unique(x)) <= min(10, len(x) // 6) and len(np.unique(codes)) <= 10:
            bins = pd.Series(other).groupby(codes).agg(["min", "max"]).sort_values("min")
            if (bins["max"].to_numpy()[:-1] < bins["min"].to_numpy()[1:]).all():
                return 1.0
    return 0.0
