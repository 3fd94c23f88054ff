"""Scans along straight lines."""

from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, param

from .scan import FixedScan


@dataclass(frozen=True)
class Row(FixedScan):
    """Rows from the top, each from left to right."""

    name = "row"

    def path(self, height: int, width: int) -> Array:
        return np.arange(height * width)


@dataclass(frozen=True)
class Column(FixedScan):
    """Columns from the left, each from top to bottom."""

    name = "column"
    upward: bool = param(False, "go from the bottom to the top")

    def path(self, height: int, width: int) -> Array:
        index = np.arange(height * width).reshape(height, width)
        return (index[::-1] if self.upward else index).T.ravel()


@dataclass(frozen=True)
class Snake(FixedScan):
    """Rows from the top, turning round at each end."""

    name = "snake"

    def path(self, height: int, width: int) -> Array:
        index = np.arange(height * width).reshape(height, width)
        index[1::2] = index[1::2, ::-1]
        return index.ravel()
