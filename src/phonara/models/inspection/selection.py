"""Exhibits of searches and of the inputs that were chosen."""

from typing import Any

import numpy as np

from phonara.core.prose import listing
from phonara.learn import ForestRFE, SearchSelector
from phonara.models.inspection.parts import Inputs
from phonara.models.inspection.plot_data import Exhibit, Plot, Series

_MAX_RANKED = 30
_OPTIMISM = "The search minimised this cost, so it is optimistic as an estimate of error."


def convergence(search: Any, label: str = "") -> Series:
    return Series(label, np.arange(len(search.curve_)) + 1, search.curve_)


def selection(selector: SearchSelector, inputs: Inputs) -> list[Exhibit]:
    kept = listing(np.array(inputs.names)[selector.support_], most=_MAX_RANKED)
    plot = Plot("Evaluations", "Lowest cost", [convergence(selector)])
    return [Exhibit("Feature selection", f"It kept {kept}. {_OPTIMISM}", [plot])]


def tuning(tuner: Any, inputs: Inputs) -> list[Exhibit]:
    chosen = listing(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in tuner.best_params_.items()
    )
    plot = Plot("Evaluations", "Lowest error", [convergence(tuner)])
    return [Exhibit("Hyperparameter search", f"It chose {chosen}. {_OPTIMISM}", [plot])]


def ranking(elimination: ForestRFE, inputs: Inputs) -> list[Exhibit]:
    rows = [
        (
            inputs.names[column],
            elimination.ranking_[column],
            "yes" if elimination.support_[column] else "",
        )
        for column in elimination.ranking_.argsort()[:_MAX_RANKED]
    ]
    caption, panels = f"{elimination.n_features_:,} of {len(inputs.names):,} were kept.", []
    if hasattr(elimination, "losses_"):
        losses = Series("", elimination.sizes_, elimination.losses_)
        panels = [
            Plot("Inputs", "Held-out squared error", [losses], chosen=elimination.n_features_)
        ]
    return [Exhibit("Feature ranking", caption, panels, ("Input", "Rank", "Kept"), rows)]
