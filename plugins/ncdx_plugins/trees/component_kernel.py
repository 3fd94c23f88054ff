"""The max-tree by union-find, after Berger et al. (2007)."""

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import inner_kernel, kernel

_NEIGHBOURS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


@inner_kernel
def _find(sets: Array, pixel: int) -> int:
    while sets[pixel] != pixel:
        sets[pixel] = sets[sets[pixel]]
        pixel = sets[pixel]
    return pixel


@kernel
def _flood(order: Array, width: int, connectivity: int) -> tuple[Array, Array]:
    """For each pixel, the later one that took in its region, and that region's area until then."""
    sets, height = np.full(len(order), -1), len(order) // width
    above, latest, area = np.arange(len(order)), np.arange(len(order)), np.ones_like(order)
    for pixel in order:
        sets[pixel] = own = pixel
        row, column = divmod(pixel, width)
        for number in range(connectivity):
            down, right = _NEIGHBOURS[number]
            near = pixel + down * width + right
            if not (0 <= row + down < height and 0 <= column + right < width) or sets[near] < 0:
                continue
            other = _find(sets, near)
            if other != own:
                joined = latest[other]
                if area[joined] > area[pixel]:
                    own, other = other, own
                sets[other], latest[own], above[joined] = own, pixel, pixel
                area[pixel] += area[joined]
    return above, area


@kernel
def nest_components(
    heights: Array, order: Array, width: int, connectivity: int
) -> tuple[Array, Array, Array, Array]:
    """Each pixel's node; then each node's parent, its area and one of its own pixels.

    `order` has the highest pixels first, and a node is numbered when it meets one of its own.
    """
    above, area = _flood(order, width, connectivity)
    last = np.arange(len(order))  # of the pixels of the same node
    for pixel in order[::-1]:
        if heights[above[pixel]] == heights[pixel]:
            last[pixel] = last[above[pixel]]
    owner, lasts, nodes = np.full(len(order), -1), np.empty_like(order), 0
    for pixel in order:
        if owner[last[pixel]] < 0:
            owner[last[pixel]], lasts[nodes] = nodes, last[pixel]
            nodes += 1
        owner[pixel] = owner[last[pixel]]
    lasts = lasts[:nodes]
    return owner, owner[above[lasts]], area[lasts], lasts
