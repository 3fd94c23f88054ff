"""The sieve's large scales.

A *zone* is a flat region that is or was an extremum. Removing it means moving it to its nearest
neighbour's level and absorbing all that it then touches. Pixels outside zones never move.

Finding that level must not cost a walk round the zone's whole border. So the border is kept in
buckets, as in a radix heap: a neighbour is filed under the highest bit in which its level differs
from the zone's. Two neighbours only ever approach each other, so the nearest is in the lowest
bucket, a move refiles that bucket alone, and a pixel is refiled at most once for each bit.
"""

from typing import NamedTuple

from ncdx.interfaces import Array
from ncdx.jit import (
    borrowing_kernel,
    inner_kernel,
    int64,
    leading_zeros,
    lowest_bit,
    prefetch,
    uint64,
)

from .sieve_floods import Forest

BORDER, FIRST_ZONE = -1, -2
"""A pixel of zone z has the value FIRST_ZONE - z; any other has its level."""
# The columns of `Sieving.zones` and `.entries`, and the fields of `.used`.
LINK, LEVEL, AREA, OPEN, FILLED, TOLD, SEED = range(7)
PIXEL, NEXT = range(2)
NODES, ENTRIES, TICKETS = range(3)


class Sieving(NamedTuple):
    values: Array
    marks: Array  # for each pixel: the zone that saw it last, so that few are filed twice
    steps: tuple[int, ...]  # offsets to the neighbours
    forest: Forest
    zones: Array  # a union-find; OPEN is the node being collected, FILLED has a bit for each bucket
    buckets: Array  # for each zone and bit: the last entry of a circular list
    entries: Array
    queue: Array  # for each area: the first ticket
    tickets: Array  # a zone that waits its turn, and the next ticket
    region: Array
    rim: Array
    used: Array


@inner_kernel
def enqueue(s: Sieving, zone: int) -> None:
    ticket, area = s.used[TICKETS], s.zones[zone, AREA]
    s.used[TICKETS] += 1
    s.tickets[ticket, 0], s.tickets[ticket, NEXT], s.queue[area] = zone, s.queue[area], ticket


@inner_kernel
def find(s: Sieving, zone: int) -> int:
    while s.zones[zone, LINK] != zone:
        above = s.zones[s.zones[zone, LINK], LINK]
        s.zones[zone, LINK] = above
        zone = int64(above)
    return zone


@inner_kernel
def level_of(s: Sieving, pixel: int) -> int:
    value = int64(s.values[pixel])
    return value if value >= 0 else int64(s.zones[find(s, FIRST_ZONE - value), LEVEL])


@inner_kernel
def splice(s: Sieving, zone: int, bit: int, last: int) -> None:
    """Add the circular list that ends at `last` to one of a zone's buckets."""
    if s.zones[zone, FILLED] >> bit & 1:
        other = s.buckets[zone, bit]
        s.entries[last, NEXT], s.entries[other, NEXT] = (
            s.entries[other, NEXT],
            s.entries[last, NEXT],
        )
    else:
        s.zones[zone, FILLED] |= 1 << bit
        s.buckets[zone, bit] = last


@inner_kernel
def new_entry(s: Sieving) -> int:
    """Never one that was used before, so that a zone's entries lie together in memory."""
    entry: int = s.used[ENTRIES]
    s.used[ENTRIES] += 1
    if entry == len(s.entries):
        raise MemoryError
    return entry


@inner_kernel
def file_neighbour(s: Sieving, zone: int, entry: int, pixel: int, level: int) -> None:
    s.entries[entry, PIXEL], s.entries[entry, NEXT] = pixel, entry
    splice(s, zone, 63 - leading_zeros(uint64(level ^ s.zones[zone, LEVEL])), entry)


@inner_kernel
def open_node(s: Sieving, zone: int) -> None:
    node = s.used[NODES]
    s.used[NODES] += 1
    s.forest.up[node], s.forest.area[node], s.zones[zone, OPEN] = node, 0, node


@inner_kernel
def absorb(s: Sieving, zone: int, seed: int) -> None:
    """Take in the flat region at `seed`, which is in no zone, and file what lies round it."""
    level, node, own = int64(s.zones[zone, LEVEL]), s.zones[zone, OPEN], FIRST_ZONE - zone
    at, area, touching = 0, 1, 0
    s.region[0], s.values[seed], s.marks[seed] = seed, own, own
    while at < area:
        pixel = s.region[uint64(at)]
        for step in s.steps:
            # Without branches: each list takes every neighbour, and keeps it or not.
            near = uint64(pixel + step)
            value = int64(s.values[near])
            s.region[uint64(area)] = s.rim[uint64(touching)] = near
            area += value == level
            touching += (value != level) & (s.marks[near] != own) & (value != BORDER)
            s.values[near], s.marks[near] = own if value == level else value, own
        at += 1
    for pixel in s.region[:area]:
        s.forest.up[s.forest.top[pixel]] = node
    s.zones[zone, AREA] += area
    for pixel in s.rim[:touching]:
        other = level_of(s, int64(pixel))
        if other != level:
            file_neighbour(s, zone, new_entry(s), int64(pixel), other)


@inner_kernel
def merge(s: Sieving, zone: int, other: int) -> None:
    s.zones[other, LINK] = zone
    s.zones[zone, AREA] += s.zones[other, AREA]
    s.forest.up[s.zones[other, OPEN]] = s.zones[zone, OPEN]
    filled = int64(s.zones[other, FILLED])
    while filled:
        bit = lowest_bit(uint64(filled))
        filled &= filled - 1
        splice(s, zone, bit, int64(s.buckets[other, bit]))


@inner_kernel
def has_neighbour(s: Sieving, zone: int, bits: int) -> bool:
    """Whether any of these buckets holds a pixel that the zone has not since absorbed."""
    bits &= s.zones[zone, FILLED]
    while bits:
        bit = lowest_bit(uint64(bits))
        last = s.buckets[zone, bit]
        first = int64(s.entries[last, NEXT])
        if level_of(s, int64(s.entries[first, PIXEL])) != s.zones[zone, LEVEL]:
            return True
        if first == last:
            s.zones[zone, FILLED] ^= 1 << bit
            bits ^= 1 << bit
        s.entries[last, NEXT] = s.entries[first, NEXT]
    return False


@inner_kernel
def move(s: Sieving, zone: int) -> None:
    """Remove an extremum: close its granule, and take it to the nearest level round it."""
    level = int64(s.zones[zone, LEVEL])
    has_neighbour(s, zone, -1)
    bit = lowest_bit(uint64(s.zones[zone, FILLED]))
    s.zones[zone, FILLED] ^= 1 << bit
    last = s.buckets[zone, bit]
    first = int64(s.entries[last, NEXT])
    s.entries[last, NEXT] = -1
    target, entry = 1 << 20, first
    while entry >= 0:
        pixel = int64(s.entries[entry, PIXEL])
        prefetch(s.marks, pixel)
        prefetch(s.forest.top, pixel)
        other = level_of(s, pixel)
        if other != level and abs(other - level) < abs(target - level):
            target = other
        entry = int64(s.entries[entry, NEXT])

    granule = s.zones[zone, OPEN]
    open_node(s, zone)
    s.forest.up[granule], s.forest.area[granule] = s.zones[zone, OPEN], s.zones[zone, AREA]
    s.forest.amplitude[granule], s.zones[zone, LEVEL] = level - target, target
    while first >= 0:
        entry, pixel = first, int64(s.entries[first, PIXEL])
        first = int64(s.entries[entry, NEXT])
        value = int64(s.values[pixel])
        if value >= 0:
            if value == target:
                absorb(s, zone, pixel)
            else:
                file_neighbour(s, zone, entry, pixel, value)
            continue
        neighbour = find(s, FIRST_ZONE - value)
        if neighbour == zone or s.zones[neighbour, TOLD] == granule:
            continue
        if s.zones[neighbour, LEVEL] == target:
            merge(s, zone, neighbour)
        else:
            # The neighbour may move too, so it must learn that this zone has come closer.
            s.zones[neighbour, TOLD] = granule
            file_neighbour(s, zone, entry, pixel, int64(s.zones[neighbour, LEVEL]))
            file_neighbour(s, neighbour, new_entry(s), int64(s.zones[zone, SEED]), target)
    enqueue(s, zone)


@borrowing_kernel
def remove_large_extrema(s: Sieving, seeds: Array, maxima_first: bool) -> None:
    """Remove the extrema of each area in turn, until one zone is the whole image."""
    zone, whole = 0, len(s.queue) - 1
    for seed in seeds:
        if s.values[seed] >= 0:
            s.zones[zone, LINK] = zone
            s.zones[zone, LEVEL] = s.values[seed]
            s.zones[zone, SEED] = seed
            s.zones[zone, AREA], s.zones[zone, FILLED], s.zones[zone, TOLD] = 0, 0, -1
            open_node(s, zone)
            absorb(s, zone, int64(seed))
            enqueue(s, zone)
            zone += 1
    for area in range(1, whole):
        for maxima in (maxima_first, not maxima_first):
            ticket = s.queue[area]
            while ticket >= 0:
                zone, ticket = int64(s.tickets[ticket, 0]), s.tickets[ticket, NEXT]
                coming = int64(s.tickets[ticket, 0])
                prefetch(s.zones, coming * s.zones.shape[1])
                prefetch(s.buckets, coming * s.buckets.shape[1])
                level = int64(s.zones[zone, LEVEL])
                unchanged = s.zones[zone, LINK] == zone and s.zones[zone, AREA] == area
                # Where the zone's level has a 0, that bucket's pixels are higher.
                if unchanged and not has_neighbour(s, zone, ~level if maxima else level):
                    move(s, zone)
    zone = int64(s.tickets[s.queue[whole], 0])
    s.forest.area[s.zones[zone, OPEN]] = whole
    s.forest.amplitude[s.zones[zone, OPEN]] = s.zones[zone, LEVEL]


@borrowing_kernel
def number_granules(up: Array, area: Array, first: int, granule_of: Array) -> None:
    """Map each node from `first` on to the number of the first granule at or above it."""
    granules = 0
    for node in range(first, len(up)):
        granule_of[node] = granules
        granules += area[node] > 0
    for node in range(len(up) - 1, first - 1, -1):
        if area[node] == 0:
            granule_of[node] = granule_of[up[node]]
