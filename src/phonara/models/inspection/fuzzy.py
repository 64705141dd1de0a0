"""Exhibits of an ANFIS: membership functions, learning curve, control surfaces and rules."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from phonara.learn import ANFISClassifier, ANFISRegressor
from phonara.learn.anfis.rules import linguistic_labels
from phonara.models.inspection.parts import Inputs
from phonara.models.inspection.plot_data import Exhibit, Plot, Series, Surface

ANFIS = ANFISRegressor | ANFISClassifier

_MAX_INPUTS_SHOWN, _SURFACES, _RULES = 16, 3, 5
_QUANTILES_SHOWN = (0.02, 0.98)


def anfis(model: ANFIS, inputs: Inputs) -> list[Exhibit]:
    if isinstance(model, ANFISClassifier) and len(inputs.labels) > 2:
        labels = [inputs.labels[code] for code in model.classes_]
        if len(labels) > 2:  # a system for each class
            systems = zip(model.estimators_, labels, strict=True)
            return [_rules(system, inputs, label) for system, label in systems]
        inputs = replace(inputs, outcome=f"{labels[1]} against {labels[0]}")
    figures = [make(model, inputs) for make in (_memberships, _learning_curve, _surfaces)]
    return [each for each in figures if each and each.panels] + [_rules(model, inputs)]


def _memberships(model: ANFIS, inputs: Inputs) -> Exhibit:
    grid = np.linspace(inputs.X.min(axis=0), inputs.X.max(axis=0), 80)
    degrees, panels = model.degrees(grid), []
    for column, name in enumerate(inputs.names[:_MAX_INPUTS_SHOWN]):
        centres = model.premises_[column, :, 0]
        labels = linguistic_labels(centres)
        series = [
            Series(labels[k], grid[:, column], degrees[:, column, k]) for k in centres.argsort()
        ]
        panels.append(Plot(name, "Membership", series))
    return Exhibit(f"Membership functions{inputs.title_suffix}", "After training.", panels)


def _learning_curve(model: ANFIS, inputs: Inputs) -> Exhibit | None:
    if not len(model.curve_):
        return None
    epochs, (training, checking) = np.arange(len(model.curve_)), model.curve_.T
    series = [Series("training", epochs, training), Series("checking", epochs, checking)]
    plot = Plot("Epoch", "RMSE", series, chosen=int(checking.argmin()))
    caption = "The dashed line is the epoch whose membership functions were kept."
    return Exhibit(f"Learning curve{inputs.title_suffix}", caption, [plot])


def _surfaces(model: ANFIS, inputs: Inputs) -> Exhibit:
    medians = np.median(inputs.X, axis=0)
    low, high = np.quantile(inputs.X, _QUANTILES_SHOWN, axis=0)
    grid, is_class = np.linspace(low, high, 25), isinstance(model, ANFISClassifier)

    def output(columns: list[int], values: np.ndarray) -> np.ndarray:
        rows = np.tile(medians, (len(values), 1))
        rows[:, columns] = values
        return model.predict_proba(rows)[:, 1] if is_class else model.predict(rows)

    varying = np.flatnonzero(high > low).tolist()
    leading = sorted(varying, key=lambda column: -np.ptp(output([column], grid[:, [column]])))
    label, panels = "Probability" if is_class else inputs.outcome, []
    for first, second in combinations(sorted(leading[:_SURFACES]), 2):
        x, y = np.meshgrid(grid[:, first], grid[:, second])
        z = output([first, second], np.c_[x.ravel(), y.ravel()]).reshape(x.shape)
        panels.append(Surface(inputs.names[first], inputs.names[second], label, x[0], y[:, 0], z))
    caption = "The output over pairs of the most influential inputs, the rest at their medians."
    return Exhibit(f"Control surfaces{inputs.title_suffix}", caption, panels)


def _rules(model: ANFIS, inputs: Inputs, label: str = "") -> Exhibit:
    rules = model.rules(inputs.X, _RULES, inputs.names)
    total = model.n_memberships ** len(inputs.names)
    output, of_class = label or inputs.outcome, f" for {label}" if label else ""
    if label or isinstance(model, ANFISClassifier):
        output = f"a score that rises with the probability of {output}"
    return Exhibit(
        f"The strongest of {total:,} rules{of_class}{inputs.title_suffix}",
        f"Each gives {output}. Its mean normalised firing strength is in brackets.",
        sentences=[f"{rule} ({rule.strength:.1%})" for rule in rules],
    )
