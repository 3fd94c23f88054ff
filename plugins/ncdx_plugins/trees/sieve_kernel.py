"""The sieve in one pass.

A *zone* is a flat region that began as an extremum. Removing it means moving it to its nearest
neighbour's level and absorbing all that it then touches. Pixels outside zones never move.

Finding that level must not cost a walk round the zone's whole border. So the border is kept in
buckets, as in a radix heap: a neighbour is filed under the highest bit in which its level differs
from the zone's. Two neighbours only ever approach each other, so the nearest is in the lowest
bucket, a move refiles that bucket alone, and a pixel is refiled at most once for each bit.
"""

from typing import NamedTuple

import numpy as np

from ncdx.interfaces import Array, Signal
from ncdx.jit import borrowing_kernel, inner_kernel, leading_zeros, lowest_bit

FREE, OUTSIDE = -1, -2
HIGHER, LOWER = 1, 2
# Columns of `Sieving.pixels`, `.zones`, `.nodes` and `.entries`; fields of `.used`.
VALUE, ZONE, NODE, MARK = range(4)
LINK, LEVEL, AREA, OPEN, FILLED, TOLD = range(6)
UP, SIZE, AMPLITUDE = range(3)
PIXEL, NEXT = range(2)
ZONES, NODES, ENTRIES, SPARE, TICKETS = range(5)


class Sieving(NamedTuple):
    pixels: Array  # inside a border; MARK is the zone that last filed the pixel
    steps: Array  # offsets to the neighbours
    zones: Array  # union-find; OPEN is the node that it is collecting, FILLED a bit for each bucket
    buckets: Array  # for each zone and bit: the last entry of a circular list
    entries: Array
    nodes: Array  # a node becomes a granule, with a SIZE, when its zone moves
    queue: Array  # for each area: the first ticket
    tickets: Array  # a pixel of an extremum that waits its turn, and the next ticket
    stack: Array
    used: Array


def sieve(
    image: Signal, connectivity: int, maxima_first: bool
) -> tuple[Array, Array, Array, Array]:
    """Each granule's parent, area and amplitude, smallest first, and each pixel's granule."""
    size, stride = image.size, image.shape[1] + 2
    pixels = np.full((len(image) + 2, stride, 4), OUTSIDE, np.int32)
    pixels[1:-1, 1:-1, VALUE], pixels[1:-1, 1:-1, ZONE] = image, FREE
    steps = [-stride, -1, 1, stride, -stride - 1, -stride + 1, stride - 1, stride + 1]
    bits = 8 * image.itemsize
    # These are upper bounds; pages that are never touched cost nothing.
    state = Sieving(
        pixels=pixels.reshape(-1, 4),
        steps=np.array(steps[:connectivity]),
        zones=np.empty((size, 6), np.int32),
        buckets=np.empty((size, bits), np.int32),
        entries=np.empty((size * (connectivity + bits), 2), np.int32),
        nodes=np.empty((2 * size, 3), np.int32),
        queue=np.full(size + 1, -1, np.int32),
        tickets=np.empty((3 * size, 2), np.int32),
        stack=np.empty(size, np.int32),
        used=np.array([0, 0, 0, -1, 0]),
    )
    queue_extrema(state, _slopes(image, connectivity).ravel())
    remove_extrema(state, maxima_first)
    nodes = state.nodes[: state.used[NODES]]
    granule_of = np.empty(len(nodes), np.int32)
    number_granules(nodes, granule_of)
    granules = nodes[nodes[:, SIZE] > 0]
    owner = granule_of[pixels[1:-1, 1:-1, NODE]]
    return (
        granule_of[granules[:, UP]],
        granules[:, SIZE].copy(),
        granules[:, AMPLITUDE].copy(),
        owner,
    )


def _slopes(image: Signal, connectivity: int) -> Array:
    """Whether each pixel has a HIGHER or a LOWER neighbour; the border has both."""
    height, width = image.shape
    padded = np.pad(image, 1, mode="edge")
    places = [(0, 1), (1, 0), (1, 2), (2, 1), (0, 0), (0, 2), (2, 0), (2, 2)][:connectivity]
    around = np.stack([padded[y : y + height, x : x + width] for y, x in places])
    slopes = np.full(padded.shape, HIGHER | LOWER, np.uint8)
    slopes[1:-1, 1:-1] = (around.max(0) > image) | (around.min(0) < image).view(np.uint8) << 1
    return slopes


@inner_kernel
def enqueue(s: Sieving, pixel: int, area: int) -> None:
    ticket = s.used[TICKETS]
    s.used[TICKETS] += 1
    s.tickets[ticket, PIXEL], s.tickets[ticket, NEXT] = pixel, s.queue[area]
    s.queue[area] = ticket


@borrowing_kernel
def queue_extrema(s: Sieving, slopes: Array) -> None:
    """Queue the image's regional extrema by area. Until it is absorbed, a seed's NODE is its slopes."""
    flooded = 4
    for seed in range(len(slopes)):
        if slopes[seed] >= HIGHER | LOWER:
            continue
        borders, value, area, at = slopes[seed], s.pixels[seed, VALUE], 1, 0
        s.stack[0] = seed
        slopes[seed] |= flooded
        while at < area:
            for step in s.steps:
                near = np.uint64(s.stack[at] + step)
                if s.pixels[near, VALUE] == value and slopes[near] < flooded:
                    borders |= slopes[near]
                    slopes[near] |= flooded
                    s.stack[area] = near
                    area += 1
            at += 1
        if borders != HIGHER | LOWER:
            s.pixels[seed, NODE] = borders
            enqueue(s, seed, area)


@inner_kernel
def find(s: Sieving, zone: int) -> int:
    while s.zones[zone, LINK] != zone:
        above = s.zones[s.zones[zone, LINK], LINK]
        s.zones[zone, LINK] = above
        zone = np.int64(above)
    return zone


@inner_kernel
def level_of(s: Sieving, pixel: int) -> int:
    zone = np.int64(s.pixels[pixel, ZONE])
    return np.int64(s.pixels[pixel, VALUE] if zone < 0 else s.zones[find(s, zone), LEVEL])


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
def file_neighbour(s: Sieving, zone: int, pixel: int, level: int) -> None:
    entry = s.used[SPARE]
    if entry < 0:
        entry = s.used[ENTRIES]
        s.used[ENTRIES] += 1
    else:
        s.used[SPARE] = s.entries[entry, NEXT]
    s.entries[entry, PIXEL], s.entries[entry, NEXT] = pixel, entry
    splice(s, zone, 63 - leading_zeros(np.uint64(level ^ s.zones[zone, LEVEL])), entry)


@inner_kernel
def release(s: Sieving, entry: int) -> None:
    s.entries[entry, NEXT] = s.used[SPARE]
    s.used[SPARE] = entry


@inner_kernel
def open_node(s: Sieving, zone: int) -> None:
    node = s.used[NODES]
    s.used[NODES] += 1
    s.nodes[node, UP], s.nodes[node, SIZE], s.zones[zone, OPEN] = node, 0, node


@inner_kernel
def absorb(s: Sieving, zone: int, seed: int) -> None:
    """Take in the free flat region at `seed`, and file what lies round it."""
    level, waiting = s.zones[zone, LEVEL], 1
    s.stack[0], s.pixels[seed, ZONE] = seed, zone
    while waiting:
        waiting -= 1
        pixel = s.stack[waiting]
        s.pixels[pixel, NODE] = s.zones[zone, OPEN]
        s.zones[zone, AREA] += 1
        for step in s.steps:
            near = np.uint64(pixel + step)
            if s.pixels[near, ZONE] == FREE and s.pixels[near, VALUE] == level:
                s.pixels[near, ZONE], s.stack[waiting] = zone, near
                waiting += 1
            elif s.pixels[near, MARK] != zone and s.pixels[near, ZONE] != OUTSIDE:
                s.pixels[near, MARK] = zone
                other = level_of(s, np.int64(near))
                if other != level:
                    file_neighbour(s, zone, np.int64(near), other)


@inner_kernel
def merge(s: Sieving, zone: int, other: int) -> None:
    s.zones[other, LINK] = zone
    s.zones[zone, AREA] += s.zones[other, AREA]
    s.nodes[s.zones[other, OPEN], UP] = s.zones[zone, OPEN]
    filled = np.int64(s.zones[other, FILLED])
    while filled:
        bit = lowest_bit(np.uint64(filled))
        filled &= filled - 1
        splice(s, zone, bit, np.int64(s.buckets[other, bit]))


@inner_kernel
def has_neighbour(s: Sieving, zone: int, bits: int) -> bool:
    """Whether any of these buckets holds a pixel that the zone has not since absorbed."""
    bits &= s.zones[zone, FILLED]
    while bits:
        bit = lowest_bit(np.uint64(bits))
        last = s.buckets[zone, bit]
        first = np.int64(s.entries[last, NEXT])
        if level_of(s, np.int64(s.entries[first, PIXEL])) != s.zones[zone, LEVEL]:
            return True
        if first == last:
            s.zones[zone, FILLED] ^= 1 << bit
            bits ^= 1 << bit
        s.entries[last, NEXT] = s.entries[first, NEXT]
        release(s, first)
    return False


@inner_kernel
def move(s: Sieving, zone: int, seed: int) -> None:
    """Remove an extremum: close its granule, and take it to the nearest level round it."""
    level = np.int64(s.zones[zone, LEVEL])
    has_neighbour(s, zone, -1)
    bit = lowest_bit(np.uint64(s.zones[zone, FILLED]))
    s.zones[zone, FILLED] ^= 1 << bit
    last = s.buckets[zone, bit]
    first = np.int64(s.entries[last, NEXT])
    s.entries[last, NEXT] = -1
    target, entry = 1 << 20, first
    while entry >= 0:
        other = level_of(s, np.int64(s.entries[entry, PIXEL]))
        if other != level and abs(other - level) < abs(target - level):
            target = other
        entry = np.int64(s.entries[entry, NEXT])

    granule = s.zones[zone, OPEN]
    open_node(s, zone)
    s.nodes[granule, UP], s.nodes[granule, SIZE] = s.zones[zone, OPEN], s.zones[zone, AREA]
    s.nodes[granule, AMPLITUDE], s.zones[zone, LEVEL] = level - target, target
    while first >= 0:
        entry, pixel = first, np.int64(s.entries[first, PIXEL])
        first = np.int64(s.entries[entry, NEXT])
        release(s, entry)
        if s.pixels[pixel, ZONE] == FREE:
            if s.pixels[pixel, VALUE] == target:
                absorb(s, zone, pixel)
            else:
                file_neighbour(s, zone, pixel, np.int64(s.pixels[pixel, VALUE]))
            continue
        neighbour = find(s, np.int64(s.pixels[pixel, ZONE]))
        if neighbour == zone or s.zones[neighbour, TOLD] == granule:
            continue
        if s.zones[neighbour, LEVEL] == target:
            merge(s, zone, neighbour)
        else:
            # The neighbour may move too, so it must learn that this zone has come closer.
            s.zones[neighbour, TOLD] = granule
            file_neighbour(s, zone, pixel, np.int64(s.zones[neighbour, LEVEL]))
            file_neighbour(s, neighbour, seed, target)
    enqueue(s, seed, np.int64(s.zones[zone, AREA]))


@borrowing_kernel
def remove_extrema(s: Sieving, maxima_first: bool) -> None:
    """Remove the extrema of each area in turn, until one zone is the whole image."""
    whole = len(s.queue) - 1
    for area in range(1, whole + 1):
        for maxima in (maxima_first, not maxima_first):
            ticket = s.queue[area]
            while ticket >= 0:
                seed, ticket = np.int64(s.tickets[ticket, PIXEL]), s.tickets[ticket, NEXT]
                if s.pixels[seed, ZONE] == FREE:
                    if s.pixels[seed, NODE] & (HIGHER if maxima else LOWER):
                        continue
                    zone = s.used[ZONES]
                    s.used[ZONES] += 1
                    s.zones[zone, LINK], s.zones[zone, LEVEL] = zone, s.pixels[seed, VALUE]
                    s.zones[zone, AREA], s.zones[zone, FILLED], s.zones[zone, TOLD] = 0, 0, -1
                    open_node(s, zone)
                    absorb(s, zone, seed)
                zone = find(s, np.int64(s.pixels[seed, ZONE]))
                level = np.int64(s.zones[zone, LEVEL])
                if s.zones[zone, AREA] != area:
                    continue
                if area == whole:
                    root = s.zones[zone, OPEN]
                    s.nodes[root, SIZE], s.nodes[root, AMPLITUDE] = whole, level
                    return
                # Where the zone's level has a 0, that bucket's pixels are higher.
                if not has_neighbour(s, zone, ~level if maxima else level):
                    move(s, zone, seed)


@borrowing_kernel
def number_granules(nodes: Array, granule_of: Array) -> None:
    """Map each node to the first granule at or above it. A node's UP always comes later."""
    granules = 0
    for node in range(len(nodes)):
        granule_of[node] = granules
        granules += nodes[node, SIZE] > 0
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node, SIZE] == 0:
            granule_of[node] = granule_of[nodes[node, UP]]
