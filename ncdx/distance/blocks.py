"""Blocks of distances that have been measured, and from which smaller ones are cut."""

import numpy as np

from ncdx.interfaces import Array


class Blocks:
    """By item number. A block's last two axes are its rows and columns."""

    def __init__(self, items: int) -> None:
        self.items, self.nbytes = items, 0
        self._blocks: list[tuple[Array, Array, Array]] = []

    def add(self, rows: Array, columns: Array, block: Array) -> None:
        places = np.full((2, self.items), -1)
        places[0, rows], places[1, columns] = np.arange(len(rows)), np.arange(len(columns))
        self._blocks.append((places[0], places[1], block))
        self.nbytes += block.nbytes

    def hold(self, rows: Array, columns: Array) -> bool:
        return self._find(rows, columns) is not None

    def get(self, rows: Array, columns: Array) -> Array:
        """Of a block that is held. It may be that block itself."""
        found = self._find(rows, columns)
        assert found
        at_rows, at_columns, block = found
        height, width = block.shape[-2:]
        if np.array_equal(at_rows, np.arange(height)) and np.array_equal(
            at_columns, np.arange(width)
        ):
            return block
        if block.ndim == 2:
            return np.asarray(block[np.ix_(at_rows, at_columns)])
        return np.array([part[at_rows].take(at_columns, axis=1) for part in block])

    def _find(self, rows: Array, columns: Array) -> tuple[Array, Array, Array] | None:
        for row_places, column_places, block in self._blocks:
            if row_places[rows].min() >= 0 and column_places[columns].min() >= 0:
                return row_places[rows], column_places[columns], block
        return None
