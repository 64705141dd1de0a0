"""The exhibits of a fitted model: those of each of its parts."""

import warnings
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

from phonara.learn import (
    ConsensusClusters,
    EMClusters,
    ForestRFE,
    ScreePCA,
    SearchSelector,
    SearchTunedClassifier,
    SearchTunedRegressor,
    SOMClusters,
)
from phonara.models.inspection import clusters, fuzzy, selection
from phonara.models.inspection.parts import CLUSTERWISE, Inputs, parts
from phonara.models.inspection.plot_data import Exhibit

_EXHIBITS_BY_CLASS: dict[Any, Callable[[Any, Inputs], list[Exhibit]]] = {
    CLUSTERWISE: clusters.clusters,
    EMClusters: clusters.aic_curve,
    SOMClusters | ConsensusClusters: clusters.som_maps,
    ConsensusClusters: clusters.consensus_members,
    ScreePCA: clusters.scree,
    fuzzy.ANFIS: fuzzy.anfis,
    SearchSelector: selection.selection,
    SearchTunedClassifier | SearchTunedRegressor: selection.tuning,
    ForestRFE: selection.ranking,
}


def explain(model: Any, inputs: Inputs) -> list[Exhibit]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # in their order
        return [
            exhibit
            for part, part_inputs in parts(model, inputs)
            for kind, make in _EXHIBITS_BY_CLASS.items()
            if isinstance(part, kind)
            for exhibit in make(part, part_inputs)
        ]
