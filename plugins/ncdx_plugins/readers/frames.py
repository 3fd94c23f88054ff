"""The frames of an animation, or the pages of a document, as one picture."""

import math
from collections.abc import Sequence

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Array


def is_preview(size: Sequence[int], first: Sequence[int]) -> bool:
    """Whether a later page is the first one, smaller: a thumbnail, or a level of a pyramid."""
    factors = [whole / part for whole, part in zip(first, size, strict=True)]
    return min(factors) > 1.4 and max(factors) < 1.5 * min(factors)


def side_by_side(frames: Sequence[Array]) -> Array:
    """In a grid that is about square, so that shrinking it keeps as much of each as it can."""
    if all(np.array_equal(frame, frames[0]) for frame in frames[1:]):
        return frames[0]
    if len({frame.dtype for frame in frames}) > 1 and all(each.itemsize <= 2 for each in frames):
        frames = [pixels.to_16_bit(each) if each.dtype == np.uint8 else each for each in frames]
    layers = [np.atleast_3d(frame) for frame in frames]
    height, width = (max(layer.shape[axis] for layer in layers) for axis in (0, 1))
    colours = 3 if any(layer.shape[2] > 2 for layer in layers) else 1
    has_alpha = any(layer.shape[2] in (2, 4) for layer in layers)
    across = math.ceil(len(layers) ** 0.5)
    down = math.ceil(len(layers) / across)
    dtype = np.result_type(*{layer.dtype for layer in layers})
    grid = np.zeros((down * height, across * width, colours + has_alpha), dtype)
    if has_alpha:
        grid[..., -1] = np.iinfo(dtype).max
    for number, layer in enumerate(layers):
        top, left = number // across * height, number % across * width
        cell = grid[top : top + layer.shape[0], left : left + layer.shape[1]]
        cell[..., :colours] = layer[..., : 3 if layer.shape[2] > 2 else 1]
        if layer.shape[2] in (2, 4):
            cell[..., -1] = layer[..., -1]
    return grid
