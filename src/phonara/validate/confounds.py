"""Whether the outcome can be predicted from columns that are no measures of the person."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from phonara.cohort.roles import Role
from phonara.core.errors import Finding
from phonara.core.prose import figure, listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.core.workers import Workers
from phonara.tasks import comparable
from phonara.validate.baselines import BASELINE, plain_regression
from phonara.validate.comparison import ModelResult
from phonara.validate.crossval import Candidate, Resampling, cross_validate
from phonara.validate.scoring import Scorer
from phonara.validate.sites import MOST_SITES
from phonara.validate.study import Study

_MOST_KINDS = 20


def find_confounds(scorer: Scorer, best: ModelResult, resampling: Resampling) -> dict[Finding, str]:
    """Each finding, with what else could have earned the score; empty if that was left out."""
    return dict([*_recording(scorer, best, resampling), *_sites(scorer, resampling)])


def _recording(
    scorer: Scorer, best: ModelResult, resampling: Resampling
) -> Iterator[tuple[Finding, str]]:
    study = scorer.study
    columns = _quality_columns(study)
    if (alone := _score_alone(scorer, columns, resampling)) is None:
        return
    contrasts = [pd.Series(each).rank() for each in study.outcome.contrasts(study.y).values()]
    strength = {
        name: max(pd.DataFrame(values).rank().corrwith(each).abs().max() for each in contrasts)
        for name, values in columns.items()
    }
    strongest = sorted(columns, key=lambda name: -strength[name])[:3]
    message = (
        f"{quoted(study.outcome.title)} can be predicted from how the recordings were made, "
        f"chiefly {listing(strongest)}: {study.outcome.primary_title} {figure(alone)} with none of "
        f"the measures, against {figure(best.scores[scorer.primary].value)} for {best.name}. A "
        "model may be learning the room or the equipment. Record everyone alike."
    )
    yield Finding("recording-confound", message), "how the recordings were made"


def _sites(scorer: Scorer, resampling: Resampling) -> Iterator[tuple[Finding, str]]:
    study, split = scorer.study, resampling.site
    mixed = Scorer(replace(study, site=None), scorer.seed) if split else scorer
    # A device or the like is among the recording's conditions.
    named = (name for name in study.cohort.site_columns if study.cohort.roles[name] == Role.OTHER)
    for column in dict.fromkeys(name for name in (split, *named) if name):
        codes, sites = study.levels(column)
        if column == study.outcome.column or not 2 <= len(sites) <= MOST_SITES:
            continue
        indicators = {column: 1.0 * (codes[:, None] == np.arange(len(sites)))}
        if (alone := _score_alone(mixed, indicators, replace(resampling, split="person"))) is None:
            continue
        upshot = (
            "Each is left out in turn here, and the verdict compares people within each"
            if column == split
            else f"A model may be recognising it. Leave each out with {option('split', column)}"
        )
        message = (
            f"{quoted(study.outcome.title)} can be predicted from {quoted(column)} alone "
            f"({quoted_list(sites)}): {study.outcome.primary_title} {figure(alone)} with "
            f"none of the measures. {upshot}."
        )
        yield Finding("site-confound", message), "" if column == split else quoted(column)


def _score_alone(
    scorer: Scorer, columns: Mapping[str, np.ndarray], resampling: Resampling
) -> float | None:
    """The primary metric of a regression on these columns, if that beats the baseline."""
    study = scorer.study
    if not columns or not study.can_be_judged:
        return None
    X = np.column_stack(list(columns.values()))
    models = {
        "confounders": plain_regression(study.outcome),
        BASELINE: study.outcome.constants()[0],
    }
    candidates = {name: Candidate(name, model, X) for name, model in models.items()}
    held = cross_validate(candidates, study, resampling, Workers(), "")
    own, baseline = (scorer.draws(each, X.shape[1]) for each in held.values())
    return own.metrics[scorer.primary][0] if scorer.gain(own, [baseline]).is_above_zero else None


def _quality_columns(study: Study) -> dict[str, np.ndarray]:
    """Those that vary, as numbers: text becomes a column for each of its kinds."""
    cohort, columns = study.cohort, {}
    used = {cohort.table_of(each.name) for each in study.inputs}
    for name in cohort.columns(Role.QUALITY):
        if (task := name.rpartition(".")[0]) in cohort.task_sets and task not in used:
            continue
        column = cohort.table[name].iloc[study.rows]
        if name.endswith("recipe"):
            column = column.map(comparable, na_action="ignore")
        if name in ("quality", "reason", study.outcome.column) or column.nunique() < 2:
            continue
        if cohort.is_numeric(name):
            columns[name] = column.to_numpy()
        elif column.nunique() <= _MOST_KINDS:
            columns[name] = pd.get_dummies(column).to_numpy(dtype=float)
    return columns
