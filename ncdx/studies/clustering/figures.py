"""A clustering, as a dendrogram and as a heat map in the same order."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from ncdx.interfaces import Array
from ncdx.reporting.canvas import figure, heat_map, short

from .dendrogram import Dendrogram

_MOST_NAMES = 300


def draw_dendrogram(path: Path, tree: Dendrogram, names: Sequence[str]) -> None:
    count = len(tree.parent)
    leaves = {node: item for node, item in enumerate(tree.item) if item is not None}
    x, low, high = np.zeros(count), np.full(count, np.inf), np.full(count, -np.inf)
    low[list(leaves)] = high[list(leaves)] = np.arange(len(leaves))
    for node in range(1, count):
        x[node] = x[tree.parent[node]] + tree.length[node]
    for node in range(count - 1, 0, -1):
        above, middle = tree.parent[node], (low[node] + high[node]) / 2
        low[above], high[above] = min(low[above], middle), max(high[above], middle)
    y = (low + high) / 2
    elbows = [
        [(x[above], y[above]), (x[above], y[node]), (x[node], y[node])]
        for node, above in enumerate(tree.parent)
    ]
    named = len(leaves) <= _MOST_NAMES
    with figure(path, 9, 1 + 0.17 * len(leaves) if named else 14) as drawing:
        axes = drawing.subplots()
        axes.add_collection(LineCollection(elbows, colors="0.2", linewidths=1 if named else 0.3))
        for node, item in leaves.items() if named else ():
            axes.text(x[node], y[node], f" {short(names[item])}", va="center")
        axes.set(
            xlim=(-0.01 * x.max(), x.max() or 1),
            ylim=(len(leaves), -1),
            yticks=[],
            xlabel="distance from the root",
        )
        axes.spines.left.set_visible(False)


def draw_heat_map(path: Path, tree: Dendrogram, matrix: Array, names: Sequence[str]) -> None:
    order = [item for item in tree.item if item is not None]
    arranged, labels = matrix[np.ix_(order, order)], [names[item] for item in order]
    np.fill_diagonal(arranged, np.nan)  # its zeros would take up the whole scale
    heat_map(path, arranged, (labels, labels), "NCD, in the order of the tree", colours="viridis")
