"""The range that data really uses. Hot, no-data and missing values have no say in it."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from ncdx.digests import digest
from ncdx.interfaces import Array

_SAMPLE_VALUES = 200_000
_SAMPLE_ITEMS = 64
_FEW_VALUES, _FEW_LEVELS = 32, 6


def usable_range(values: Array) -> tuple[float, float]:
    """The least and the greatest value that belong with the rest; (0, 0) if none is finite."""
    sample = values.ravel()[:: 1 + values.size // _SAMPLE_VALUES | 1].astype(float)
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return 0.0, 0.0
    low, high = -np.inf, np.inf
    # A no-data value may cover most of an item, but it is only one of its distinct levels.
    levels = np.unique(sample)
    if len(levels) >= _FEW_LEVELS:
        low, high = _fences(levels, tail=0.25, margin=4)
        sample = sample[(sample >= low) & (sample <= high)]
    if len(sample) >= _FEW_VALUES:
        near_low, near_high = _fences(sample, tail=0.002, margin=0.25)
        if near_low < near_high:
            low, high = max(low, near_low), min(high, near_high)
    usable = values[np.isfinite(values) & (values >= low) & (values <= high)]
    return float(usable.min()), float(usable.max())


def _fences(values: Array, tail: float, margin: float) -> tuple[float, float]:
    """The ends, without a share of the values at each, and moved out by some of their span."""
    dropped = math.ceil(tail * len(values))
    low, high = np.partition(values, [dropped, -1 - dropped])[[dropped, -1 - dropped]]
    return low - margin * (high - low), high + margin * (high - low)


def content_sample(items: Sequence[Array]) -> list[Array]:
    """A few of the items, whatever their order. One more item seldom changes which."""
    return heapq.nsmallest(_SAMPLE_ITEMS, (item for item in items if item.size), key=digest)


def common_range(items: Sequence[Array]) -> tuple[float, float]:
    """A range that holds all but the widest few of the items."""
    ranges = [usable_range(item) for item in content_sample(items)] or [(0.0, 0.0)]
    lows, highs = np.sort(ranges, axis=0).T
    dropped = math.ceil(len(ranges) / 5) if len(ranges) > 2 else 0
    return float(lows[dropped]), float(highs[-1 - dropped])


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """To round numbers, so that a small change in the data seldom moves the range at all."""
    if high <= low:
        return low, low + 1
    step = 2.0 ** math.floor(math.log2(high - low)) / 4
    return math.floor(low / step) * step, math.ceil(high / step) * step
