"""Whether two aligned pictures show one scene.

Bits alone cannot tell: a bold caption on two plain photos holds most of the bits of both.
"""

import numpy as np

from ncdx.filters import detail, smoothed
from ncdx.interfaces import Array

_CELLS = 10
_LEAST_CELLS = 30  # with fewer, any two simple strokes would agree
_LEAST_OVERLAP = 0.3
_LEAST_AGREEMENT = 0.65
_FAINTEST = 0.3  # grey levels of detail in a cell


def same_scene(*overlays: tuple[Array, Array]) -> bool:
    """Each overlay is a picture, and the other laid over it with NaN where that has ended."""
    overlaps = [np.isfinite(reference).mean() for _, reference in overlays]
    if min(overlaps) < _LEAST_OVERLAP:
        return False
    return max(agreement(*overlay) for overlay in overlays) >= _LEAST_AGREEMENT


def agreement(plane: Array, reference: Array) -> float:
    """Of the cells in which either has detail, the share in which it is the same detail."""
    if min(plane.shape) < 8:
        return 0.0
    ours, theirs = detail(smoothed(plane)), detail(smoothed(reference))
    inside = np.isfinite(theirs)
    ours, theirs = np.where(inside, ours, 0), np.where(inside, theirs, 0)
    cell = max(4, round(np.sqrt(ours.size) / _CELLS))
    rows, columns = (np.arange(0, length, cell) for length in ours.shape)
    layers = np.stack([inside, ours * ours, theirs * theirs, ours * theirs])
    counts, own, other, shared = np.add.reduceat(np.add.reduceat(layers, rows, 1), columns, 2)
    busy = (np.maximum(own, other) > counts * _FAINTEST**2) & (counts >= cell * cell / 2)
    alike = shared > 0.75 * np.sqrt(own * other)
    # A bar or a corner that was filled in hides the scene, and only half speaks against it.
    blank = np.minimum(own, other) < 0.002 * np.maximum(own, other)
    votes = np.where(blank & ~alike, 0.5, 1)[busy]
    return float(np.sum(busy & alike) / max(votes.sum(), _LEAST_CELLS))
