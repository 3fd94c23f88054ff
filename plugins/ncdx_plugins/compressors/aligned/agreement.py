"""Whether two aligned pictures show one scene.

Bits alone cannot tell: a bold caption on two plain photos holds most of the bits of both, and so
does the printing on two forms that were filled in differently.
"""

from typing import NamedTuple

import numpy as np

from ncdx.filters import detail, smoothed
from ncdx.interfaces import Array

_CELLS_A_SIDE = 12
_LEAST_CELLS = 30  # with fewer, any two simple strokes would agree
_LEAST_OVERLAP = 0.3
_LEAST_AGREEMENT, _MOST_CONFLICT = 0.6, 0.18
_FAINT, _FLAT = 0.7, 0.3  # grey levels of detail, and of slope


class _Cells(NamedTuple):
    """Mean squares and the correlation of two signals, for each cell of a grid."""

    weaker: Array
    stronger: Array
    correlation: Array


def same_scene(*overlays: tuple[Array, Array], on_paper: bool) -> bool:
    """Each overlay is a picture, and the other laid over it with NaN where that has ended."""
    if min(np.isfinite(reference).mean() for _, reference in overlays) < _LEAST_OVERLAP:
        return False
    agreements, conflicts = zip(*(_shares(*overlay) for overlay in overlays), strict=True)
    if on_paper and min(conflicts) > _MOST_CONFLICT:  # on a photo, it would be a caption
        return False
    return bool(max(agreements) >= _LEAST_AGREEMENT)


def _shares(plane: Array, reference: Array) -> tuple[float, float]:
    """Of the cells that show something, the shares that agree and that conflict."""
    rim = min(plane.shape) // 30  # what is left of a border is no evidence
    if min(plane.shape) < 10:
        return 0.0, 0.0
    inner = np.s_[rim : plane.shape[0] - rim, rim : plane.shape[1] - rim]
    ours, theirs = smoothed(plane[inner]), smoothed(reference[inner])
    fine = _cells(detail(ours)[None], detail(theirs)[None])
    slopes = _cells(_slopes(ours), _slopes(theirs))
    return _agreement(fine, slopes), _conflict(fine)


def is_on_paper(picture: Array) -> bool:
    """Whether a third of a picture has one tone, as a page, a slide or a screenshot has."""
    counts = np.bincount(picture.ravel())
    return bool(np.convolve(counts, np.ones(9)).max() > picture.size / 3)


def _agreement(fine: _Cells, slopes: _Cells) -> float:
    """Faint detail may be noise, so a smooth cell goes by its slopes."""
    smooth = fine.stronger < _FAINT**2
    shows = ~smooth | (slopes.stronger > _FLAT**2)
    agrees = shows & ((fine.correlation > 0.75) | smooth & (slopes.correlation > 0.8))
    # A caption, a bar or a filled corner hides the scene, and only half speaks against it.
    hidden = ~agrees & (fine.stronger > 30 * fine.weaker)
    votes = np.where(hidden, 0.5, 1)[shows].sum()
    return float(agrees.sum() / max(votes, _LEAST_CELLS))


def _conflict(fine: _Cells) -> float:
    """Cells as bold in one picture as in the other, that match far worse than the rest do."""
    boldness = np.sort(fine.weaker[fine.weaker > _FAINT**2])
    if not len(boldness):
        return 0.0
    bold = fine.weaker >= 0.3 * boldness[len(boldness) * 2 // 3]
    misfit = 1 - fine.correlation[bold]
    usual = np.sort(misfit)[len(misfit) // 4]
    conflicts = (misfit > 0.04 + 6 * usual) & (fine.stronger < 2.5 * fine.weaker)[bold]
    return float(conflicts.sum() / max(len(misfit), _LEAST_CELLS))


def _slopes(plane: Array) -> Array:
    across, down = plane[1:-1, 2:] - plane[1:-1, :-2], plane[2:, 1:-1] - plane[:-2, 1:-1]
    return np.stack([across / 2, down / 2])


def _cells(ours: Array, theirs: Array) -> _Cells:
    """Of two stacks of layers. A cell that is mostly outside `theirs` has nothing in it."""
    inside = np.isfinite(theirs).all(axis=0)
    ours, theirs = np.where(inside, ours, 0), np.where(inside, theirs, 0)
    side = max(4, round(np.sqrt(inside.size) / _CELLS_A_SIDE))
    rows, columns = (np.arange(0, length, side) for length in inside.shape)
    products = [(a * b).sum(axis=0) for a, b in ((ours, ours), (theirs, theirs), (ours, theirs))]
    counts, *sums = np.add.reduceat(
        np.add.reduceat(np.stack([inside, *products]), rows, 1), columns, 2
    )
    own, other, shared = np.array(sums) * (counts >= side * side / 2) / np.maximum(1, counts)
    correlation = shared / np.sqrt(own * other + 1e-9)
    return _Cells(np.minimum(own, other), np.maximum(own, other), correlation)
