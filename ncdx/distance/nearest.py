"""The k nearest columns of each row, without ever holding the matrix."""

from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array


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
