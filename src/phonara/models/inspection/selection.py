"""Exhibits of feature selection and of hyperparameter searches."""

from typing import Any

import numpy as np

from phonara.core.prose import listing
from phonara.learn import ForestRFE, SearchSelector
from phonara.models.inspection.parts import Inputs
from phonara.models.inspection.plot_data import Exhibit, Plot, Series

_MAX_RANKED = 30
_OPTIMISM = "The search minimised this cost, so it is optimistic as an estimate of error."


def _convergence(search: Any, y_label: str) -> Plot:
    evaluations = np.arange(len(search.curve_)) + 1
    return Plot("Evaluations", y_label, [Series("", evaluations, search.curve_)])


def selection(selector: SearchSelector, inputs: Inputs) -> list[Exhibit]:
    kept = listing(np.array(inputs.names)[selector.support_], most=_MAX_RANKED)
    plot = _convergence(selector, "Lowest cost")
    return [Exhibit("Feature selection", f"It kept {kept}. {_OPTIMISM}", [plot])]


def tuning(tuner: Any, inputs: Inputs) -> list[Exhibit]:
    chosen = listing(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in tuner.best_params_.items()
    )
    plot = _convergence(tuner, "Lowest error")
    return [Exhibit("Hyperparameter search", f"It chose {chosen}. {_OPTIMISM}", [plot])]


def ranking(rfe: ForestRFE, inputs: Inputs) -> list[Exhibit]:
    rows = [
        (inputs.names[column], rfe.ranking_[column], "yes" if rfe.support_[column] else "")
        for column in rfe.ranking_.argsort()[:_MAX_RANKED]
    ]
    caption, panels = f"{rfe.n_features_:,} of {len(inputs.names):,} were kept.", []
    if hasattr(rfe, "losses_"):
        losses = Series("", rfe.sizes_, rfe.losses_)
        panels = [Plot("Inputs", "Held-out squared error", [losses], chosen=rfe.n_features_)]
    return [Exhibit("Feature ranking", caption, panels, ("Input", "Rank", "Kept"), rows)]
