"""A clustering as a dendrogram, as a heat map in the same order, and as a map of two dimensions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy from scipy.linalg import eigh

from ncdx.data.names import natural
from ncdx.interfaces import Array
from ncdx.reporting.figures import Branching, Chart, Figure, Series
lazy from ncdx.reporting.canvas import heat_map

from .dendrogram import Dendrogram

_MOST_COLOURS = 40
_MOST_POINTS = 3000


def branching(tree: Dendrogram, names: Sequence[str]) -> Figure:
    """`names` are by item number."""
    count, is_leaf = len(tree.parent), np.array([item is not None for item in tree.item])
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    low[is_leaf] = high[is_leaf] = np.arange(is_leaf.sum())
    for node in range(count - 1, 0, -1):
        above, middle = tree.parent[node], (low[node] + high[node]) / 2
        low[above], high[above] = min(low[above], middle), max(high[above], middle)
    places = np.column_stack([tree.depths(), (low + high) / 2])
    leaves = [names[item] for item in tree.leaves]
    return Branching("dendrogram", "The tree", places, list(map(int, tree.parent)), leaves)


def coordinates(distances: Array) -> Array:
    """Two for each item, by classical multidimensional scaling."""
    squares, count = distances**2, len(distances)
    products = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()) / 2
    values, vectors = eigh(products, subset_by_index=(count - 2, count - 1), overwrite_a=True)
    points = vectors[:, ::-1] * np.sqrt(np.maximum(0, values[::-1]))
    # An axis could point either way, so its furthest point is put on the positive side.
    signed: Array = points * np.sign(points[abs(points).argmax(axis=0), [0, 1]])
    return signed


def item_coordinates(distances: Array, copies: Array) -> Array:
    """Copies share one point, since each set of them would take an axis for itself."""
    _, firsts, sets = np.unique(copies, return_index=True, return_inverse=True)
    if len(firsts) < 2:
        return coordinates(distances)
    points: Array = coordinates(distances[np.ix_(firsts, firsts)])[sets]
    return points


def item_map(points: Array, groups: Sequence[str], grouped_by: str) -> Figure:
    points, named = points[:_MOST_POINTS], np.array(groups[:_MOST_POINTS])
    names, sizes = np.unique(named, return_counts=True)
    largest = sorted(names[np.argsort(-sizes, kind="stable")[:_MOST_COLOURS]].tolist(), key=natural)
    series = [Series(name, *points[named == name].T) for name in largest]
    if len(names) > len(largest):
        series.append(Series("all others", *points[~np.isin(named, largest)].T))
    return Chart(
        f"map_by_{grouped_by}",
        f"The items in two dimensions, by {grouped_by}",
        "first coordinate",
        "second coordinate",
        series,
        joined=False,
        of_jobs=False,
        note="Classical multidimensional scaling of the distances.",
    )


def draw_heat_map(path: Path, tree: Dendrogram, matrix: Array, names: Sequence[str]) -> None:
    arranged, labels = matrix[np.ix_(tree.leaves, tree.leaves)], [names[at] for at in tree.leaves]
    arranged[arranged == 0] = np.nan  # zeros would take up the whole scale
    heat_map(path, arranged, (labels, labels), "Distances, in the order of the tree; 0 is blank")
