"""The hot loops of joining two batches."""

from typing import NamedTuple

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import (
    borrowing_kernel,
    inner_kernel,
    int64,
    popcount,
    prefetch,
    slicing_kernel,
    uint64,
)

from .layers import LABEL_BITS, Costs, Join, Layer

SLOT_BITS = 10
_MIXER = 0x1E3779B97F4A7C15
_VECTOR_GAIN = 8  # how many times sooner a column is added than a pair is worked out
_AHEAD = 6


class Scratch(NamedTuple):
    """Work space of `add_level`, sized for two batches."""

    change: Array  # int64, a pair of items: what joining them does to their summed lengths
    shared: Array  # uint32, a pair of entries: the parts that both have
    merged: Array  # uint32, a pair of items: the counts of one context that the join merges
    place_x: Array  # uint32, an item: its place among a node's entries
    place_y: Array
    common: Array  # uint32: a node's parts that both batches have
    mask_x: Array  # uint64, an item: which of 64 such parts it has
    mask_y: Array
    gathered: Array  # uint64, an entry: its item's mask
    own_y: Array  # int64, an entry: its cost alone
    alike: Array  # uint32, an entry of x: how many it stands for; 0 if another stands for it
    earlier: Array  # uint32, an entry of x: the one before it in its chain
    last_seen: Array  # uint32, a hash of counts and mask: an entry of x that had them


@borrowing_kernel
def match(keys_x: Array, keys_y: Array, shorter_partner: Array, partner: Array) -> None:
    """Merge two layers, given the partners of the one-shorter nodes."""
    at = 0
    for node in range(len(keys_x)):
        partner[node] = -1
        shorter = int64(shorter_partner[keys_x[node] >> LABEL_BITS])
        if shorter >= 0:
            key = shorter << LABEL_BITS | keys_x[node] & ((1 << LABEL_BITS) - 1)
            while at < len(keys_y) and keys_y[at] < key:
                at += 1
            if at < len(keys_y) and keys_y[at] == key:
                partner[node] = at


@slicing_kernel
def items_of(layer: Layer, node: int) -> Array:
    return layer.item[layer.start[node] : layer.start[node + 1]]


@inner_kernel
def clear_masks(xs: Array, ys: Array, work: Scratch) -> None:
    for x in xs:
        work.mask_x[x] = 0
    for y in ys:
        work.mask_y[y] = 0


@inner_kernel
def mark_parts(xs: Array, ys: Array, parts: Array, below: Join, work: Scratch) -> None:
    """Set the masks of a node's items, with a bit for each of at most 64 parts."""
    clear_masks(xs, ys, work)
    for at in range(len(parts)):
        bit = uint64(1) << uint64(at)
        for x in items_of(below.x, int64(parts[at])):
            work.mask_x[x] |= bit
        for y in items_of(below.y, int64(below.partner[parts[at]])):
            work.mask_y[y] |= bit
    for b in range(len(ys)):
        work.gathered[b] = work.mask_y[ys[b]]


@slicing_kernel
def shared_with(xs: Array, a: int, width: int, stop: int, masked: bool, work: Scratch) -> Array:
    """How many parts an entry of x shares with each entry of y, after `find_shared`."""
    if masked:
        mask = work.mask_x[xs[a]]
        for b in range(stop):
            work.shared[b] = popcount(mask & work.gathered[b])
    return work.shared[0 if masked else a * width :]


@inner_kernel
def find_shared(nodes: Join, node: int, below: Join, mirror: bool, work: Scratch) -> bool:
    """Which of a node's parts each pair of its items both have.

    If the batches have at most 64 in common, the answer is the items' masks, and this is true.
    Otherwise it is their number, in `work.shared`.
    """
    xs, ys = items_of(nodes.x, node), items_of(nodes.y, int64(nodes.partner[node]))
    parts = nodes.x.parts[nodes.x.part_start[node] : nodes.x.part_start[node + 1]]
    common = 0
    for part in parts:
        work.common[common] = part
        common += below.partner[part] >= 0
    if common > 64:
        count_shared(xs, ys, work.common[:common], below, mirror, work)
        return False
    mark_parts(xs, ys, work.common[:common], below, work)
    return True


@inner_kernel
def count_shared(
    xs: Array, ys: Array, parts: Array, below: Join, mirror: bool, work: Scratch
) -> None:
    rows, width, pairs = len(xs), len(ys), 0
    for at in range(rows * width):
        work.shared[at] = 0
    for part in parts:
        other = int64(below.partner[part])
        pairs += len(items_of(below.x, int64(part))) * len(items_of(below.y, other))
    # A vector AND covers 64 parts of several pairs, but visits pairs that share nothing too.
    if ((len(parts) + 63) // 64) * rows * (width + 16) < 6 * pairs:
        for first in range(0, len(parts), 64):
            mark_parts(xs, ys, parts[first : first + 64], below, work)
            for a in range(rows):
                mask, row = work.mask_x[xs[a]], work.shared[a * width :]
                for b in range(a if mirror else width):
                    row[b] += np.uint32(popcount(mask & work.gathered[b]))
        return
    for a in range(rows):
        work.place_x[xs[a]] = a
    for b in range(width):
        work.place_y[ys[b]] = b
    for part in parts:
        part_ys = items_of(below.y, int64(below.partner[part]))
        for x in items_of(below.x, int64(part)):
            row = work.shared[work.place_x[x] * width :]
            for y in part_ys:
                row[work.place_y[y]] += 1


@inner_kernel
def group_alike(xs: Array, counts: Array, distinct: Array, width: int, work: Scratch) -> None:
    """Chain the entries of x that have the same counts and mask, and so change alike.

    Where most items have a node, it is quicker to work the change out once, in a spare row, and to
    add that to each of them with vector instructions. The last of a chain stands for it.
    """
    columns = work.merged.shape[1]
    for a in range(len(xs)):
        mask = work.mask_x[xs[a]]
        mixed = (mask * uint64(_MIXER) + counts[a]) * uint64(_MIXER)
        slot = mixed >> uint64(64 - SLOT_BITS)
        last = work.last_seen[slot]
        work.last_seen[slot], work.alike[a] = a, 1
        # A slot may hold another entry, or one of an earlier node. That only cuts a chain short.
        is_open = last < a and work.alike[last] > 0 and work.mask_x[xs[last]] == mask
        if is_open and counts[last] == counts[a] and distinct[last] == distinct[a]:
            work.earlier[a], work.alike[a], work.alike[last] = last, work.alike[last] + 1, 0
    for a in range(len(xs) - 1, 0, -1):
        alike = int64(work.alike[a])
        if alike > 1 and _VECTOR_GAIN * (alike - 1) * width < (alike + 1) * columns:
            work.alike[work.earlier[a]], work.alike[a] = alike - 1, 1


@inner_kernel
def hand_out(sums: Array, xs: Array, a: int, mirror: bool, work: Scratch) -> None:
    """Add the spare row, which is the last, to each row of a chain. Then clear it."""
    spare = sums[len(sums) - 1]
    for _ in range(work.alike[a]):
        row = sums[xs[a]]
        for y in range(int64(xs[a]) if mirror else len(row)):
            row[y] += spare[y]
        a = int64(work.earlier[a])
    for y in range(len(spare)):
        spare[y] = 0


@inner_kernel
def is_dense(xs: Array, ys: Array, work: Scratch) -> bool:
    return len(xs) >= 16 and 7 * len(ys) > work.merged.shape[1]


@inner_kernel
def add_gram(
    grams: Join, gram: int, longer: Join, top: bool, mirror: bool, costs: Costs, work: Scratch
) -> None:
    """Add the change in one gram's cost to every pair that shares it."""
    other = int64(grams.partner[gram])
    xs, ys = items_of(grams.x, gram), items_of(grams.y, other)
    counts_x, counts_y = grams.x.total[grams.x.start[gram] :], grams.y.total[grams.y.start[other] :]
    width, own_y = len(ys), work.own_y
    for b in range(width):
        own_y[b] = costs.symbol[counts_y[b]]
    masked = top or find_shared(grams, gram, longer, mirror, work)
    grouped = masked and is_dense(xs, ys, work)
    if grouped:
        if top:
            clear_masks(xs, ys[:0], work)
        group_alike(xs, counts_x, counts_x, width, work)
    for a in range(len(xs)):
        alike = int64(work.alike[a]) if grouped else 1
        if not alike:
            continue
        target = int64(xs[a]) if alike == 1 else len(work.change) - 1
        row, joined = work.change[target], costs.symbol[counts_x[a] :]
        own, stop = joined[0], a if mirror else width
        if top:
            for b in range(stop):
                row[ys[b]] += own + own_y[b] - joined[counts_y[b]]
        else:
            merged, shared = work.merged[target], shared_with(xs, a, width, stop, masked, work)
            for b in range(stop):
                y, both = ys[b], shared[b]
                row[y] += own + own_y[b] - joined[uint64(counts_y[b]) - both]
                merged[y] += both
        if alike > 1:
            hand_out(work.change, xs, a, mirror, work)
            if not top:
                hand_out(work.merged, xs, a, mirror, work)


@inner_kernel
def add_context(
    contexts: Join, node: int, grams: Join, top: bool, mirror: bool, costs: Costs, work: Scratch
) -> None:
    """Add the change in one context's cost to every pair that shares it."""
    x, y, other = contexts.x, contexts.y, int64(contexts.partner[node])
    xs, ys = items_of(x, node), items_of(y, other)
    counts_x, distinct_x = x.total[x.start[node] :], x.distinct[x.start[node] :]
    counts_y, distinct_y = y.total[y.start[other] :], y.distinct[y.start[other] :]
    width, own_y = len(ys), work.own_y
    for b in range(width):
        own_y[b] = costs.context[counts_y[b]] - costs.escapes[distinct_y[b]]
    masked = find_shared(contexts, node, grams, mirror, work)
    grouped = top and masked and is_dense(xs, ys, work)
    if grouped:
        group_alike(xs, counts_x, distinct_x, width, work)
    for a in range(len(xs)):
        alike = int64(work.alike[a]) if grouped else 1
        if not alike:
            continue
        row = work.change[int64(xs[a]) if alike == 1 else len(work.change) - 1]
        by_count, by_distinct = costs.context[counts_x[a] :], costs.escapes[distinct_x[a] :]
        own, stop = by_count[0] - by_distinct[0], a if mirror else width
        novel, merged = shared_with(xs, a, width, stop, masked, work), work.merged[xs[a]]
        for b in range(stop):  # apart, since this much can use vector instructions
            novel[b] = distinct_y[b] - novel[b]
        if top:
            for b in range(stop):
                row[ys[b]] += by_count[counts_y[b]] - by_distinct[novel[b]] - own - own_y[b]
        else:
            for b in range(stop):
                item = ys[b]
                cost = by_count[uint64(counts_y[b]) - merged[item]] - by_distinct[novel[b]]
                row[item] += cost - own - own_y[b]
                merged[item] = 0
        if alike > 1:
            hand_out(work.change, xs, a, mirror, work)


@inner_kernel
def look_ahead(grams: Join, longer: Join, top: bool, parts: Array, at: int) -> None:
    """Start fetching the lists of the grams that come next, which lie all over memory.

    Each address depends on an earlier fetch, so a gram is visited three times, ever nearer.
    """
    if at + 3 * _AHEAD >= len(parts):
        return
    x, y = grams.x, grams.y
    far, middle, near = parts[at + 3 * _AHEAD], parts[at + 2 * _AHEAD], parts[at + _AHEAD]
    prefetch(grams.partner, int64(far))
    prefetch(x.start, int64(far))
    if not top:
        prefetch(x.part_start, int64(far))
    if grams.partner[middle] >= 0:
        prefetch(y.start, int64(grams.partner[middle]))
        prefetch(x.item, int64(x.start[middle]))
        prefetch(x.total, int64(x.start[middle]))
        if not top:
            first = int64(x.part_start[middle])
            prefetch(x.parts, first)
            prefetch(longer.partner, first)
            prefetch(longer.x.start, first)
    if grams.partner[near] >= 0:
        entry = int64(y.start[grams.partner[near]])
        prefetch(y.item, entry)
        prefetch(y.total, entry)
        if not top:
            first = int64(y.part_start[grams.partner[near]])
            prefetch(longer.y.start, first)
            prefetch(longer.x.item, int64(longer.x.start[x.part_start[near]]))


@borrowing_kernel
def add_level(
    contexts: Join,
    grams: Join,
    longer: Join,
    top: bool,
    mirror: bool,
    costs: Costs,
    work: Scratch,
) -> None:
    """Add to `work.change[x, y]` what joining x and y does to the cost of one level.

    Only shared nodes matter, so each node's two lists of items are crossed. With `mirror` the
    batches are the same, and only what is below the diagonal is filled.
    """
    for node in range(len(contexts.partner)):
        if contexts.partner[node] < 0:
            continue
        for part in range(contexts.x.part_start[node], contexts.x.part_start[node + 1]):
            gram = int64(contexts.x.parts[part])
            look_ahead(grams, longer, top, contexts.x.parts, int64(part))
            if grams.partner[gram] >= 0:
                add_gram(grams, gram, longer, top, mirror, costs, work)
        add_context(contexts, node, grams, top, mirror, costs, work)
