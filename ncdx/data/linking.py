"""Joins items into groups of copies, with about one comparison for each item of a group."""

from collections.abc import Callable, Iterator

import numpy as np

from ncdx.interfaces import Array

from .codes import ranks_within

Propose = Callable[[Array, Array, Array], Array]
"""From items to ask about, items to look among, and every item's group, to rows of two items."""
Link = tuple[int, int]
_DELEGATES = 4
_FORESEEN = 2000


def linked(
    count: int,
    propose: Propose,
    are_copies: Callable[[int, int], bool],
    foresee: Callable[[list[Link]], None] = lambda pairs: None,
) -> Array:
    """For each item, the lowest-numbered one of its group.

    An item's likeliest partners may all be in its own part of a large group. So a few members of
    each group that grew look again, outside it, until none grows. `foresee` is told of the pairs
    that `are_copies` may be asked about next.
    """
    parents = list(range(count))
    refused: set[Link] = set()

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def is_open(pair: Link) -> bool:
        return root(pair[0]) != root(pair[1]) and pair not in refused

    def open_pairs(proposed: Array) -> Iterator[Link]:
        for at in range(0, len(proposed), _FORESEEN):
            pairs = list(filter(is_open, map(tuple, proposed[at : at + _FORESEEN].tolist())))
            foresee(pairs)
            yield from filter(is_open, pairs)

    groups = asked = known = np.arange(count)
    while len(asked):
        grown = []
        for pair in open_pairs(np.sort(propose(asked, known, groups), axis=1)):
            if are_copies(*pair):
                low, high = sorted(map(root, pair))
                parents[high] = low
                grown.append(low)
            else:
                refused.add(pair)
        groups = np.array([root(item) for item in range(count)])
        order = np.argsort(groups, kind="stable")
        known = np.sort(order[ranks_within(groups[order]) < _DELEGATES])
        asked = known[np.isin(groups[known], groups[grown])]
    return groups
