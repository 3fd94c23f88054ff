"""Any tree as a string of its areas (Lan and Harvey, sections 3 and 5)."""

import math
from collections.abc import Sequence

import numpy as np

from ncdx.interfaces import Array, FeatureTree, Signal, Tree

lazy from .tree_kernels import depth_first, sum_upward

UP = -1


def subtree_sums(tree: Tree, values: Array) -> Array:
    parent, totals = tree.parent.astype(np.int64), values.astype(np.int64)
    sum_upward(parent, np.bincount(parent, minlength=len(parent)), totals)
    return totals


def walk(tree: Tree, start: int | None = None) -> Array:
    """The nodes depth first, with UP for each step back toward the root.

    Larger children come first; of equal ones, that with more nodes beneath it, then the one that
    the tree numbered first.
    """
    count = len(tree.parent)
    rank = tree.area.astype(np.int64) * (count + 1) + subtree_sums(tree, np.ones(count))
    steps, links = np.empty(2 * count, np.int64), np.full((2, count), -1, np.int64)
    parent, ranked = tree.parent.astype(np.int64), np.argsort(-rank, kind="stable")
    first = tree.root if start is None else start
    return steps[: depth_first(parent, ranked, first, links[0], links[1], steps)]


def best_node(tree: Tree, mask: Array) -> int:
    """The node of least normalised XOR error against a mask (eq. 13), in linear time."""
    overlap = subtree_sums(tree, np.bincount(tree.owner[mask], minlength=len(tree.parent)))
    return int(np.argmin(1 - 2 * overlap / (tree.area + mask.sum())))


def area_string(tree: Tree, settings: FeatureTree, mask: Array | None = None) -> Array:
    """The walk's areas or ratios, with 0 for up and without the root; not yet quantised."""
    steps = walk(tree, None if mask is None else best_node(tree, mask))
    steps = steps[steps != tree.root]
    values = tree.area / tree.area[tree.parent] if settings.areas == "ratio" else tree.area
    return np.where(steps == UP, 0, values[steps]).astype(np.float32)


def suitable_bins(strings: Sequence[Array]) -> int:
    """About the cube root of a typical length, so that each pair of symbols occurs many times."""
    typical = max(1.0, float(np.median([len(string) for string in strings])))
    return max(8, 1 << round(math.log2(typical) / 3))


def bin_edges(strings: Sequence[Array], bins: int) -> Array:
    """Maximum-entropy edges: every bin is used, as evenly as repeated values allow.

    Only as many of the strings are read as the edges need. Given in an order that depends on
    content, a few more items then seldom move the edges, and cached sizes stay valid.
    """
    enough = max(16, 1 + int(np.searchsorted(np.cumsum([len(s) for s in strings]), 200 * bins)))
    pooled = np.concatenate(strings[:enough])
    values, counts = np.unique(pooled[pooled > 0], return_counts=True)
    if len(values) <= bins:
        return values[1:]
    # A value too common for one bin gets one to itself, and the others share the rest.
    descending = np.sort(counts)[::-1]
    shares = (counts.sum() - np.cumsum(descending) + descending)[:bins] / np.arange(bins, 0, -1)
    share = shares[np.argmax(descending[:bins] <= shares)]
    weights = np.minimum(counts / share, 1)
    bin_of = np.minimum(np.cumsum(weights) - weights / 2, bins - 1).astype(int)
    edges: Array = values[1:][np.diff(bin_of) > 0]
    return edges


def quantise(string: Array, edges: Array) -> Signal:
    """0 stays up; the bins are 1 and above."""
    return np.where(string > 0, 1 + np.searchsorted(edges, string, "right"), 0).astype(np.uint16)
