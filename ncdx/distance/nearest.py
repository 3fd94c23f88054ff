"""The k nearest columns of each row, without ever holding the matrix."""

import time
from dataclasses import dataclass

import numpy as np

from ncdx.digests import digest
from ncdx.interfaces import Array

from .matrix import tile_distances
from .schedule import Grid

CHECKPOINT_SECONDS = 5.0


@dataclass
class Nearest:
    """Collects the best k from blocks in any order. Of equal distances, the first column wins."""

    k: int
    row_groups: Array
    column_groups: Array
    """A column in the row's own group is passed over."""
    offsets: Array | None = None
    """Subtracted from each column's distances."""

    def __post_init__(self) -> None:
        self.positions = np.zeros((len(self.row_groups), self.k), np.int64)
        self.distances = np.full((len(self.row_groups), self.k), np.inf)

    def add(self, rows: Array, columns: Array, block: Array) -> None:
        if self.offsets is not None:
            block = block - self.offsets[columns]
        block = np.where(self.row_groups[rows, None] == self.column_groups[columns], np.inf, block)
        bound = self.distances[rows, -1]
        if len(columns) > self.k and np.isinf(bound).any():
            bound = np.minimum(bound, np.partition(block, self.k - 1, axis=1)[:, self.k - 1])
        row, column = np.nonzero((block <= bound[:, None]) & (block < np.inf))
        changed, row_number = np.unique(row, return_inverse=True)
        at = rows[changed]
        owners = np.concatenate([np.repeat(np.arange(len(at)), self.k), row_number])
        positions = np.concatenate([self.positions[at].ravel(), columns[column]])
        distances = np.concatenate([self.distances[at].ravel(), block[row, column]])
        order = np.lexsort((positions, distances, owners))
        best = order[
            np.searchsorted(owners[order], np.arange(len(at)))[:, None] + np.arange(self.k)
        ]
        self.positions[at], self.distances[at] = positions[best], distances[best]


def stream(grid: Grid, order: str, nearest: Nearest) -> None:
    """Feed `nearest` every tile. Its state is what is cached, so that a stopped run resumes."""
    rows, columns, cache = grid.rows, grid.columns, grid.runtime.cache
    row_batches = grid.cut(rows, [np.arange(len(rows))])
    column_batches = row_batches if grid.mirrored else grid.cut(columns, [np.arange(len(columns))])
    done = np.zeros((len(row_batches), len(column_batches)), bool)
    family = digest("nearest", grid.pairing.family())
    layout = str((order, nearest.k, grid.mirrored, list(map(len, row_batches + column_batches))))
    offsets = "" if nearest.offsets is None else nearest.offsets
    key = digest(
        layout, rows.digests, columns.digests, nearest.row_groups, nearest.column_groups, offsets
    )
    if cache and (stored := cache.get(family, key)):
        done, nearest.positions, nearest.distances = stored
    saved = time.monotonic()
    for i, j, sizes in grid.compute(row_batches, column_batches, lambda i, j: not done[i, j]):
        sides = [(row_batches[i], column_batches[j], sizes)]
        if grid.mirrored and i != j:
            sides.append((column_batches[j], row_batches[i], sizes.transposed()))
        for at_rows, at_columns, side in sides:
            block = tile_distances(side, order, rows.digests[at_rows], columns.digests[at_columns])
            nearest.add(at_rows, at_columns, block)
        done[i, j] = True
        if cache and time.monotonic() - saved > CHECKPOINT_SECONDS:
            cache.put(family, key, [done, nearest.positions, nearest.distances])
            saved = time.monotonic()
    if cache:
        cache.put(family, key, [done, nearest.positions, nearest.distances])
