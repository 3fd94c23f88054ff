"""The two ways from an image to a string: a scan, or a tree."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .arrays import Array, Signal
from .component import Component
from .parameters import param


@dataclass(frozen=True)
class Linearizer(Component, ABC):
    """Scans a grey image into a string. Colour images are scanned a channel at a time."""

    kind = "linearizer"

    @abstractmethod
    def linearize(self, image: Signal) -> Signal:
        """Each pixel once."""

    def order(self, image: Signal) -> Array | None:
        """The flat index of each pixel in visiting order, for pictures; None if unknown."""
        return None


@dataclass(frozen=True, eq=False)
class Tree:
    """Nested regions of an image. The root is its own parent, and covers the image."""

    parent: Array
    area: Array
    owner: Array
    """For each pixel, the smallest node that contains it."""
    amplitude: Array | None = None
    """If given: a pixel's value is the sum of these over the nodes that contain it."""

    @property
    def root(self) -> int:
        return int(np.argmax(self.parent == np.arange(len(self.parent))))

    def path_sums(self, values: Array) -> Array:
        """For each node, the sum of `values` over itself and its ancestors."""
        root, above = self.root, self.parent
        sums = np.array(values, np.result_type(values, np.int64))
        sums[root] = 0
        # Pointer jumping: a tree 100,000 levels deep takes 17 rounds.
        for _ in range(len(above).bit_length()):
            sums, above = sums + sums[above], above[above]
        total: Array = sums + values[root]
        return total

    def subtree(self, node: int) -> Array:
        """Which nodes are `node` or lie beneath it."""
        return self.path_sums(np.arange(len(self.parent)) == node) > 0

    def pixels(self, node: int) -> Array:
        """A node's region, as a boolean image."""
        region: Array = self.subtree(node)[self.owner]
        return region


@dataclass(frozen=True)
class FeatureTree(Component, ABC):
    """Builds a tree from a grey image. The fields here say how any tree becomes a string."""

    kind = "tree"

    areas: Literal["ratio", "absolute"] = param(
        "ratio", "a node's area over its parent's, or as is"
    )
    bins: int | Literal["auto"] = param("auto", "maximum-entropy bins for the areas", 1, 65535)
    substring: bool = param(False, "keep only the subtree that best covers the item's mask")

    @abstractmethod
    def build(self, image: Signal) -> Tree: ...
