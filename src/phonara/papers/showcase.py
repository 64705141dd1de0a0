"""The exhibits that every paper has: its main methods' errors, and their fit to every row."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from phonara.models.inspection.clusters import CLUSTER_COLUMNS, cluster_rows
from phonara.models.inspection.explain import explain
from phonara.models.inspection.parts import CLUSTERWISE, Inputs, find_part
from phonara.models.inspection.plot_data import Exhibit, Plot, Series
from phonara.papers.reproduction import Reproduction
from phonara.papers.results import Result
from phonara.validate.crossval import Candidate, Split
from phonara.validate.roc import mean_roc
from phonara.validate.selection import summarise_selection

SPLIT_TITLES: dict[Split, str] = {"record": "The paper's protocol", "person": "New people"}


def showcase(reproduction: Reproduction, method: str) -> list[Exhibit]:
    """For the first problem that the method was run on."""
    result = reproduction.results_of(method)[0]
    study, inputs = result.entry.study, Inputs.of(result.entry.study)
    fitted = result.entry.candidate.fit(study.y, study.groups, slice(None))
    exhibits = explain(fitted, inputs)
    clusterwise, cluster_inputs = find_part(fitted, inputs, CLUSTERWISE)
    if "roc" in study.outcome.plots:
        return [roc_curves([result]), *exhibits, *_stability(result)]
    if clusterwise is not None:
        exhibits[0] = replace(exhibits[0], columns=(), rows=())
        dataset = result.entry.problem.dataset
        of_method = reproduction.results_of(method)
        same_data = [each for each in of_method if each.entry.problem.dataset == dataset]
        exhibits.insert(1, _by_cluster(clusterwise, cluster_inputs, same_data))
    return [_predicted_against_observed(result), *exhibits]


def _stability(result: Result) -> list[Exhibit]:
    study = result.entry.study
    by_record, by_person = (
        summarise_selection(study, result.runs[each].held_out) for each in SPLIT_TITLES
    )
    if not (by_record and by_person):
        return []
    rows = [
        (name, f"{by_record.shares[name]:.0%}", f"{share:.0%}")
        for name, share in by_person.shares.items()
    ]
    caption = (
        f"Split by person: {by_person} Under the paper's protocol it is {by_record.stability:.2f}."
    )
    columns = ("Folds that kept", *SPLIT_TITLES.values())
    return [Exhibit("Stability of feature selection", caption, columns=columns, rows=rows)]


def _predicted_against_observed(result: Result) -> Exhibit:
    y, name = result.entry.study.y, result.entry.problem.target
    diagonal = Series("", [y.min(), y.max()], [y.min(), y.max()], "reference")
    panels = [
        Plot(
            f"Observed {name}",
            "Predicted",
            [Series("", y, result.runs[split].held_out.predicted[0], "scatter"), diagonal],
            title,
        )
        for split, title in SPLIT_TITLES.items()
    ]
    return Exhibit("Predicted against observed", "Each point is a held-out recording.", panels)


def roc_curves(results: list[Result]) -> Exhibit:
    y, panels = results[0].entry.study.y, []
    for split, title in SPLIT_TITLES.items():
        series = [Series(each.title, *mean_roc(y, each.runs[split].held_out)) for each in results]
        chance = Series("", [0, 1], [0, 1], "reference")
        panels.append(Plot("1 − specificity", "Sensitivity", [*series, chance], title))
    caption = "Each point is one threshold, applied in every fold."
    return Exhibit(f"ROC curves for {results[0].entry.problem}", caption, panels)


def _by_cluster(model: Any, inputs: Inputs, results: list[Result]) -> Exhibit:
    routes, study = model.routes(inputs.X), results[0].entry.study
    errors = {
        f"{each.entry.problem.target.replace('_', ' ')}, by {split}": np.abs(
            each.runs[split].held_out.predicted - each.entry.study.y
        ).mean(axis=0)
        for each in results
        for split in SPLIT_TITLES
    }
    rows, candidate = [], Candidate(results[0].title, model.estimator, inputs.X)
    scaled = study.y if inputs.outcome == study.outcome.title else study.y / study.y.std()
    for route, described in enumerate(cluster_rows(model, inputs)):
        start = time.perf_counter()
        candidate.fit(scaled, study.groups, routes == route)
        milliseconds = f"{1000 * (time.perf_counter() - start):,.0f}"
        means = (f"{each[routes == route].mean():.2f}" for each in errors.values())
        rows.append((*described, *means, milliseconds))
    return Exhibit(
        "Components, errors and times by cluster",
        "Errors are held-out MAE, split by record as in the paper and by person. A cluster of "
        "under 10 rows is merged into its neighbours. Each fold has clusters of its own, so the "
        "held-out errors are grouped here by the clusters of a fit to every row.",
        columns=(*CLUSTER_COLUMNS, *errors, "One fit, ms"),
        rows=rows,
    )
