"""Each measure's partial correlation with the outcome, and its test-retest reliability."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from phonara.validate.scoring import Estimate
from phonara.validate.study import Study


@dataclass(frozen=True)
class Association:
    measure: str
    correlation: Estimate
    """Spearman's, between people's means, with age and sex partialled out."""
    q: float | None
    """Benjamini and Hochberg's false discovery rate, over all the measures."""
    icc: Estimate
    """ICC(1,1) over each person's recordings."""


@dataclass(frozen=True, eq=False)
class MeasureSummary:
    associations: tuple[Association, ...]
    """Strongest first."""
    correlations: pd.DataFrame = field(repr=False)
    """Spearman's between the strongest measures, over recordings."""


def summarise_measures(study: Study, most_in_matrix: int = 24) -> MeasureSummary:
    names = [each.name for each in study.inputs if each.kind == "measure"]
    outcome = study.person_means(study.y.astype(float))
    covariates = [study.person_means(column) for column in study.age_and_sex.T]
    covariates = [np.nan_to_num(column, nan=np.nanmedian(column)) for column in covariates]
    columns = study.X.T[: len(names)]
    found = [partial_spearman(study.person_means(x), outcome, covariates) for x in columns]
    p = np.array([each[1] for each in found])
    q = np.full(len(p), np.nan)
    q[~np.isnan(p)] = stats.false_discovery_control(p[~np.isnan(p)])
    order = np.argsort(p, kind="stable")
    associations = tuple(
        Association(
            names[i],
            found[i][0],
            None if np.isnan(q[i]) else float(q[i]),
            icc(columns[i], study.person),
        )
        for i in order
    )
    shown = np.sort(order[:most_in_matrix])
    table = pd.DataFrame(study.X[:, shown], columns=[names[index] for index in shown])
    return MeasureSummary(associations, table.rank().corr())


def partial_spearman(
    x: np.ndarray, y: np.ndarray, covariates: list[np.ndarray]
) -> tuple[Estimate, float]:
    """The correlation with its interval (Fisher's z, Fieller's variance), and its p."""
    known = ~np.isnan(x)
    freedom = int(known.sum()) - 2 - len(covariates)
    if freedom < 2:
        return Estimate(), np.nan
    ranks = stats.rankdata(np.column_stack([x, y, *covariates])[known], axis=0)
    design = np.column_stack([np.ones(len(ranks)), ranks[:, 2:]])
    rest = ranks[:, :2] - design @ np.linalg.lstsq(design, ranks[:, :2])[0]
    if rest.std(axis=0).min() < 1e-9:
        return Estimate(), np.nan
    r = float(np.clip(np.corrcoef(rest.T)[0, 1], -1 + 1e-12, 1 - 1e-12))
    margin = stats.norm.isf(0.025) * np.sqrt(1.06 / (freedom - 1))
    p = 2 * stats.t.sf(abs(r) * np.sqrt(freedom / (1 - r**2)), freedom)
    return Estimate.of(r, np.tanh(np.arctanh(r) - margin), np.tanh(np.arctanh(r) + margin)), float(
        p
    )


def icc(values: np.ndarray, person: np.ndarray) -> Estimate:
    """One-way random-effects ICC of a single recording, for unequal numbers of recordings."""
    known = ~np.isnan(values)
    values = values[known]
    _, who, sizes = np.unique(person[known], return_inverse=True, return_counts=True)
    between_df, within_df = len(sizes) - 1, len(values) - len(sizes)
    if (sizes > 1).sum() < 3 or np.ptp(values) == 0:
        return Estimate()
    means = np.bincount(who, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / between_df
    within = max(((values - means[who]) ** 2).sum() / within_df, between * 1e-15)
    typical = (len(values) - (sizes**2).sum() / len(values)) / between_df
    f = between / within / np.array([1, *stats.f.isf([0.025, 0.975], between_df, within_df)])
    return Estimate.of(*(f - 1) / (f + typical - 1))
