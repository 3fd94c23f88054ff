"""A tree of the items, from their distances."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
lazy from scipy.cluster.hierarchy import linkage
lazy from scipy.spatial.distance import squareform

from ncdx.interfaces import Array
from ncdx.tables import quoted

lazy from .joining import join_neighbours

Method = Literal["nj", "average", "complete", "single", "ward"]
METHODS = get_args(Method)
Branches = dict[int, dict[int, float]]
"""An unrooted tree: each node's neighbours, with the lengths to them. The items come first."""


@dataclass(frozen=True)
class Dendrogram:
    """Nodes in preorder: the root is first, and each parent comes before its children."""

    parent: list[int]
    length: list[float]
    item: list[int | None]
    """A leaf's item number."""

    @property
    def leaves(self) -> list[int]:
        """The item numbers, from the first leaf to the last."""
        return [item for item in self.item if item is not None]

    def spans(self) -> tuple[Array, Array]:
        """Where each node's items start and end in `leaves`."""
        sizes = np.array([item is not None for item in self.item], int)
        starts = np.cumsum(sizes) - sizes
        for node in range(len(sizes) - 1, 0, -1):
            sizes[self.parent[node]] += sizes[node]
        return starts, starts + sizes

    def depths(self) -> Array:
        depths = np.zeros(len(self.parent))
        for node in range(1, len(depths)):
            depths[node] = depths[self.parent[node]] + self.length[node]
        return depths

    def newick(self, names: Sequence[str]) -> str:
        children: list[list[str]] = [[] for _ in self.parent]
        for node in reversed(range(len(self.parent))):
            item = self.item[node]
            text = (
                f"({','.join(reversed(children[node]))})" if item is None else quoted(names[item])
            )
            children[node].clear()
            if node:
                children[self.parent[node]].append(f"{text}:{self.length[node]:.6f}")
        return text + ";\n"


def symmetric(matrix: Array, order: Sequence[int] | Array) -> Array:
    """A copy in that order, as clustering needs it: symmetric, from 0 up, and 0 on the diagonal."""
    arranged = matrix[np.ix_(np.asarray(order), np.asarray(order))]
    distances: Array = np.maximum(0, arranged + arranged.T, dtype=float) / 2
    np.fill_diagonal(distances, 0)
    return distances


def cluster(matrix: Array, order: Array, method: Method) -> Dendrogram:
    """`order` is the order in which items are offered, and so settles ties."""
    distances = symmetric(matrix, order)
    if method == "nj" and len(order) > 2:
        parents, lengths = join_neighbours(distances)
        branches = _branches(zip(range(len(parents) - 1), parents.tolist(), lengths, strict=False))
        return _rooted(branches, _split_at_midpoint(branches, len(order)), order)
    joins = linkage(squareform(distances, checks=False), "average" if method == "nj" else method)
    heights = np.concatenate([np.zeros(len(order)), joins[:, 2] / 2])
    branches = _branches(
        (child, node, heights[node] - heights[child])
        for node, children in enumerate(joins[:, :2].astype(int).tolist(), len(order))
        for child in children
    )
    return _rooted(branches, len(heights) - 1, order)


def _branches(edges: Iterable[tuple[int, int, float]]) -> Branches:
    branches: Branches = {}
    for a, b, length in edges:
        branches.setdefault(a, {})[b] = branches.setdefault(b, {})[a] = max(0.0, float(length))
    return branches


def _walk(branches: Branches, start: int) -> dict[int, tuple[int, float]]:
    """In preorder from `start`: each node's parent, and its distance from `start`."""
    reached, waiting = {}, [(start, start, 0.0)]
    while waiting:
        node, parent, depth = waiting.pop()
        reached[node] = parent, depth
        onward = reversed(branches[node].items())
        waiting += [(child, node, depth + length) for child, length in onward if child != parent]
    return reached


def _split_at_midpoint(branches: Branches, items: int) -> int:
    """The node halfway between the two leaves that are furthest apart. It is added if need be."""
    end = 0
    for _ in range(2):  # the leaf furthest from any leaf ends a longest path
        start, reached = end, _walk(branches, end)
        end = max((leaf for leaf in range(items) if leaf != start), key=lambda n: reached[n][1])
    half, path = reached[end][1] / 2, [end]
    while path[-1] != start:
        path.append(reached[path[-1]][0])
    far, near = next(edge for edge in pairwise(path) if reached[edge[1]][1] <= half)
    to_near, to_far = half - reached[near][1], reached[far][1] - half
    for node, gap in ((near, to_near), (far, to_far)):
        if node >= items and gap < 1e-12:
            return node
    middle = len(branches)
    del branches[near][far], branches[far][near]
    branches[middle] = {near: to_near, far: to_far}
    branches[near][middle], branches[far][middle] = to_near, to_far
    return middle


def _rooted(branches: Branches, root: int, order: Array) -> Dendrogram:
    reached = _walk(branches, root)
    number = {node: at for at, node in enumerate(reached)}
    return Dendrogram(
        [number[parent] for parent, _ in reached.values()],
        [branches[node].get(parent, 0.0) for node, (parent, _) in reached.items()],
        [int(order[node]) if node < len(order) else None for node in reached],
    )
