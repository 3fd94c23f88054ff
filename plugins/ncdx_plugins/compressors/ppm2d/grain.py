"""Planes that tell how the edges around a pixel line up, as in furrows, roads or a weave.

An edge is a vector as long as its gradient, at twice its angle, so that the two sides of a line add
up and edges that cross cancel. Sums are of whole numbers, and all that follows them is rounded as
IEEE 754 lays down, so every machine finds the same symbols.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ncdx.interfaces import Array

from .planes import Plane, central_differences, pair_index, pixels

_UNIT = 4
_STRENGTHS = 9
_ORIENTATIONS = 8
_TAN_EIGHTH = 0.41421356


class _Sum(NamedTuple):
    """The edges around each pixel, added up."""

    length: Array
    x: Array
    y: Array
    weight: Array

    def strength(self) -> Array:
        """The binary logarithm of one more than the mean gradient."""
        return np.asarray(np.frexp(1 + self.length / (_UNIT * self.weight))[1] - 1)

    def resultant(self) -> Array:
        return np.asarray(np.sqrt(self.x * self.x + self.y * self.y))

    def alignment(self, grades: int) -> Array:
        """From 0 where the edges cancel, to the last grade where all are parallel."""
        share = self.resultant() / np.maximum(self.length, 1)
        return np.minimum(share * grades, grades - 1).astype(np.int32)

    def orientation(self) -> Array:
        """One of eight, by the signs of the two parts; a part that is small counts as none."""
        across = np.sign(self.x) * (abs(self.x) > _TAN_EIGHTH * abs(self.y))
        upright = np.sign(self.y) * (abs(self.y) > _TAN_EIGHTH * abs(self.x))
        signs = (3 * across + upright + 4).astype(np.int32)
        return np.asarray(signs - (signs > 4))


@cache
def _edge_vectors(multiple: int) -> Array:
    """By `pair_index`: a gradient's length, and its two parts at 2 or 4 times its angle."""
    dy, dx = np.mgrid[-255:256, -255:256].reshape(2, -1).astype(float)
    length = np.sqrt(dx * dx + dy * dy)
    x, y = dx, dy
    for _ in range(multiple // 2):
        x, y = (x * x - y * y) / np.maximum(length, 1), 2 * x * y / np.maximum(length, 1)
    return np.array(np.rint(_UNIT * np.array([length, x, y])), np.int32)


def _pooled(values: Array, width: int) -> Array:
    """Over the last two axes, a square's sum taken twice, so that near pixels count most."""
    for axis in (-1, -1, -2, -2):
        sums = values.copy()
        source, target = values.swapaxes(axis, 0), sums.swapaxes(axis, 0)
        for step in range(1, width // 2 + 1):
            target[step:] += source[:-step]
            target[:-step] += source[step:]
        values = sums
    return values


def _sum(image: Array, width: int, multiple: int = 2) -> _Sum:
    vectors = _edge_vectors(multiple).take(pair_index(*central_differences(image[None]))[0], axis=1)
    length, x, y, weight = _pooled(np.vstack([vectors, np.ones_like(vectors[:1])]), width)
    return _Sum(length, x.astype(float), y.astype(float), weight)


def _combined(*parts: Plane) -> Plane:
    """One symbol that tells all of these."""
    symbols, alphabet = parts[0]
    for more, kinds in parts[1:]:
        symbols, alphabet = symbols * kinds + more, alphabet * kinds
    return symbols.astype(np.uint16), alphabet


def lines(image: Array, levels: int) -> Plane:
    """The nearest edges' strength, orientation and alignment, and the grey level."""
    near = _sum(image, 3)
    return _combined(
        (near.strength(), _STRENGTHS),
        (near.orientation(), _ORIENTATIONS),
        (near.alignment(3), 3),
        pixels(image, levels),
    )


def grain(image: Array, levels: int) -> Plane:
    """How the edges line up nearby and further out, and whether both run the same way."""
    near, wide = _sum(image, 3), _sum(image, 7)
    along, third = near.x * wide.x + near.y * wide.y, near.resultant() * wide.resultant() / 2
    return _combined(
        (near.strength(), _STRENGTHS),
        (near.alignment(5), 5),
        (wide.alignment(5), 5),
        ((along < third).astype(np.int32) + (along < -third), 3),
    )


def weave(image: Array, levels: int) -> Plane:
    """How far the edges are parallel, and how far they are either that or at right angles."""
    parallel, square = _sum(image, 9), _sum(image, 9, multiple=4)
    return _combined(
        (parallel.strength(), _STRENGTHS), (parallel.alignment(6), 6), (square.alignment(6), 6)
    )


GRAINS = {plane.__name__: plane for plane in (lines, grain, weave)}
"""Each takes one grey image, whose sums then stay in a core's own cache."""
