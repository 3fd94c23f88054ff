"""Compressors that lay one image over another, and so can find copies and show what changed."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Array, Signal
from .compressor import Batch, Compressor

DESCRIPTOR_LENGTH = 64


class Sketch(NamedTuple):
    """All that is kept of an image for comparing it. Plain arrays, so that they can be stored."""

    picture: Array
    """Small, grey and 8-bit."""
    box: Array
    """The part of the image that the picture shows: left, top, right and bottom, from 0 to 1."""
    places: Array
    """Key points as x + iy, from the picture's centre, in units of the root of its area."""
    axes: Array
    """Each point's size and direction, as a complex number in the same units."""
    mirrored: Array
    """Whether each point's surroundings were mirrored before they were described."""
    descriptors: Array
    """A row of DESCRIPTOR_LENGTH int8 for each point, centred on 0, the steadiest first."""


class Explanation(NamedTuple):
    """What one image costs, alone and given another."""

    alone: float
    given: float
    """In bits, side information included."""
    spent: Array
    """Where the bits of `given` go: a map of the sketch's box."""
    transform: Array | None
    """3x3, from this image to the other, each as a unit square. None if the other is no help."""

    @property
    def unsaved(self) -> float:
        return min(1.0, self.given / self.alone)


class Comparison(NamedTuple):
    first: Explanation
    second: Explanation
    same_scene: bool
    """Whether the two agree over most of their area, and not in a caption or a frame alone."""


@dataclass(frozen=True)
class AligningCompressor(Compressor):
    """C(xy) is C(x) + C(y|x). `ncdx search` and `ncdx diff` take any such compressor."""

    dimensions = 2

    @abstractmethod
    def working_side(self) -> int:
        """An image may be shrunk until its longer side is this, before it is sketched."""

    @abstractmethod
    def sketch(self, image: Signal) -> Sketch: ...

    @abstractmethod
    def bits(self, sketch: Sketch) -> float:
        """The cost of an image alone."""

    @abstractmethod
    def compare(self, first: Sketch, second: Sketch) -> Comparison:
        """Each given the other. Swapping the two must only swap the answers."""

    def size(self, signal: Signal) -> float:
        return self.bits(self.sketch(signal)) / 8

    def joint_size(self, x: Signal, y: Signal) -> float:
        return float(self.joint_sizes(self.prepare([x]), self.prepare([y]))[0, 0])

    def prepare(self, signals: Sequence[Signal]) -> Batch:
        sketches = [self.sketch(signal) for signal in signals]
        sizes = np.array([self.bits(sketch) / 8 for sketch in sketches])
        return Batch(sizes, sketches, sum(part.nbytes for sketch in sketches for part in sketch))

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        given = [[self.compare(x, y).second.given for y in ys.state] for x in xs.state]
        joint: Array = xs.sizes[:, None] + np.array(given) / 8
        return joint
