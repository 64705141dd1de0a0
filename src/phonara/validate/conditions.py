"""How the recordings were made: whether that gives the outcome away, and whether new ones match."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.core.errors import Finding
from phonara.core.prose import figure, listing, quoted
from phonara.core.workers import Workers
from phonara.validate import baselines
from phonara.validate.comparison import ModelResult, can_be_judged
from phonara.validate.crossval import Candidate, HeldOut, Resampling, cross_validate
from phonara.validate.scoring import Scorer, primary_title
from phonara.validate.study import Study
from phonara.voice.recipe import comparable

_MOST_KINDS = 20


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
            f"{listing(map(quoted, known))}"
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


def recording_confound(
    scorer: Scorer, best: ModelResult, baseline: HeldOut, resampling: Resampling
) -> list[Finding]:
    """Whether the quality columns alone beat the baseline, on the same folds as the models."""
    study = scorer.study
    columns = _quality_columns(study)
    if not columns or not can_be_judged(study):
        return []
    X = np.column_stack(list(columns.values()))
    candidates = {
        "": Candidate("recording conditions", baselines.plain_regression(study.outcome.task), X)
    }
    draws = scorer.draws(cross_validate(candidates, study, resampling, Workers(), "")[""])
    if not scorer.gain(draws, scorer.draws(baseline), X.shape[1]).is_above_zero:
        return []
    outcome = pd.Series(study.y).rank()
    likeness = {
        name: pd.DataFrame(values).rank().corrwith(outcome).abs().max()
        for name, values in columns.items()
    }
    strongest = sorted(columns, key=lambda name: -likeness[name])[:3]
    message = (
        f"{quoted(study.outcome.title)} can be predicted from how the recordings were made, "
        f"chiefly {listing(strongest)}: {primary_title(study)} "
        f"{figure(draws[scorer.primary][0])} with none of the measures, against "
        f"{figure(best.scores[scorer.primary].value)} for {best.name}. A model may be learning the "
        "room or the equipment. Record everyone alike."
    )
    return [Finding("recording-confound", message)]


def _quality_columns(study: Study) -> dict[str, np.ndarray]:
    """Those that vary, as numbers: text becomes a column for each of its kinds."""
    cohort, columns = study.cohort, {}
    for name in cohort.columns(Role.QUALITY):
        column = cohort.table[name].iloc[study.rows]
        if name == "recipe":
            column = column.map(comparable, na_action="ignore")
        if name in ("quality", "reason", study.outcome.column) or column.nunique() < 2:
            continue
        if cohort.is_numeric(name):
            columns[name] = column.to_numpy()
        elif column.nunique() <= _MOST_KINDS:
            columns[name] = pd.get_dummies(column).to_numpy(dtype=float)
    return columns
