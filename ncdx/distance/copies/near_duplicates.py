"""Pairs of items that are nearly the same."""

from typing import NamedTuple

import numpy as np

from ncdx.distance.space import MetricSpace
from ncdx.interfaces import Array

_NEIGHBOURS = 20


class NearDuplicate(NamedTuple):
    score: float
    distance: float
    first: int
    second: int


def near_duplicates(space: MetricSpace, order: Array, threshold: float) -> list[NearDuplicate]:
    """The pairs that score at most `threshold`, best first.

    No fixed distance means "the same", since a real compressor leaves an item far from itself.
    So a pair scores 0 at its items' self-distance, and 1 at the distance of their 20th neighbours
    (or at 1, if that is further).
    """
    numbers, k = np.arange(len(order)), min(_NEIGHBOURS, len(order) - 1)
    positions, distances = space.nearest(order, order, k, (numbers, numbers))
    own = space.matched(order, order)
    unrelated = np.maximum(distances[:, -1], 1 if k < _NEIGHBOURS else 0)
    floor = (own[:, None] + own[positions]) / 2
    span = np.maximum((unrelated[:, None] + unrelated[positions]) / 2 - floor, 1e-9)
    scores = np.maximum(0, (distances - floor) / span)
    found = set()
    for row, rank in np.argwhere(scores <= threshold):
        pair = sorted(order[[row, positions[row, rank]]].tolist())
        found.add(NearDuplicate(float(scores[row, rank]), float(distances[row, rank]), *pair))
    # With distance.order=forward, a pair has a score from either side.
    return sorted({each[2:]: each for each in sorted(found, reverse=True)}.values())
