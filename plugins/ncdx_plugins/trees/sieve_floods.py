"""The sieve's small scales, where most granules are.

A small extremum is quickest to find by flooding it afresh, on nothing but the image, which also
keeps a large image's work in the processor's cache.
"""

from typing import NamedTuple

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel, inner_kernel, int64, prefetch, uint64

LARGEST = 48
"""The area up to which extrema are removed here."""
UNSEEN = -1
"""The value of the border, and of a pixel while it is being flooded."""
_FITS_IN_CACHE = 200_000
_PIXEL, _MEASURED, _TURN_SHIFT = (1 << 32) - 1, 1 << 32, 33
_NONE_ABOVE = 0xFFFFFFFF


class Forest(NamedTuple):
    """The tree so far. The first nodes are the pixels, and a node's `up` always comes later."""

    up: Array
    area: Array  # 0 for a node that is no granule
    amplitude: Array
    top: Array  # for each pixel: the latest node that holds it


@inner_kernel
def flood(
    values: Array, steps: tuple[int, ...], region: Array, seed: int, limit: int
) -> tuple[int, int, int]:
    """List the flat region at `seed`. Returns its area, and the extreme levels round it.

    It stops early once it is past `limit`, or is seen to be no extremum.
    """
    level, at, area, highest, lowest = int64(values[seed]), 0, 1, UNSEEN, _NONE_ABOVE
    region[0], values[seed] = seed, UNSEEN
    while at < area <= limit and not (highest > level) & (lowest < level):
        pixel = int64(region[uint64(at)])
        for step in steps:
            # Without branches: whether a neighbour is equal is all but random.
            near = uint64(pixel + step)
            value = int64(values[near])
            region[uint64(area)] = near
            area += value == level
            value = UNSEEN if value == level else value
            values[near] = value
            highest, lowest = max(highest, value), min(lowest, value & _NONE_ABOVE)
        at += 1
    return area, highest, lowest


@inner_kernel
def call_tickets(tickets: Array, turn: int, called: Array) -> tuple[int, int]:
    """Drop the spent tickets, and list those of this turn. Returns how many of each are left."""
    kept = count = uint64(0)
    for ticket in tickets:
        due = ticket >> _TURN_SHIFT
        tickets[kept], called[count] = ticket, kept
        kept, count = kept + uint64(due > 0), count + uint64(due == turn)
    return int64(kept), int64(count)


@borrowing_kernel
def remove_small_extrema(
    values: Array,
    steps: tuple[int, ...],
    maxima_first: bool,
    tickets: Array,
    called: Array,
    region: Array,
    forest: Forest,
    later: Array,
) -> tuple[int, int]:
    """Sieve `values` in place. `tickets` starts as a pixel of each extremum, in raster order.

    Each area has two turns, one for each kind of extremum. A ticket holds a pixel and a turn,
    which is either measured, or a guess that is not too late.

    Returns the number of nodes, and of pixels put in `later`: one of every larger extremum.
    """
    nodes, seeds, live = len(values), 0, len(tickets)
    for at in range(live):
        tickets[at] |= 2 << _TURN_SHIFT
    for turn in range(2, 2 * LARGEST + 4):
        live, count = call_tickets(tickets[:live], turn, called)
        for at in range(count):
            if len(values) > _FITS_IN_CACHE:
                coming = tickets[called[min(at + 3, count - 1)]] & _PIXEL
                rows = min(4, 1 + turn // 6)
                for row in range(-rows, rows + 1):
                    prefetch(values, coming + row * steps[0])
                    prefetch(forest.top, coming + row * steps[0])
            seed, measured = tickets[called[at]] & _PIXEL, tickets[called[at]] & _MEASURED != 0
            level = int64(values[seed])
            area, highest, lowest = flood(
                values, steps, region, seed, turn // 2 if measured else LARGEST
            )
            is_maximum = highest < level
            due = 2 * area + (is_maximum != maxima_first)
            # A measured ticket that is not due has merged with another, which carries on.
            if ((highest > level) & (lowest < level)) | (measured & (due != turn)):
                due = 0
            elif area > LARGEST or highest == UNSEEN:
                later[seeds], due = seed, 0
                seeds += 1
            elif due == turn:
                target = highest if is_maximum else lowest
                for pixel in region[:area]:
                    forest.up[forest.top[pixel]] = nodes
                    forest.top[pixel] = nodes
                forest.area[nodes], forest.amplitude[nodes] = area, level - target
                nodes, level = nodes + 1, target
                # It has grown, and is of the same kind unless it has met all of its neighbours.
                due = 2 * area + 2 if highest == lowest else turn + 2
            else:
                seed |= _MEASURED
            for pixel in region[:area]:
                values[pixel] = level
            tickets[called[at]] = due << _TURN_SHIFT | seed
    return nodes, seeds
