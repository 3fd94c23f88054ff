"""The Hilbert curve on any rectangle, by the splitting rule of Jakub Červený's "gilbert"."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ncdx.interfaces import Array

from .scan import FixedScan


@dataclass(frozen=True)
class Hilbert(FixedScan):
    """The Hilbert curve, generalised so that every step goes to a touching pixel."""

    name = "hilbert"

    def path(self, height: int, width: int) -> Array:
        @cache
        def curve(length: int, breadth: int, along: int, across: int) -> Array:
            """Offsets through a block, from one corner to the next one `along` its length."""
            if breadth == 1 or length == 1:
                return np.arange(length * breadth) * (along if breadth == 1 else across)
            if 2 * length > 3 * breadth:
                first = _even_half(length)
                rest = curve(length - first, breadth, along, across) + first * along
                return np.concatenate([curve(first, breadth, along, across), rest])
            rise, half = _even_half(breadth), length // 2
            outward = curve(rise, half, across, along)
            over = curve(length, breadth - rise, along, across) + rise * across
            corner = (length - 1) * along + (rise - 1) * across
            return np.concatenate(
                [outward, over, corner - curve(rise, length - half, across, along)]
            )

        return curve(width, height, 1, width) if width >= height else curve(height, width, width, 1)


def _even_half(side: int) -> int:
    """About half; even if possible, since a block of odd length forces a diagonal step."""
    half = side // 2
    return half + half % 2 if side > 2 else half
