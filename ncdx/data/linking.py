"""Joins items into groups of copies, with about one comparison for each item of a group."""

from collections.abc import Callable

import numpy as np

from ncdx.interfaces import Array

from .codes import ranks_within

Propose = Callable[[Array, Array, Array], Array]
"""From items to ask about, items to look among, and every item's group, to rows of two items."""
_DELEGATES = 4


def linked(count: int, propose: Propose, are_copies: Callable[[int, int], bool]) -> Array:
    """For each item, the lowest-numbered one of its group.

    An item's likeliest partners may all be in its own part of a large group. So a few members of
    each group that grew look again, outside it, until none grows.
    """
    parents = list(range(count))
    refused: set[tuple[int, int]] = set()

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    groups = asked = known = np.arange(count)
    while len(asked):
        grown = []
        for first, second in np.sort(propose(asked, known, groups), axis=1).tolist():
            low, high = sorted((root(first), root(second)))
            if low == high or (first, second) in refused:
                continue
            if are_copies(first, second):
                parents[high] = low
                grown.append(low)
            else:
                refused.add((first, second))
        groups = np.array([root(item) for item in range(count)])
        order = np.argsort(groups, kind="stable")
        known = np.sort(order[ranks_within(groups[order]) < _DELEGATES])
        asked = known[np.isin(groups[known], groups[grown])]
    return groups
