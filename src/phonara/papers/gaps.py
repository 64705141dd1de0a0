"""Which departure from a paper's description brings our figure nearest to its claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor

from phonara.cohort.visits import days
from phonara.models.setting import Setting
from phonara.papers.paper import Claim, Variant
from phonara.papers.results import Result
from phonara.papers.scores import ERRORS, in_prose, shown
from phonara.validate.study import Study


def age_sex_and_day(study: Study, setting: Setting) -> np.ndarray:
    """Columns of the public table that are not voice measures, and that determine the score."""
    day = days(study.cohort)
    assert day is not None
    return np.c_[study.age_and_sex, day[study.rows]]


def with_age_sex_and_day(study: Study, setting: Setting) -> np.ndarray:
    return np.c_[study.X, age_sex_and_day(study, setting)]


def _extra_trees(setting: Setting) -> BaseEstimator:
    return ExtraTreesRegressor(20, random_state=setting.seed)


def no_voice(method: str) -> Variant:
    return Variant("Extra trees on age, sex and day alone", method, _extra_trees, age_sex_and_day)


@dataclass(frozen=True)
class Gap:
    dataset: str
    target: str
    method: str
    metric: str
    claimed: float
    nearest: str
    is_standardised: bool
    explanation: str


def explain_gap(claims: Sequence[Claim], own: Result, variants: Sequence[Result]) -> Gap:
    """`claims` are one method's for one problem; `variants` those that may explain the gap."""
    claim = min(claims, key=lambda each: (each.metric != "mae", each.metric == "n_features"))
    swapped = [
        each.claimed for each in claims if each.metric == "rmse" and each.claimed < claim.claimed
    ]
    if swapped:  # an MAE cannot exceed its RMSE
        claim = replace(claim, claimed=swapped[0])
    metric, sd = claim.metric, float(own.entry.study.y.std())
    scales = (1.0, sd) if metric in ERRORS else (1.0,)

    def figure(result: Result, scale: float) -> float:
        return (result.paper_protocol[metric].value or 0) / scale

    nearest, scale = min(
        ((result, scale) for result in (own, *variants) for scale in scales),
        key=lambda each: abs(figure(*each) - claim.claimed),
    )
    sentences = [
        f"{own.title} is claimed to have {in_prose(metric)} "
        f"{claim.claimed:g}{' (printed as RMSE)' * len(swapped)}. As described, it has "
        f"{shown(figure(own, 1))}"
        + (f", or {shown(figure(own, sd))} standard deviations." if metric in ERRORS else ".")
    ]
    if nearest is not own:
        unit = " standard deviations" if scale != 1 else ""
        sentences.append(
            f"Nearest to the claim is “{nearest.title}”, with "
            f"{shown(figure(nearest, scale))}{unit}; on new people that has "
            f"{shown((nearest.new_people[metric].value or 0) / scale)}."
        )
    for other in (each for each in claims if each.metric.endswith("r2")):
        implied = sd * np.sqrt(1 - other.claimed)
        sentences.append(
            f"Rescaling does not change {in_prose(other.metric)}, which for that trial is "
            f"{shown(nearest.paper_protocol[other.metric].value)}. The claimed {other.claimed:g} "
            f"would mean an RMSE of {implied:.2f} points."
        )
    return Gap(
        *claim.problem,
        own.title,
        metric,
        claim.claimed,
        nearest.title,
        scale != 1,
        " ".join(sentences),
    )
