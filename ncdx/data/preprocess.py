"""What happens to each item as it is read."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Component, Signal, param

_WEIGHTS = {"luma": pixels.LUMA, "mortensen": (0.2989, 0.5870, 0.1140)}


@dataclass(frozen=True)
class Preprocess(Component):
    """Grey conversion and bicubic resizing. Items that are not images pass unchanged."""

    kind = name = "preprocess"
    color: bool | Literal["auto"] = param(False, "auto keeps it unless images are scanned")
    grey: Literal["luma", "mortensen"] = param("luma", "ITU-R 601 weights, or the paper's eq. 5")
    max_side: int | None = param(512, "the working size: longer sides are brought down to this", 1)
    scale: float = param(1.0, "resize by this factor", 0.001, 16)
    size: tuple[int, ...] = param(
        (), "resize to exactly [width,height], or one side of a square", 1, 16384
    )
    steps: tuple[str, ...] = param((), "preprocessor plugins to apply next, such as [equalize]")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.size) > 2:
            raise NcdxError("preprocess.size must be one side, or [width,height]")

    def shrinks(self, item: Signal) -> bool:
        """Whether the working size, rather than a size that was asked for, decides the result."""
        too_long = max(item.shape[:2]) * self.scale > (self.max_side or np.inf)
        return item.ndim > 1 and not self.size and too_long

    def apply(self, item: Signal) -> Signal:
        if item.ndim == 1:
            return item
        image = item if self.color else pixels.to_grey(item, _WEIGHTS[self.grey])
        if self.size:
            image = pixels.resize(image, self.size[-1], self.size[0])
        elif self.max_side and self.shrinks(item):
            image = pixels.rescale(image, self.max_side / max(item.shape[:2]))
        elif self.scale != 1:
            image = pixels.rescale(image, self.scale)
        return pixels.to_colour(image) if self.color is True else image
