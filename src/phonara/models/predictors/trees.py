"""The sum of some decision trees' leaves."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

from phonara.learn.kernels import blocks
from phonara.models.predictors.step import Indices, Matrix, Step, Vector, in_range, require

LEAF = -1

_CELLS_IN_CACHE = 2**15
# So little work is done before numba could be imported.
_FEW_WALKS, _FEW_NODES = 1000, 200_000


class Trees(Step):
    """All the trees' nodes in a row. Each tree runs from its root to the next tree's."""

    kind: Literal["trees"] = "trees"
    width: int
    single_precision: bool
    """Whether inputs are rounded to 32 bits, as they were when the thresholds were chosen."""
    roots: Indices
    columns: Indices
    thresholds: Vector
    left: Indices
    right: Indices
    values: Matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.width, self.values.shape[1]

    def check(self) -> None:
        nodes = len(self.values)
        lengths = {len(each) for each in (self.columns, self.thresholds, self.left, self.right)}
        require(lengths == {nodes}, "a tree's arrays differ in length")
        require(len(self.roots) and in_range(self.roots, nodes), "a tree has no root")
        sizes = np.diff(self.roots, append=nodes)
        require(self.roots[0] == 0 and (sizes > 0).all(), "trees overlap")
        # Children come after their parent, so every walk ends.
        splits, ends = self.columns != LEAF, np.repeat(self.roots + sizes, sizes)
        goes_forward = np.minimum(self.left, self.right) > np.arange(nodes)
        stays_in_tree = np.maximum(self.left, self.right) < ends
        is_valid = (goes_forward & stays_in_tree)[splits].all()
        has_columns = in_range(self.columns[splits], self.width)
        require(is_valid and has_columns, "a tree points outside itself")

    def apply(self, X: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(X.astype(np.float32) if self.single_precision else X, float)
        is_small = len(X) * len(self.roots) <= _FEW_WALKS and len(self.values) <= _FEW_NODES
        total = np.zeros((len(X), self.outputs))
        nodes = self.columns, self.thresholds, self.left, self.right, self.values
        walk = _walk if is_small else _compiled_walk()
        for block in blocks(len(X), self.width, _CELLS_IN_CACHE):
            walk(rows[block], self.roots, *nodes, total[block])
        return total


def _walk(
    X: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
) -> None:
    """All rows go down a tree together, a level at a time, which leaves no branch to mispredict."""
    current, active = np.empty(len(X), np.int64), np.empty(len(X), np.int64)
    for root in roots:
        for row in range(len(X)):
            current[row], active[row] = root, row
        count = len(X) if columns[root] != LEAF else 0
        while count:
            remaining = 0
            for row in active[:count]:
                node = current[row]
                is_left = X[row, columns[node]] <= thresholds[node]
                current[row] = node = right[node] + is_left * (left[node] - right[node])
                active[remaining] = row
                remaining += columns[node] != LEAF
            count = remaining
        for row in range(len(X)):
            for output in range(values.shape[1]):
                total[row, output] += values[current[row], output]


@cache
def _compiled_walk() -> Callable[..., None]:
    from numba import njit

    return njit(cache=True, nogil=True)(_walk)
