"""Max-trees and min-trees, from Higra."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ncdx.interfaces import FeatureTree, Signal, Tree, param


@dataclass(frozen=True)
class ComponentTree(FeatureTree):
    libraries = ("higra",)
    builder: ClassVar[str]
    connectivity: Literal[4, 8] = param(4, "the neighbours of a pixel")

    def build(self, image: Signal) -> Tree:
        import higra

        graph = getattr(higra, f"get_{self.connectivity}_adjacency_implicit_graph")(image.shape)
        tree, levels = getattr(higra, self.builder)(graph, image)
        # Higra's first nodes are the pixels.
        above = tree.parents() - image.size
        parent, levels = above[image.size :], levels[image.size :].astype(np.int64)
        amplitude = levels - levels[parent]
        amplitude[-1] = levels[-1]
        area = higra.accumulate_sequential(tree, np.ones(image.size), higra.Accumulators.sum)
        owner = above[: image.size].reshape(image.shape)
        return Tree(parent, area[image.size :].astype(np.int64), owner, amplitude)


@dataclass(frozen=True)
class MaxTree(ComponentTree):
    """The nested bright regions at every threshold."""

    name = "maxtree"
    builder = "component_tree_max_tree"


@dataclass(frozen=True)
class MinTree(ComponentTree):
    """The nested dark regions at every threshold."""

    name = "mintree"
    builder = "component_tree_min_tree"
