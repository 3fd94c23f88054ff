"""What the built-in scans share."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Array, Linearizer, Signal, alphabet, param


@dataclass(frozen=True)
class Scan(Linearizer):
    """Gathers pixels in a visiting order. The fields are conventions of Mortensen et al."""

    size: int | None = param(None, "resize to a square of this side first", 1, 16384)
    scale: float = param(1.0, "resize by this factor first", 0.001, 1)
    decimal: bool = param(False, "write pixels as decimal text, each followed by a space")

    @abstractmethod
    def order(self, image: Signal) -> Array: ...

    def linearize(self, image: Signal) -> Signal:
        if self.size:
            image = pixels.resize(image, self.size, self.size)
        if self.scale != 1:
            image = pixels.rescale(image, self.scale)
        string: Signal = image.ravel().take(self.order(image))
        if self.decimal:
            padded = _decimals(alphabet(string))[string].view(np.uint8)
            string = padded[padded != 0]
        return string


@dataclass(frozen=True)
class FixedScan(Scan):
    """A scan whose order depends on the shape alone, and is worked out once for each."""

    @abstractmethod
    def path(self, height: int, width: int) -> Array: ...

    def order(self, image: Signal) -> Array:
        return _remembered_path(self, *image.shape)


@lru_cache(maxsize=32)
def _remembered_path(scan: FixedScan, height: int, width: int) -> Array:
    path = scan.path(height, width).astype(np.intp)
    path.flags.writeable = False
    return path


@cache
def _decimals(levels: int) -> Array:
    return np.array([b"%d " % level for level in range(levels)])
