"""The sieve tree of Lan and Harvey (2005), section 3."""

from dataclasses import dataclass
from typing import Literal

from ncdx.interfaces import FeatureTree, Signal, Tree, param

lazy from .sieving import sieve


@dataclass(frozen=True)
class Sieve(FeatureTree):
    """Removes extrema in order of area. Each is a granule, and granules nest into a tree."""

    name = "sieve"
    mode: Literal["M", "N"] = param("M", "at each area, M removes maxima first and N minima")
    connectivity: Literal[4, 8] = param(4, "the neighbours of a pixel")

    def build(self, image: Signal) -> Tree:
        return sieve(image, self.connectivity, maxima_first=self.mode == "M")
