"""Exhibits of clusterings, and of the principal components in each cluster."""

from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from phonara.learn import ConsensusClusters, EMClusters, ScreePCA, SOMClusters
from phonara.models.inspection.parts import Inputs, find_part
from phonara.models.inspection.plot_data import Exhibit, Heatmap, Plot, Series

CLUSTER_COLUMNS = ("Cluster", "Recordings", "People", "Components")

_QUANTILES_SHOWN = (0.002, 0.998)


def aic_curve(em: EMClusters, inputs: Inputs) -> list[Exhibit]:
    if len(em.aic_) < 2:
        return []
    plot = Plot("Clusters", "AIC", [Series("", *em.aic_.T)], chosen=em.n_clusters_)
    caption = (
        "Lower is better. The dashed line is the number chosen, among those with at least "
        f"{em.min_groups} people in every cluster."
    )
    return [Exhibit("The number of clusters", caption, [plot])]


def _u_matrix(som: SOMClusters, inputs: Inputs) -> Heatmap:
    nodes, shape = som.codebook_.reshape(-1, som.n_features_in_), som.codebook_.shape[:2]
    positions = np.array(list(np.ndindex(*shape)))
    adjacent = np.abs(positions[:, None] - positions).sum(axis=2) == 1
    distances = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    distance = (distances * adjacent).sum(axis=1) / np.maximum(adjacent.sum(axis=1), 1)
    hits = np.zeros(shape, dtype=int)
    np.add.at(hits, tuple(som.positions_[som.predict(inputs.X)].T), 1)
    return Heatmap(_title(som), "Distance to neighbours", distance.reshape(shape), hits.astype(str))


def som_maps(model: SOMClusters | ConsensusClusters, inputs: Inputs) -> list[Exhibit]:
    members = getattr(model, "clusterers_", [model])
    panels = [_u_matrix(each, inputs) for each in members if isinstance(each, SOMClusters)]
    caption = "U-matrix, with each node's number of recordings. Dark nodes are far from the rest."
    return [Exhibit("Self-organising maps", caption, panels)] if panels else []


def _title(clusterer: Any) -> str:
    if isinstance(clusterer, SOMClusters):
        return "SOM {}x{}".format(*clusterer.shape)
    if isinstance(clusterer, EMClusters):
        return f"EM {clusterer.n_clusters_}"
    return type(clusterer).__name__


def consensus_members(consensus: ConsensusClusters, inputs: Inputs) -> list[Exhibit]:
    labels = consensus.predict(inputs.X)
    rows = [
        (_title(each), len(set(member)), f"{adjusted_rand_score(labels, member):.2f}")
        for each in consensus.clusterers_
        for member in [each.predict(inputs.X)]
    ]
    caption = "Agreement is the adjusted Rand index: 1 for equal clusterings, and 0 by chance."
    columns = ("Member", "Clusters", "Agreement with the consensus")
    return [Exhibit("The consensus and its members", caption, columns=columns, rows=rows)]


def cluster_rows(model: Any, inputs: Inputs) -> list[tuple[object, ...]]:
    """A row of `CLUSTER_COLUMNS` for each cluster."""
    routes = model.routes(inputs.X)
    rows: list[tuple[object, ...]] = []
    for route, estimator in enumerate(model.estimators_):
        cluster = inputs.in_cluster(routes, route)
        pca = find_part(estimator, cluster, ScreePCA)[0] if len(cluster.X) else None
        components = "" if pca is None else pca.n_components_
        rows.append((route + 1, len(cluster.X), len(set(cluster.person)), components))
    return rows


def clusters(model: Any, inputs: Inputs) -> list[Exhibit]:
    if inputs.X.shape[1] < 2:
        return []
    routes = model.routes(inputs.X)
    scores = ScreePCA(min_components=2).fit_transform(inputs.X)[:, :2]
    low, high = np.quantile(scores, _QUANTILES_SHOWN, axis=0, method="nearest")
    shown = ((scores >= low) & (scores <= high)).all(axis=1)
    (x, y), own = scores[shown].T, routes[shown]
    series = [
        Series(str(route + 1), x[own == route], y[own == route], "scatter")
        for route in np.unique(routes)
    ]
    caption = "Recordings on the first two components of the whole table, without outliers."
    panels = [Plot("PC1", "PC2", series)]
    return [Exhibit("The clusters", caption, panels, CLUSTER_COLUMNS, cluster_rows(model, inputs))]


def scree(pca: ScreePCA, inputs: Inputs) -> list[Exhibit]:
    eigenvalues = Series("", np.arange(len(pca.eigenvalues_)) + 1, pca.eigenvalues_)
    panels = [Plot("Component", "Variance", [eigenvalues], chosen=pca.n_components_)]
    if pca.n_components_ > 1:
        x, y = pca.transform(inputs.X)[:, :2].T
        panels.append(Plot("PC1", "PC2", [Series("", x, y, "scatter")]))
    caption = "Scree plot, with the last component kept; and the recordings on the first two."
    return [Exhibit(f"Principal components{inputs.title_suffix}", caption, panels)]
