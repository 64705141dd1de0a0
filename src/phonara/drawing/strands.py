"""The long lines in a picture, each followed from end to end along its blackest path."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from skimage.morphology import remove_small_objects, skeletonize

from phonara.drawing.inks import Inks

_WIDEST_GAP, _WIDEST_BREAK = 0.012, 0.025
"""Between any two strokes, and between two ends. As shares of the picture's longer side."""
_MOST_POINTS = 150_000
_MOST_STRANDS = 12
_SHORTEST = 200


def find_strands(inks: Inks) -> list[np.ndarray]:
    """Longest first. Where pen and print make a loop, a spanning tree cuts it at the pen."""
    points = np.argwhere(skeletonize(remove_small_objects(inks.marked, max_size=20)))
    if not _SHORTEST <= len(points) <= _MOST_POINTS:
        return []
    side = max(inks.marked.shape)
    black = ndimage.maximum_filter(inks.black, 5)[tuple(points.T)]
    level = max(np.quantile(black, 0.9), 1e-3)
    strength = np.minimum(black / level, 1)
    to_print = KDTree(points[strength > 0.5]).query(points)[0] if strength.max() > 0.5 else 0
    penalty = 1 - strength + to_print / side * 20

    pairs = KDTree(points).query_pairs(_WIDEST_GAP * side, output_type="ndarray")
    touching = pairs[_lengths(points, pairs) < 1.5]
    ends = np.flatnonzero(np.bincount(touching.ravel(), minlength=len(points)) == 1)
    breaks = ends[KDTree(points[ends]).query_pairs(_WIDEST_BREAK * side, output_type="ndarray")]
    pairs = np.vstack([pairs, breaks[_lengths(points, breaks) > _WIDEST_GAP * side]])
    lengths = _lengths(points, pairs)
    costs = 0.01 + penalty[pairs].mean(axis=1) + np.maximum(lengths - 1.5, 0) * 0.15
    shape = (len(points), len(points))
    links = sparse.coo_array((costs, pairs.T.astype(np.int32)), shape)  # all that SciPy 1.14 takes
    tree = csgraph.minimum_spanning_tree(links).tocoo()
    steps = np.linalg.norm(points[tree.row] - points[tree.col], axis=1)
    weights = steps * (0.05 + np.minimum(strength[tree.row], strength[tree.col]))
    graph = sparse.csr_array((weights, (tree.row, tree.col)), shape)

    part_of = csgraph.connected_components(graph, directed=False)[1]
    sizes = np.bincount(part_of)
    largest = [each for each in np.argsort(-sizes)[:_MOST_STRANDS] if sizes[each] >= _SHORTEST]
    return [points[_longest_path(graph, int(np.argmax(part_of == each)))] for each in largest]


def _lengths(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)


def _longest_path(tree: sparse.csr_array, end: int) -> list[int]:
    """The farthest point from any point is one end, and the farthest from that is the other."""
    for _ in range(2):
        distances, before = csgraph.dijkstra(tree, False, end, return_predecessors=True)
        end = int(np.nan_to_num(distances, posinf=-1).argmax())
    path = [end]
    while before[path[-1]] >= 0:
        path.append(int(before[path[-1]]))
    return path
