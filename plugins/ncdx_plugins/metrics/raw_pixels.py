"""The baseline that knows nothing of images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Array, Metric, Signal, State


@dataclass(frozen=True)
class RawPixels(Metric):
    """The Euclidean distance of the pixels, with every image brought to the median size."""

    name = "pixels"
    takes = ("image",)
    libraries = ("pillow",)

    def fit(self, items: Sequence[Signal]) -> State:
        return {"shape": np.median([image.shape[:2] for image in items], axis=0).astype(int)}

    def features(self, item: Signal, state: State) -> Array:
        return pixels.resize(item, *state["shape"]).ravel()

    def distances(self, xs: Array, ys: Array) -> Array:
        distances: Array = np.sqrt(squared_distances(xs, ys))
        return distances


def squared_distances(xs: Array, ys: Array) -> Array:
    """Whole numbers are exact in doubles, so no machine or batch differs."""
    xs, ys = xs.astype(float, copy=False), ys.astype(float, copy=False)
    squares: Array = np.einsum("ij,ij->i", ys, ys) - 2 * xs @ ys.T
    squares += np.einsum("ij,ij->i", xs, xs)[:, None]
    return squares
