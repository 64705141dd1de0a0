"""Whether rejection depends on the outcome, which would bias a study toward mild cases."""

import pandas as pd
from scipy import stats

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels
from phonara.core.errors import Finding
from phonara.core.prose import listing, quoted

_MOST_CLASSES = 6


def rejections(cohort: Cohort, outcome: str) -> list[Finding]:
    """Rejections in each class, or on each side of a score's median."""
    if not cohort.rejected.any():
        return []
    values = cohort.table[outcome]
    if values.nunique() <= _MOST_CLASSES:
        classes = as_labels(values)
    elif cohort.is_numeric(outcome):
        median = values.median()
        sides = {True: f"above {median:.3g}", False: f"{median:.3g} or below"}
        classes = (values > median).map(sides).where(values.notna())
    else:
        return []
    counts = pd.Series(cohort.rejected).groupby(classes).agg(["sum", "size"])
    if not counts["sum"].any():
        return []
    shares = listing(
        (f"{lost} of {of} ({label})" for label, lost, of in counts.itertuples()), _MOST_CLASSES
    )
    message = f"Recordings rejected, by {quoted(outcome)}: {shares}."
    split = pd.DataFrame({"lost": counts["sum"], "kept": counts["size"] - counts["sum"]})
    p = min(stats.fisher_exact([row, split.sum() - row]).pvalue for row in split.to_numpy())
    if p < 0.05:
        return [Finding("uneven-rejections", f"{message} The remaining sample is biased.")]
    return [Finding("rejections", message, "note")]
