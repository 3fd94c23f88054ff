"""The arrays that the kernels work on."""

from typing import NamedTuple

from ncdx.interfaces import Array

LABEL_BITS = 32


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
