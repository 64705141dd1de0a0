"""Tables and plots, as data that a report can draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "scatter", "reference"] = "line"


@dataclass(frozen=True, eq=False)
class Plot:
    x_label: str
    y_label: str
    series: Sequence[Series]
    title: str = ""
    chosen: float | None = None
    """A value of x, marked by a dashed line."""


@dataclass(frozen=True, eq=False)
class Surface:
    x_label: str
    y_label: str
    z_label: str
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    """Of shape (y, x)."""


@dataclass(frozen=True, eq=False)
class Heatmap:
    title: str
    label: str
    values: np.ndarray
    annotations: np.ndarray


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A titled item of a report: a figure, a table, a list of sentences, or several of those."""

    title: str
    caption: str
    panels: Sequence[Plot | Surface | Heatmap] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    sentences: Sequence[str] = ()
