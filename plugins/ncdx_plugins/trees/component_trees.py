"""Max-trees and min-trees."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ncdx.interfaces import FeatureTree, Signal, Tree, param

lazy from .component_kernel import nest_components


@dataclass(frozen=True)
class ComponentTree(FeatureTree):
    bright: ClassVar[bool]
    connectivity: Literal[4, 8] = param(4, "the neighbours of a pixel")

    def build(self, image: Signal) -> Tree:
        values = image.ravel()
        heights = values if self.bright else ~values
        # Nodes are numbered in this order, which settles ties in a tree string.
        highest_first = np.argsort(heights, kind="stable")[::-1].copy()
        owner, parent, area, pixel = nest_components(
            heights, highest_first, image.shape[1], self.connectivity
        )
        levels = values[pixel].astype(np.int64)
        amplitude = levels - levels[parent]
        amplitude[-1] = levels[-1]
        return Tree(parent, area, owner.reshape(image.shape), amplitude)


@dataclass(frozen=True)
class MaxTree(ComponentTree):
    """The nested bright regions at every threshold."""

    name = "maxtree"
    bright = True


@dataclass(frozen=True)
class MinTree(ComponentTree):
    """The nested dark regions at every threshold."""

    name = "mintree"
    bright = False
