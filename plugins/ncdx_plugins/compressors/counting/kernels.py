"""The hot loops of count-based PPM."""

from typing import NamedTuple

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import (
    borrowing_kernel,
    inner_kernel,
    int64,
    lowest_bit,
    popcount,
    prefetch,
    slicing_kernel,
    uint64,
)

LABEL_BITS = 32
COUNT_CLASSES = 32
_AHEAD = 6


class Layer(NamedTuple):
    """The grams, or the contexts, of one length in a batch, each with the items that have it.

    Node v's entries are `start[v]:start[v + 1]`, by ascending item. Its parts, the nodes that it
    sums, are `parts[part_start[v]:part_start[v + 1]]`: the one-longer grams of a gram, or the
    grams of a context.
    """

    key: Array  # int64, ascending: the one-shorter node << LABEL_BITS | the symbol that extends it
    start: Array  # uint32
    item: Array  # uint16, by entry
    total: Array  # uint32, by entry: c for a gram, n for a context
    distinct: Array  # uint32, by entry: d for a context
    part_start: Array  # uint32
    parts: Array  # uint32


class Join(NamedTuple):
    """The same layer of two batches."""

    x: Layer
    y: Layer
    partner: Array  # int32: for each node of x, the equal node of y, or -1


class Costs(NamedTuple):
    """Code lengths in fixed point, so that sums are exact in any order."""

    context: Array  # by n
    escapes: Array  # by d
    symbol: Array  # by c


class Scratch(NamedTuple):
    """Work space of `add_level`, sized for two batches."""

    shared: Array  # uint32, a pair of entries: the parts that both have
    merged: Array  # uint32, a pair of items: the counts of one context that the join merges
    place_x: Array  # uint32, an item: its place among a node's entries
    place_y: Array
    mask_x: Array  # uint64, an entry: which of 64 parts it has
    mask_y: Array
    own_y: Array  # int64, an entry: its cost alone
    by_count: Array  # int64, a count of x and an item y: the change in a top gram's cost


@borrowing_kernel
def group_samples(
    samples: Array, item_bits: int, key: Array, start: Array, item: Array, count: Array
) -> tuple[int, int]:
    """Run-length code sorted `gram << item_bits | item` samples. Returns nodes and entries."""
    nodes = entries = 0
    previous = -1
    for at in range(len(samples)):
        sample = samples[at]
        # Written without branches: whether a sample is new is all but random.
        key[nodes] = sample >> item_bits
        start[nodes] = entries
        nodes += (sample >> item_bits) != (previous >> item_bits)
        entries += sample != previous
        item[entries - 1] = sample & ((1 << item_bits) - 1)
        count[entries - 1] += 1
        previous = sample
    start[nodes] = entries
    return nodes, entries


@borrowing_kernel
def sum_parts(source: Layer, out: Layer, totals: Array, seen: Array) -> int:
    """Fill `out`'s entries: for each item, the summed counts and the number of its parts."""
    entries = 0
    one = uint64(1)
    for node in range(len(out.key)):
        out.start[node] = entries
        for part in out.parts[out.part_start[node] : out.part_start[node + 1]]:
            for entry in range(source.start[part], source.start[part + one]):
                item = source.item[entry]
                totals[item] += (int64(source.total[entry]) << 32) + 1
                seen[item >> 6] |= one << uint64(item & 63)
        for word in range(len(seen)):
            bits = seen[word]
            seen[word] = 0
            while bits:
                item = uint64(word * 64 + lowest_bit(bits))
                bits &= bits - one
                out.item[entries] = item
                out.total[entries] = totals[item] >> 32
                out.distinct[entries] = totals[item] & 0xFFFFFFFF
                totals[item] = 0
                entries += 1
    out.start[len(out.key)] = entries
    return entries


@borrowing_kernel
def add_alone(contexts: Layer, grams: Layer, costs: Costs, lengths: Array) -> None:
    """Add what one level costs each item on its own."""
    for at in range(len(contexts.item)):
        cost = costs.context[contexts.total[at]] - costs.escapes[contexts.distinct[at]]
        lengths[contexts.item[at]] += cost
    for at in range(len(grams.item)):
        lengths[grams.item[at]] -= costs.symbol[grams.total[at]]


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
def count_shared(nodes: Join, node: int, below: Join, mirror: bool, work: Scratch) -> None:
    """Set `work.shared`: for each pair of a node's entries, how many parts both have."""
    xs, ys = items_of(nodes.x, node), items_of(nodes.y, int64(nodes.partner[node]))
    rows, width = len(xs), len(ys)
    for at in range(rows * width):
        work.shared[at] = 0
    parts = nodes.x.parts[nodes.x.part_start[node] : nodes.x.part_start[node + 1]]
    common = pairs = 0
    for part in parts:
        other = int64(below.partner[part])
        if other >= 0:
            common += 1
            pairs += len(items_of(below.x, int64(part))) * len(items_of(below.y, other))
    for a in range(rows):
        work.place_x[xs[a]] = a
    for b in range(width):
        work.place_y[ys[b]] = b
    # A vector AND covers 64 parts of several pairs, but visits pairs that share nothing too.
    by_masks = ((common + 63) // 64) * rows * (width + 16) < 6 * pairs
    bit = 0
    for part in parts:
        other = int64(below.partner[part])
        if other < 0:
            continue
        part_xs, part_ys = items_of(below.x, int64(part)), items_of(below.y, other)
        if not by_masks:
            for x in part_xs:
                row = work.shared[work.place_x[x] * width :]
                for y in part_ys:
                    row[work.place_y[y]] += 1
            continue
        for x in part_xs:
            work.mask_x[work.place_x[x]] |= uint64(1) << uint64(bit & 63)
        for y in part_ys:
            work.mask_y[work.place_y[y]] |= uint64(1) << uint64(bit & 63)
        bit += 1
        if bit & 63 == 0 or bit == common:
            for a in range(rows):
                mask, row = work.mask_x[a], work.shared[a * width :]
                work.mask_x[a] = 0
                for b in range(a + 1 if mirror else width):
                    row[b] += np.uint32(popcount(mask & work.mask_y[b]))
            for b in range(width):
                work.mask_y[b] = 0


@inner_kernel
def add_gram(
    grams: Join, gram: int, top: bool, mirror: bool, costs: Costs, work: Scratch, change: Array
) -> None:
    """Add the change in one gram's cost to every pair that shares it."""
    other = int64(grams.partner[gram])
    xs, ys = items_of(grams.x, gram), items_of(grams.y, other)
    counts_x, counts_y = grams.x.total[grams.x.start[gram] :], grams.y.total[grams.y.start[other] :]
    width, own_y = len(ys), work.own_y
    for b in range(width):
        own_y[b] = costs.symbol[counts_y[b]]
    # At the top, the items that have one count change alike. Where most items have the gram, it is
    # quicker to work that out once, for every y, and add whole rows with vector instructions.
    by_rows, counts_known = top and len(xs) >= 16 and 4 * width > change.shape[1], 0
    for a in range(len(xs)):
        row, joined = change[xs[a]], costs.symbol[counts_x[a] :]
        own, stop = joined[0], a + 1 if mirror else width
        if by_rows and counts_x[a] < COUNT_CLASSES:
            shared_row, bit = work.by_count[counts_x[a]], 1 << int64(counts_x[a])
            if not counts_known & bit:
                counts_known |= bit
                for y in range(len(shared_row)):
                    shared_row[y] = 0
                for b in range(width):
                    shared_row[ys[b]] = own + own_y[b] - joined[counts_y[b]]
            for y in range(int64(xs[a]) + 1 if mirror else len(row)):
                row[y] += shared_row[y]
        elif top:
            for b in range(stop):
                row[ys[b]] += own + own_y[b] - joined[counts_y[b]]
        else:
            shared, merged = work.shared[a * width :], work.merged[xs[a]]
            for b in range(stop):
                y, both = ys[b], shared[b]
                row[y] += own + own_y[b] - joined[uint64(counts_y[b]) - both]
                merged[y] += both


@inner_kernel
def add_context(
    contexts: Join, node: int, top: bool, mirror: bool, costs: Costs, work: Scratch, change: Array
) -> None:
    """Add the change in one context's cost to every pair that shares it."""
    x, y, other = contexts.x, contexts.y, int64(contexts.partner[node])
    xs, ys = items_of(x, node), items_of(y, other)
    counts_y, distinct_y = y.total[y.start[other] :], y.distinct[y.start[other] :]
    width, own_y = len(ys), work.own_y
    for b in range(width):
        own_y[b] = costs.context[counts_y[b]] - costs.escapes[distinct_y[b]]
    for a in range(len(xs)):
        entry = x.start[node] + a
        by_count, by_distinct = costs.context[x.total[entry] :], costs.escapes[x.distinct[entry] :]
        row, shared = change[xs[a]], work.shared[a * width :]
        own, stop = by_count[0] - by_distinct[0], a + 1 if mirror else width
        if top:
            for b in range(stop):
                escapes = by_distinct[uint64(distinct_y[b]) - shared[b]]
                row[ys[b]] += by_count[counts_y[b]] - escapes - own - own_y[b]
        else:
            merged = work.merged[xs[a]]
            for b in range(stop):
                item = ys[b]
                escapes = by_distinct[uint64(distinct_y[b]) - shared[b]]
                cost = by_count[uint64(counts_y[b]) - merged[item]] - escapes
                row[item] += cost - own - own_y[b]
                merged[item] = 0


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
    change: Array,
) -> None:
    """Add to `change[x, y]` what joining x and y does to the cost of one level.

    Only shared nodes matter, so each node's two lists of items are crossed. With `mirror` the
    batches are the same, and only the lower triangle is filled.
    """
    for node in range(len(contexts.partner)):
        if contexts.partner[node] < 0:
            continue
        for part in range(contexts.x.part_start[node], contexts.x.part_start[node + 1]):
            gram = int64(contexts.x.parts[part])
            look_ahead(grams, longer, top, contexts.x.parts, int64(part))
            if grams.partner[gram] >= 0:
                if not top:
                    count_shared(grams, gram, longer, mirror, work)
                add_gram(grams, gram, top, mirror, costs, work, change)
        count_shared(contexts, node, grams, mirror, work)
        add_context(contexts, node, top, mirror, costs, work, change)
