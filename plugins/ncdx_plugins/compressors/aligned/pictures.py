"""The small grey picture that stands for an image, and ways to resample it."""

import math

import numpy as np
from PIL import Image

from ncdx import pixels
from ncdx.filters import resized
from ncdx.interfaces import Array, Signal

Shape = tuple[int, ...]
_LONGEST = 4  # times the side of a square of the same area
_LEAST_CONTENT = 16


def fitted(shape: Shape, side: float) -> Shape:
    """The same proportions with the area of a square of `side`; a long strip gets less."""
    factor = min(side / math.sqrt(shape[0] * shape[1]), _LONGEST * side / max(shape))
    return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))


def side_of(shape: Shape) -> float:
    return math.sqrt(shape[0] * shape[1])


def scaling(shape: Shape) -> Array:
    """From the unit square to the pixels of this shape."""
    return np.diag([shape[1], shape[0], 1.0])


def warped(plane: Array, transform: Array, shape: Shape) -> Array:
    """`plane` seen through `transform`, which is between unit squares. NaN where it has ended."""
    matrix = scaling(plane.shape) @ transform / [shape[1], shape[0], 1]
    moved = Image.fromarray(plane).transform(
        (shape[1], shape[0]),
        Image.Transform.AFFINE,
        matrix[:2].ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=math.nan,
    )
    return np.asarray(moved)


def shrunk_for(plane: Array, transform: Array, shape: Shape, slack: float = 1.0) -> Array:
    """`plane` with no more than `slack` times the detail that `warped` can sample."""
    wanted = np.abs(np.linalg.inv(transform[:2, :2]) * [[shape[1]], [shape[0]]])
    width, height = np.hypot(*wanted)
    sides = zip(plane.shape, (height, width), strict=True)
    return resized(
        plane, tuple(has if has <= slack * needs else max(1, round(needs)) for has, needs in sides)
    )


def picture_of(image: Signal, side: int) -> tuple[Array, Array]:
    """The image inside any plain border, at most `side` squared in area, and where that lies."""
    grey = pixels.to_grey(image)
    if grey.dtype != np.uint8:  # few cameras fill sixteen bits
        grey = np.rint(grey * np.float32(255 / max(255, int(grey.max())))).astype(np.uint8)
    top, bottom, left, right = _content(grey)
    content = grey[top:bottom, left:right]
    shape = min(content.shape, fitted(content.shape, side))
    picture = np.clip(np.rint(resized(content, shape)), 0, 255).astype(np.uint8)
    height, width = grey.shape
    return picture, np.array([left / width, top / height, right / width, bottom / height])


def _content(grey: Array) -> tuple[int, int, int, int]:
    tolerance = min(8, int(np.ptp(grey)) // 24)
    top, bottom, left, right = 0, grey.shape[0], 0, grey.shape[1]
    for _ in range(2):  # a bar of another colour hides the border beside it
        part = grey[top:bottom, left:right]
        rows, columns = (np.flatnonzero(np.ptp(part, axis) > tolerance) for axis in (1, 0))
        if len(rows) >= _LEAST_CONTENT:
            top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
        if len(columns) >= _LEAST_CONTENT:
            left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        if part.shape == (bottom - top, right - left):
            break
    return top, bottom, left, right
