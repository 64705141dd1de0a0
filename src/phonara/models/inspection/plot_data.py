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
    style: Literal["line", "dots", "guide"] = "line"


@dataclass(frozen=True, eq=False)
class Plot:
    x_label: str
    y_label: str
    series: Sequence[Series]
    title: str = ""
    chosen: float | None = None
    """A place on the x axis to mark."""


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
class Cells:
    """A grid that is coloured by `values`, with a word in each cell."""

    title: str
    label: str
    values: np.ndarray
    words: np.ndarray


@dataclass(frozen=True, eq=False)
class Exhibit:
    """Panels side by side, a table, sentences, or several of those."""

    title: str
    caption: str
    panels: Sequence[Plot | Surface | Cells] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    sentences: Sequence[str] = ()
