"""Flat clusters, by cutting a tree."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
lazy from sklearn.metrics import silhouette_score

from ncdx.data.indexed import IndexedDataset
from ncdx.interfaces import Array

from .dendrogram import Dendrogram, Method, cluster, symmetric

_MOST_TRIED = 30


def item_clusters(
    indexed: IndexedDataset, tree: Dendrogram, matrix: Array, method: Method, count: int | None
) -> Array:
    """`flat_clusters` with each set of copies counted once.

    Unlike items are all about equally far apart, so two copies would be the tightest cluster.
    """
    _, firsts, sets = np.unique(
        indexed.copies[indexed.order], return_index=True, return_inverse=True
    )
    if len(firsts) == 1:
        return flat_clusters(tree, matrix, method, count or 1)
    if len(firsts) == len(matrix) or len(firsts) < (count or 0):
        return flat_clusters(tree, matrix, method, count)
    distinct = indexed.order[firsts]
    between = matrix[np.ix_(distinct, distinct)]
    of_sets = flat_clusters(cluster(between, np.argsort(firsts), method), between, method, count)
    clusters: Array = of_sets[sets][np.argsort(indexed.order)]
    return clusters


def flat_clusters(tree: Dendrogram, matrix: Array, method: Method, count: int | None) -> Array:
    """Each item's cluster, from 1, in the order of the tree.

    Without a `count`, it is the one up to 30 that gives the best silhouette.
    """
    distances = symmetric(matrix, tree.leaves)
    cuts = _tightest_cuts(tree, distances) if method == "nj" else _highest_cuts(tree)
    if count:
        chosen = next(islice(cuts, count - 1, None))
    else:
        chosen = max(islice(cuts, 1, _MOST_TRIED), key=lambda cut: silhouette(distances, cut))
    _, firsts, numbers = np.unique(chosen, return_index=True, return_inverse=True)
    clusters: Array = 1 + np.argsort(np.argsort(firsts))[numbers][np.argsort(tree.leaves)]
    return clusters


def silhouette(distances: Array, clusters: Array) -> float:
    if not 1 < len(np.unique(clusters)) < len(clusters):
        return 0.0
    return float(silhouette_score(distances, clusters, metric="precomputed"))


def _highest_cuts(tree: Dendrogram) -> Iterator[Array]:
    """One cluster, then two, and so on: a linkage's joins, undone from the last."""
    (starts, ends), depths = tree.spans(), tree.depths()
    clusters = np.zeros(len(tree.leaves), int)
    yield clusters.copy()
    for node in sorted(np.flatnonzero(ends - starts > 1), key=depths.__getitem__):
        clusters[starts[node + 1] : ends[node + 1]] = clusters.max() + 1  # its first child
        yield clusters.copy()


def _tightest_cuts(tree: Dendrogram, distances: Array) -> Iterator[Array]:
    """Each time cut the branch that most lowers the scatter within clusters.

    A neighbour-joining tree has no heights to cut at, and its longest branches lead to outliers.
    """
    squares, spans = distances**2, tree.spans()
    clusters = np.zeros(len(distances), int)
    best = [_best_cut(np.arange(len(clusters)), squares, spans)]
    yield clusters.copy()
    for number in range(1, len(clusters)):
        divided = max(range(number), key=lambda each: best[each][0])
        clusters[best[divided][1]] = number
        best[divided], added = (
            _best_cut(np.flatnonzero(clusters == each), squares, spans)
            for each in (divided, number)
        )
        best.append(added)
        yield clusters.copy()


def _best_cut(members: Array, squares: Array, spans: tuple[Array, Array]) -> tuple[float, Array]:
    """The fall in scatter, and the members on one side of the branch."""
    count = len(members)
    starts, ends = (np.searchsorted(members, side) for side in spans)
    divides = (ends > starts) & (ends - starts < count)
    if not divides.any():
        return -np.inf, members
    starts, ends = starts[divides], ends[divides]
    sums = np.pad(squares[np.ix_(members, members)].cumsum(axis=0).cumsum(axis=1), (1, 0))
    inside = sums[ends, ends] - 2 * sums[starts, ends] + sums[starts, starts]
    outside = sums[-1, -1] - 2 * (sums[ends, -1] - sums[starts, -1]) + inside
    falls = sums[-1, -1] / count - inside / (ends - starts) - outside / (count - ends + starts)
    best = int(np.argmax(falls))
    return float(falls[best]), members[starts[best] : ends[best]]
