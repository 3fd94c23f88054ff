"""Neighbour joining (Saitou and Nei, 1987)."""

import numpy as np

from ncdx.interfaces import Array
from ncdx.jit import kernel


@kernel
def join_neighbours(distances: Array) -> tuple[Array, Array]:
    """Each node's parent and the length of its branch. It overwrites `distances`.

    The items are the first nodes, and each join adds one. The last node has no parent.
    """
    items = len(distances)
    parent, length = np.full(2 * items - 2, -1), np.zeros(2 * items - 2)
    node_at, totals = np.arange(items), distances.sum(axis=1)
    for live in range(items, 2, -1):
        i, j = _closest(distances, totals / (live - 2), live)
        joined, apart = 2 * items - live, distances[i, j]
        parent[node_at[i]] = parent[node_at[j]] = joined
        length[node_at[i]] = (apart + (totals[i] - totals[j]) / (live - 2)) / 2
        length[node_at[j]] = apart - length[node_at[i]]
        totals[j] = (totals[i] + totals[j] - live * apart) / 2
        for k in range(live):
            if k != i and k != j:
                to_joined = (distances[i, k] + distances[j, k] - apart) / 2
                totals[k] -= to_joined + apart
                distances[j, k] = distances[k, j] = to_joined
        # The join takes the place of j, and the last live node that of i.
        node_at[j] = joined
        node_at[i], totals[i] = node_at[live - 1], totals[live - 1]
        for k in range(live):
            distances[i, k] = distances[k, i] = distances[live - 1, k]
    other = min(node_at[0], node_at[1])
    parent[other], length[other] = len(parent) - 1, distances[0, 1]
    return parent, length


@kernel
def _closest(distances: Array, remoteness: Array, live: int) -> tuple[int, int]:
    """The pair i > j that is nearest once each one's distance from all the rest is allowed for."""
    best, best_i, best_j = np.inf, 1, 0
    for i in range(1, live):
        row, bound = distances[i], best + remoteness[i]
        beaten = False
        for j in range(i):  # with no branch, so that it is vectorised
            beaten |= row[j] - remoteness[j] < bound
        if beaten:
            best_i, best_j = i, int(np.argmin(row[:i] - remoteness[:i]))
            best = row[best_j] - remoteness[best_j] - remoteness[i]
    return best_i, best_j
