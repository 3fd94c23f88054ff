"""Loops over a tree. None recurses, so depth is no limit."""

from ncdx.interfaces import Array
from ncdx.jit import borrowing_kernel


@borrowing_kernel
def sum_upward(parent: Array, children: Array, totals: Array) -> None:
    """Add to each node's total those of all beneath it. `children` counts them, and is used up."""
    for leaf in range(len(parent)):
        node = leaf
        while children[node] == 0 and parent[node] != node:
            children[node] = -1
            totals[parent[node]] += totals[node]
            node = parent[node]
            children[node] -= 1


@borrowing_kernel
def depth_first(
    parent: Array, ranked: Array, start: int, first_child: Array, sibling: Array, walk: Array
) -> int:
    """Write the walk from `start`, with -1 for each step up. Returns its length.

    Siblings are visited in the order of `ranked`. The steps up after the last node are left out.
    """
    for node in ranked[::-1]:
        if parent[node] != node:
            sibling[node] = first_child[parent[node]]
            first_child[parent[node]] = node
    node, at = start, 0
    while True:
        walk[at] = node
        length = at = at + 1
        if first_child[node] >= 0:
            node = first_child[node]
            continue
        while node != start and sibling[node] < 0:
            node, walk[at] = parent[node], -1
            at += 1
        if node == start:
            return length
        node, walk[at] = sibling[node], -1
        at += 1
