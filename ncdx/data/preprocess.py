"""What happens to each item as it is read."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Component, Signal, param

RULES = 2
_PREVIEW_SIDE = 128
_WEIGHTS = {"luma": pixels.LUMA, "mortensen": (0.2989, 0.5870, 0.1140)}


@dataclass(frozen=True)
class Preprocess(Component):
    """Grey conversion and bicubic resizing of images."""

    kind = name = "preprocess"
    color: bool | Literal["auto"] = param("auto", "auto keeps it unless images are scanned")
    grey: Literal["luma", "mortensen"] = param("luma", "ITU-R 601 weights, or the paper's eq. 5")
    max_side: int | None = param(512, "the working size: longer sides are brought down to this", 1)
    scale: float = param(1.0, "resize by this factor", 0.001, 16)
    size: tuple[int, ...] = param(
        (), "resize to exactly [width,height], or one side of a square", 1, 16384
    )
    steps: tuple[str, ...] = param((), "preprocessor plugins to apply next, such as [equalize]")
    rules: int = param(RULES, "how files are decoded; a saved model keeps its own", 1, RULES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.size) > 2:
            raise NcdxError("preprocess.size must be one side, or [width,height]")

    def shrinks(self, shape: tuple[int, ...]) -> bool:
        """Whether the working size, rather than a size that was asked for, decides the result."""
        return not self.size and max(shape[:2]) * self.scale > (self.max_side or np.inf)

    def side_needed(self, shape: tuple[int, ...]) -> int:
        """The least length at which to decode an image of this shape."""
        wanted = self._shape_after(shape)
        return math.ceil(max(shape[:2]) * max(wanted[0] / shape[0], wanted[1] / shape[1]))

    def apply(self, image: Signal, full_shape: tuple[int, ...] | None = None) -> Signal:
        """`full_shape` is the image's own, if it was decoded at a smaller size."""
        if self.color is False or (self.color == "auto" and self.grey != "luma"):
            image = pixels.to_grey(image, _WEIGHTS[self.grey])
        if full_shape or self.size or self.scale != 1 or self.shrinks(image.shape):
            image = pixels.resize(image, *self._shape_after(full_shape or image.shape))
        return pixels.to_colour(image) if self.color is True else image

    @property
    def needs_previews(self) -> bool:
        """Whether `apply` may leave too little of an image to tell a copy from a look-alike."""
        return bool(self.size) or self.scale != 1 or (self.max_side or np.inf) < _PREVIEW_SIDE

    def preview(self, image: Signal) -> Signal:
        return pixels.rescale(image, min(1, _PREVIEW_SIDE / max(image.shape[:2])))

    def _shape_after(self, shape: tuple[int, ...]) -> tuple[int, int]:
        if self.size:
            return self.size[-1], self.size[0]
        limited = self.max_side and self.shrinks(shape)
        factor = self.max_side / max(shape[:2]) if self.max_side and limited else self.scale
        return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))
