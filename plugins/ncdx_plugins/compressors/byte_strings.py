"""What the libraries that compress bytes share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Batch, Compressor, Signal, as_bytes


@dataclass(frozen=True)
class ByteCompressor(Compressor):
    @abstractmethod
    def size_of_bytes(self, data: bytes) -> int: ...

    def size(self, signal: Signal) -> float:
        return self.size_of_bytes(as_bytes(signal))

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        """Joined as bytes: on short texts, joining arrays would add a tenth to the time."""
        firsts, seconds = (list(map(as_bytes, side.state)) for side in (xs, ys))
        return np.array([self.sizes_after(x, seconds) for x in firsts], float)

    def sizes_after(self, x: bytes, ys: Sequence[bytes]) -> list[int]:
        return [self.size_of_bytes(x + y) for y in ys]
