"""A data frame as a `Table` whose numbers, dates and categories keep their types."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from phonara.core.errors import PhonaraError
from phonara.tables.grid import check_size
from phonara.tables.layout import Table


class FrameColumn(Sequence[str]):
    """A frame's column. Its cells become text only if they are asked for, as ids are."""

    def __init__(self, values: pd.Series) -> None:
        self.categories = values.dtype if isinstance(values.dtype, pd.CategoricalDtype) else None
        self.values = values if self.categories is None else pd.Series(np.asarray(values))

    @cached_property
    def _cells(self) -> list[str]:
        return list(self.values.astype("str").fillna("").str.strip())

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self.values)


def table_from_frame(frame: pd.DataFrame, source: str) -> Table:
    """An index becomes a column if it has a name, or holds text, as ids do."""
    if frame.index.names == [None] and frame.index.inferred_type == "string":
        frame = frame.rename_axis("index")
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    names = [str(name) for name in frame.columns]
    if frame.empty or len(set(names)) < len(names):
        raise PhonaraError(
            f"{source} needs at least one row, and a different name for each column."
        )
    check_size(source, cells=frame.size, columns=len(names))
    return Table(
        source,
        {str(name): FrameColumn(values) for name, values in frame.items()},
        np.arange(1, len(frame) + 1),
        {name: index for index, name in enumerate(names)},
        sha256=frame_digest(frame),
    )


def take(cells: Sequence[str], rows: np.ndarray) -> Sequence[str]:
    if not isinstance(cells, FrameColumn):
        return [cells[row] for row in rows]
    values = cells.values.iloc[rows].reset_index(drop=True)
    return FrameColumn(values.astype(cells.categories or values.dtype))


def categorical_columns(table: Table) -> list[str]:
    return [name for name, cells in table.columns.items() if getattr(cells, "categories", None)]


def frame_digest(frame: pd.DataFrame) -> str:
    numbers = frame.select_dtypes(["integer", "floating"], exclude="timedelta")
    digest = hashlib.sha256(numbers.to_numpy(float, na_value=np.nan).tobytes())
    digest.update(frame.drop(columns=numbers.columns).to_csv(index=False).encode(errors="replace"))
    return digest.hexdigest()
