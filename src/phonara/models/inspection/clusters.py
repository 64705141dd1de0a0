"""Exhibits of clusterings, and of the principal components in each cluster."""

from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from phonara.learn import ConsensusClusters, EMClusters, ScreePCA, SOMClusters
from phonara.models.inspection.parts import Inputs, find_part
from phonara.models.inspection.plot_data import Cells, Exhibit, Plot, Series

_QUANTILES_SHOWN = (0.002, 0.998)


def aic_curve(em: EMClusters, inputs: Inputs) -> list[Exhibit]:
    if len(em.aic_) < 2:
        return []
    plot = Plot("Clusters", "AIC", [Series("", *em.aic_.T)], chosen=em.n_clusters_)
    caption = (
        f"Lower is better. The dashed line is the number chosen, among those whose every cluster "
        f"holds {em.min_groups} people."
    )
    return [Exhibit("The number of clusters", caption, [plot])]


def _map(som: SOMClusters, inputs: Inputs) -> Cells:
    nodes, shape = som.codebook_.reshape(-1, som.n_features_in_), som.codebook_.shape[:2]
    positions = np.array(list(np.ndindex(*shape)))
    adjacent = np.abs(positions[:, None] - positions).sum(axis=2) == 1
    distances = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    distance = (distances * adjacent).sum(axis=1) / np.maximum(adjacent.sum(axis=1), 1)
    rows = np.zeros(shape, dtype=int)
    np.add.at(rows, tuple(som.positions_[som.predict(inputs.X)].T), 1)
    return Cells(_title(som), "Distance to neighbours", distance.reshape(shape), rows.astype(str))


def _maps(soms: list[SOMClusters], inputs: Inputs) -> list[Exhibit]:
    caption = "Each cell is a node, with its number of recordings. Dark ones lie far from the rest."
    return (
        [Exhibit("Self-organising maps", caption, [_map(each, inputs) for each in soms])]
        if soms
        else []
    )


def som_map(som: SOMClusters, inputs: Inputs) -> list[Exhibit]:
    return _maps([som], inputs)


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
    members = Exhibit(
        "The consensus and its members",
        "Agreement is the adjusted Rand index: 1 if two clusterings are the same, and 0 by chance.",
        columns=("Member", "Clusters", "Agreement with the consensus"),
        rows=rows,
    )
    soms = [each for each in consensus.clusterers_ if isinstance(each, SOMClusters)]
    return [*_maps(soms, inputs), members]


def cluster_rows(model: Any, inputs: Inputs) -> list[tuple[object, ...]]:
    """For each cluster: its number, recordings, people and principal components."""
    routes = model.routes(inputs.X)
    rows: list[tuple[object, ...]] = []
    for route, estimator in enumerate(model.estimators_):
        cluster = inputs.within(routes, route)
        pca = find_part(estimator, cluster, ScreePCA)[0] if len(cluster.X) else None
        components = "" if pca is None else pca.n_components_
        rows.append((route + 1, len(cluster.X), len(set(cluster.person)), components))
    return rows


CLUSTER_COLUMNS = ("Cluster", "Recordings", "People", "Components")


def clusters(model: Any, inputs: Inputs) -> list[Exhibit]:
    if inputs.X.shape[1] < 2:
        return []
    routes, scores = (
        model.routes(inputs.X),
        ScreePCA(min_components=2).fit_transform(inputs.X)[:, :2],
    )
    low, high = np.quantile(scores, _QUANTILES_SHOWN, axis=0, method="nearest")
    shown = ((scores >= low) & (scores <= high)).all(axis=1)
    x, y = scores.T
    series = [
        Series(str(route + 1), x[shown & (routes == route)], y[shown & (routes == route)], "dots")
        for route in np.unique(routes)
    ]
    return [
        Exhibit(
            "The clusters",
            "Recordings on the first two components of the whole table, without outliers.",
            [Plot("PC1", "PC2", series)],
            CLUSTER_COLUMNS,
            cluster_rows(model, inputs),
        )
    ]


def scree(pca: ScreePCA, inputs: Inputs) -> list[Exhibit]:
    eigenvalues = Series("", np.arange(len(pca.eigenvalues_)) + 1, pca.eigenvalues_)
    panels = [Plot("Component", "Variance", [eigenvalues], chosen=pca.n_components_)]
    if pca.n_components_ > 1:
        x, y = pca.transform(inputs.X)[:, :2].T
        panels.append(Plot("PC1", "PC2", [Series("", x, y, "dots")]))
    caption = "Scree plot, with the last component kept; and the recordings on the first two."
    return [Exhibit(f"Principal components{inputs.place}", caption, panels)]
