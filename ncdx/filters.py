"""Resampling and filtering of float32 planes, for the core and for plugins. NaN spreads."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from ncdx.interfaces import Array


def resized(plane: Array, shape: Iterable[int]) -> Array:
    """Bicubic, and smoothed when shrinking."""
    plane, (height, width) = np.ascontiguousarray(plane, np.float32), map(int, shape)
    if plane.shape == (height, width):
        return plane
    return np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC))


def smoothed(plane: Array) -> Array:
    """A 3x3 binomial blur, one pixel smaller all round."""
    rows = plane[:-2] + plane[2:] + 2 * plane[1:-1]
    blurred: Array = (rows[:, :-2] + rows[:, 2:] + 2 * rows[:, 1:-1]) / 16
    return blurred


def softened(plane: Array) -> Array:
    """`smoothed` at the same size. The rim, and pixels beside a NaN, stay as they are."""
    result, inner = plane.copy(), smoothed(plane)
    np.copyto(result[1:-1, 1:-1], inner, where=np.isfinite(inner))
    return result


def detail(plane: Array) -> Array:
    """What a blur takes away, one pixel smaller all round."""
    lost: Array = plane[1:-1, 1:-1] - smoothed(plane)
    return lost


def levelled(values: Array) -> Array:
    """About the signed root, so that faint detail counts beside bold edges. NaN gives 0."""
    return np.where(np.isnan(values), np.float32(0), values / np.sqrt(np.abs(values) + 0.1))


def likeness(first: Array, second: Array) -> float:
    """The correlation of two planes of detail, once levelled; 0 if either has none."""
    first, second = levelled(first), levelled(second)
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-3))
