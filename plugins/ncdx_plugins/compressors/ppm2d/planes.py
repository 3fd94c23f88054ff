"""The quantised forms of an image that `ppm2d` codes.

Each takes a stack of 8-bit images, which are grey for all but `colour`, and gives a symbol for
every pixel, with the size of the alphabet. All but `pixels` and `colour` look only at differences,
and so largely ignore lighting.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ncdx.interfaces import Array

Plane = tuple[Array, int]
_CHROMA_STEPS = 25
_MOST_LUMA_LEVELS = 64  # so that a colour fits 16 bits
_AROUND = ((0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, 1), (1, -1))


def _neighbours(stack: Array) -> Callable[[int, int], Array]:
    """Gives each pixel's neighbour at an offset; the edge is repeated."""
    padded = np.pad(stack.astype(np.int16), ((0, 0), (1, 1), (1, 1)), mode="edge")
    _, height, width = stack.shape
    return lambda down, right: padded[
        :, 1 + down : 1 + down + height, 1 + right : 1 + right + width
    ]


@cache
def _gradient_symbols(strengths: tuple[int, ...]) -> Array:
    """By `pair_index`: 0 if flat, else one of 8 directions for each strength."""
    dy, dx = np.ogrid[-255:256, -255:256]
    # No whole-number gradient lies on a border between directions, so every machine agrees.
    direction = np.floor(np.arctan2(dy, dx) * (4 / np.pi) + 0.5).astype(int) % 8
    strength = np.digitize(dy**2 + dx**2, np.square(strengths))
    return np.where(strength > 0, 8 * strength - 7 + direction, 0).astype(np.uint8).ravel()


def central_differences(stack: Array) -> tuple[Array, Array]:
    at = _neighbours(stack)
    return at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)


def pair_index(dy: Array, dx: Array) -> Array:
    """Where a gradient is in a table of all that 8-bit images can have."""
    return np.asarray(dy.astype(np.int32) * 511 + dx + (255 * 511 + 255))


def _look_up(dy: Array, dx: Array, strengths: tuple[int, ...]) -> Plane:
    return _gradient_symbols(strengths).take(pair_index(dy, dx)), 1 + 8 * len(strengths)


def pixels(stack: Array, levels: int) -> Plane:
    return (stack.astype(np.uint16) * levels >> 8).astype(np.uint8), levels


def residual(stack: Array, levels: int) -> Plane:
    """The grey level less the mean of those above and to the left, modulo the levels."""
    quantised = np.pad(pixels(stack, levels)[0].astype(np.int16), ((0, 0), (1, 0), (1, 0)))
    predicted = (quantised[:, :-1, 1:] + quantised[:, 1:, :-1]) // 2
    return ((quantised[:, 1:, 1:] - predicted) % levels).astype(np.uint8), levels


def gradient(stack: Array, levels: int) -> Plane:
    """The central differences, as one of 8 directions at one of 3 strengths."""
    return _look_up(*central_differences(stack), (4, 16, 64))


def direction(stack: Array, levels: int) -> Plane:
    """Sobel's smoothed gradient, as one of 8 directions."""
    at = _neighbours(stack)
    falling, rising = at(1, 1) - at(-1, -1), at(1, -1) - at(-1, 1)
    dy = 2 * (at(1, 0) - at(-1, 0)) + falling + rising
    dx = 2 * (at(0, 1) - at(0, -1)) + falling - rising
    return _look_up((dy + 2) >> 2, (dx + 2) >> 2, (8,))


def order(stack: Array, levels: int) -> Plane:
    """Which of the 8 neighbours are brighter, and whether the pixel is above the image's mean."""
    at, means = _neighbours(stack), stack.sum(axis=(1, 2), keepdims=True) // stack[0].size
    symbols, centre = (stack > means.astype(np.uint8)).astype(np.uint16), at(0, 0)
    for offset in _AROUND:
        symbols <<= 1
        symbols |= at(*offset) > centre
    return symbols, 512


@cache
def _chroma_steps() -> Array:
    """By a difference of channels plus 255: one of 25 steps, which are finest near grey."""
    difference = np.arange(-255, 256)
    steps = np.rint(0.8 * (np.sqrt(abs(difference) + 2) - np.sqrt(2)))
    return np.array(np.sign(difference) * steps + _CHROMA_STEPS // 2, np.uint16)


def colour(stack: Array, levels: int) -> Plane:
    """Brightness, red against green and yellow against blue, as one symbol."""
    red, green, blue = (stack[..., at % stack.shape[3]].astype(np.int16) for at in range(3))
    levels = min(levels, _MOST_LUMA_LEVELS)
    luma = ((red + 2 * green + blue) >> 2).astype(np.uint16) * levels >> 8
    redness = _chroma_steps().take(red - green + 255)
    yellowness = _chroma_steps().take(((red + green) >> 1) - blue + 255)
    return (luma * _CHROMA_STEPS + redness) * _CHROMA_STEPS + yellowness, levels * _CHROMA_STEPS**2


PLANES = {plane.__name__: plane for plane in (pixels, residual, gradient, direction, order, colour)}
