"""Histograms of oriented gradients (Dalal and Triggs), from scikit-image."""

from dataclasses import dataclass

lazy from skimage.feature import hog

from ncdx import pixels
from ncdx.interfaces import Array, Metric, Signal, State, param

_CELL_PIXELS = 8


@dataclass(frozen=True)
class Hog(Metric):
    """The Euclidean distance of histograms of oriented gradients, in blocks of 2x2 cells."""

    name = "hog"
    takes = ("image",)
    libraries = ("pillow", "scikit-image")
    cells: int = param(8, "cells a side; the image is resized to give each 8x8 pixels", 2, 64)
    orientations: int = param(9, "bins in a cell's histogram", 2, 36)

    def features(self, item: Signal, state: State) -> Array:
        side = self.cells * _CELL_PIXELS
        histograms: Array = hog(
            pixels.resize(item, side, side) / pixels.white(item),
            self.orientations,
            pixels_per_cell=(_CELL_PIXELS, _CELL_PIXELS),
            cells_per_block=(2, 2),
            channel_axis=2 if item.ndim == 3 else None,
        )
        return histograms
