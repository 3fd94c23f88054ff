"""Self-describing context-based pixel ordering (Itani and Manohar, 2002)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Signal, alphabet, param

from .scan import Scan
lazy from .scpo_kernel import explore


@dataclass(frozen=True)
class Scpo(Scan):
    """Grows a frontier from the top left corner, always from its most similar pixel."""

    name = "scpo"
    closest_to: Literal["current", "start"] = param("start", "the pixel to be most similar to")

    def order(self, image: Signal) -> Array:
        height, width = image.shape
        unseen = np.full((height + 2, width + 2), -1, np.int32)
        unseen[1:-1, 1:-1] = image
        order = np.empty(image.size, np.int32)
        explore(
            unseen.ravel(),
            width,
            self.closest_to == "current",
            np.empty((image.size, 2), np.int32),
            np.empty(alphabet(image), np.int32),
            np.zeros(alphabet(image) // 64, np.uint64),
            order,
        )
        return order
