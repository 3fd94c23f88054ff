from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array

from .scan import FixedScan


@dataclass(frozen=True)
class ZOrder(FixedScan):
    """Morton order: quadrants in a Z, recursively, skipping what lies outside the image."""

    name = "zorder"

    def path(self, height: int, width: int) -> Array:
        return np.argsort(_spread_bits(height)[:, None] << 1 | _spread_bits(width), axis=None)


def _spread_bits(count: int) -> Array:
    """0..count-1, each with a zero put before every bit."""
    numbers, spread = np.arange(count), np.zeros(count, np.int64)
    for bit in range(count.bit_length()):
        spread |= (numbers >> bit & 1) << 2 * bit
    return spread
