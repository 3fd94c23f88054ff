"""A tree of the items, from their distances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array
from ncdx.tables import quoted

METHODS = ("nj", "average", "complete", "single")


@dataclass(frozen=True)
class Dendrogram:
    """Nodes in preorder: the root is first, and each parent comes before its children."""

    parent: list[int]
    length: list[float]
    item: list[int | None]
    """A leaf's item number."""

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


def cluster(matrix: Array, order: Array, method: str) -> Dendrogram:
    """`order` is the order in which items are offered, and so settles ties."""
    from scipy.cluster.hierarchy import linkage
    from skbio import DistanceMatrix, TreeNode
    from skbio.tree import nj

    arranged = matrix[np.ix_(order, order)]
    distances = DistanceMatrix(np.maximum(0, arranged + arranged.T) / 2, list(map(str, order)))
    if method == "nj" and len(order) > 2:
        tree = nj(distances)
        tree = tree.root_at_midpoint(reset=True) if matrix.any() else tree
    else:
        joins = linkage(distances.condensed_form(), "average" if method == "nj" else method)
        tree = TreeNode.from_linkage_matrix(joins, list(distances.ids))
    nodes = list(tree.preorder())
    number = {id(node): at for at, node in enumerate(nodes)}
    return Dendrogram(
        [number.get(id(node.parent), 0) for node in nodes],
        [max(0.0, node.length or 0.0) for node in nodes],
        [int(node.name) if node.is_tip() else None for node in nodes],
    )
