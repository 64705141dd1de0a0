"""Balanced minimum cuts of the graph (CSPA) and the hypergraph (HGPA) that clusterings make.

A vertex is a set of rows that no clustering tells apart. `incidence`, of shape (vertices,
clusters), says which clusters of all the clusterings each is in, and `sizes` how many rows it has.
There are more vertices than parts.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

_IMBALANCE = 0.05  # Strehl and Ghosh's allowance
_TOTAL_WEIGHT = 2**28  # Mt-KaHyPar adds weights up in 32 bits


def cut_graph(incidence: sparse.csr_array, sizes: np.ndarray, parts: int, seed: int) -> np.ndarray:
    """Two rows are joined by the number of clusterings that put them together."""
    shared = sparse.triu(incidence @ incidence.T, k=1, format="coo")
    weights = shared.data * sizes[shared.row].astype(float) * sizes[shared.col]
    weights = np.ceil(weights * min(1, _TOTAL_WEIGHT / max(weights.sum(), 1))).astype(int)
    edges = list(zip(shared.row.tolist(), shared.col.tolist(), strict=True))
    engine, context = _prepare(parts, "CUT", seed)
    graph = engine.create_graph(
        context, len(sizes), len(edges), edges, _capped(sizes, parts), weights.tolist()
    )
    return np.array(graph.partition(context).get_partition())


def cut_hypergraph(
    incidence: sparse.csr_array, sizes: np.ndarray, parts: int, seed: int
) -> np.ndarray:
    """Each cluster is a hyperedge, and costs 1 for each further part that it spans."""
    edges = incidence.T.tolil().rows.tolist()
    engine, context = _prepare(parts, "KM1", seed)
    hypergraph = engine.create_hypergraph(
        context, len(sizes), len(edges), edges, _capped(sizes, parts), [1] * len(edges)
    )
    return np.array(hypergraph.partition(context).get_partition())


def _capped(sizes: np.ndarray, parts: int) -> list[int]:
    """A vertex cannot be split, so one that is larger than a part counts as exactly one part."""
    ranked = np.sort(sizes)[::-1]
    rest = ranked[::-1].cumsum()[::-1][:parts]
    share = (rest / np.arange(parts, 0, -1)).min()
    return np.minimum(sizes, int(share)).tolist()


def _prepare(parts: int, objective: str, seed: int) -> tuple[Any, Any]:
    import mtkahypar

    # The other presets ignore the seed.
    context = _engine().context_from_preset(mtkahypar.PresetType.DETERMINISTIC)
    context.set_partitioning_parameters(parts, _IMBALANCE, getattr(mtkahypar.Objective, objective))
    context.logging = False
    mtkahypar.set_seed(seed % 2**31)
    return _engine(), context


@cache
def _engine() -> Any:
    import mtkahypar

    return mtkahypar.initialize(1, False)
