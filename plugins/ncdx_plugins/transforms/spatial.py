"""The transforms of Mortensen et al., section 2.4, and scaling."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Signal, Transform, param


@dataclass(frozen=True)
class Shift(Transform):
    strengths = (1, 2, 5, 10, 20, 35)
    axis: ClassVar[int]
    direction: ClassVar[int]
    by: int = param(35, "pixels", 1)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        if self.by >= image.shape[self.axis]:
            raise NcdxError(
                f"a {self.name} of {self.by} pixels leaves nothing of a {image.shape[1]}x"
                f"{len(image)} image: ask for less, as in study.transforms=[{self.name}:5]"
            )
        shifted = np.roll(image, self.direction * self.by, self.axis)
        emptied = slice(self.by) if self.direction > 0 else slice(-self.by, None)
        shifted.swapaxes(0, self.axis)[emptied] = pixels.white(image)
        return shifted


@dataclass(frozen=True)
class DownShift(Shift):
    """Moves the image down, and fills the gap with white."""

    name, axis, direction = "down_shift", 0, 1


@dataclass(frozen=True)
class LeftShift(Shift):
    """Moves the image left, and fills the gap with white."""

    name, axis, direction = "left_shift", 1, -1


@dataclass(frozen=True)
class Rotation(Transform):
    quarters: ClassVar[int]

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return np.rot90(image, -self.quarters)


@dataclass(frozen=True)
class Original(Rotation):
    """No change: this measures the self-distance."""

    name, quarters = "original", 0


@dataclass(frozen=True)
class Rot90(Rotation):
    """A quarter turn clockwise."""

    name, quarters = "rot90", 1


@dataclass(frozen=True)
class Rot180(Rotation):
    """A half turn."""

    name, quarters = "rot180", 2


@dataclass(frozen=True)
class Rot270(Rotation):
    """Three quarter turns clockwise."""

    name, quarters = "rot270", 3


@dataclass(frozen=True)
class ReflectX(Transform):
    """Reverses the order of the rows."""

    name = "reflect_x"

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return image[::-1]


@dataclass(frozen=True)
class ReflectY(Transform):
    """Reverses the order of the columns."""

    name = "reflect_y"

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return image[:, ::-1]


@dataclass(frozen=True)
class Scaling(Transform):
    """Shrinks the image, bicubically."""

    name = "scaling"
    strengths = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75)
    by: float = param(0.25, "the share of each side that is lost", 0, 0.99)

    def apply(self, image: Signal, random: np.random.Generator) -> Signal:
        return pixels.rescale(image, 1 - self.by)


TRANSFORMS: list[type[Transform]] = [
    Original,
    DownShift,
    LeftShift,
    Rot90,
    Rot180,
    Rot270,
    ReflectX,
    ReflectY,
    Scaling,
]
