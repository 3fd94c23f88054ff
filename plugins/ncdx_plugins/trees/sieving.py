"""The sieve in one pass over the extrema, by area: first the small ones, then the large."""

import numpy as np

from ncdx.interfaces import Array, Signal, Tree

from . import sieve_zones
from .sieve_floods import UNSEEN, Forest, remove_small_extrema

_NEIGHBOURS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


def sieve(image: Signal, connectivity: int, maxima_first: bool) -> Tree:
    """The granules are numbered as they are removed, so the root is last."""
    values = np.full(np.add(image.shape, 2), UNSEEN, np.int32)
    values[1:-1, 1:-1] = image
    steps = tuple(down * (image.shape[1] + 2) + right for down, right in _NEIGHBOURS[:connectivity])
    pixels, seeds = values.size, _seeds(image, values, connectivity)
    # Sizes are upper bounds; pages that are never touched cost nothing.
    room = pixels + image.size + len(seeds) + 1
    forest = Forest(
        np.empty(room, np.uint32),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.arange(pixels, dtype=np.uint32),
    )
    region = np.empty(pixels + connectivity, np.uint32)
    (called, later) = np.empty((2, len(seeds) + 1), np.uint32)
    nodes, zones = remove_small_extrema(
        values.ravel(), steps, maxima_first, seeds, called, region, forest, later
    )
    state = sieve_zones.Sieving(
        values=values.ravel(),
        marks=np.zeros(pixels, np.int32),
        steps=steps,
        forest=forest,
        zones=np.empty((zones, 8), np.int32),
        buckets=np.empty((zones, 8 * image.itemsize), np.int32),
        entries=np.empty((pixels * (connectivity + 8), 2), np.int32),
        queue=np.full(image.size + 1, -1, np.int32),
        tickets=np.empty((zones + image.size, 2), np.int32),
        region=region,
        rim=np.empty(pixels * connectivity, np.uint32),
        used=np.array([nodes, 0, 0]),
    )
    sieve_zones.remove_large_extrema(state, later[:zones], maxima_first)
    nodes = state.used[sieve_zones.NODES]
    granule_of = np.empty(nodes, np.int32)
    sieve_zones.number_granules(forest.up[:nodes], forest.area, pixels, granule_of)
    granules = pixels + np.flatnonzero(forest.area[pixels:nodes])
    owner = granule_of.take(forest.up[:pixels].reshape(values.shape)[1:-1, 1:-1])
    return Tree(
        granule_of[forest.up[granules]], forest.area[granules], owner, forest.amplitude[granules]
    )


def _seeds(image: Signal, values: Array, connectivity: int) -> Array:
    """At least one pixel of every extremum: those that could be the first of one."""
    height, width = image.shape
    centre = values[1:-1, 1:-1]
    higher, lower, follows = np.zeros((3, height, width), bool)
    for down, right in _NEIGHBOURS[:connectivity]:
        near = values[1 + down : 1 + down + height, 1 + right : 1 + right + width]
        higher |= near > centre
        lower |= near.view(np.uint32) < centre.view(np.uint32)  # the border is not lower
        if (down, right) < (0, 0):
            follows |= near == centre
    chosen = np.zeros(values.shape, bool)
    chosen[1:-1, 1:-1] = ~(higher & lower | follows)
    return np.flatnonzero(chosen)
