"""Deflate, as in gzip."""

import zlib
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Batch, Compressor, Signal, as_bytes, param


@dataclass(frozen=True)
class Zlib(Compressor):
    """Deflate (gzip's method). Its window suits short texts and thumbnails only."""

    name = "zlib"
    releases_gil = True
    level: int = param(9, "effort", 1, 9)

    def library_versions(self) -> dict[str, str]:
        return {"zlib": zlib.ZLIB_RUNTIME_VERSION}

    def reach(self) -> int:
        return (1 << zlib.MAX_WBITS) - 262  # the window, less the look-ahead

    def size(self, signal: Signal) -> float:
        return len(zlib.compress(as_bytes(signal), self.level))

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        """Each x is compressed once, and the compressor's state is copied for each y."""
        endings = [as_bytes(y) for y in ys.state]
        sizes = np.empty((len(xs.state), len(endings)))
        for row, x in zip(sizes, xs.state, strict=True):
            after_x = zlib.compressobj(self.level)
            written = len(after_x.compress(as_bytes(x)))
            for column, y in enumerate(endings):
                stream = after_x.copy()
                row[column] = written + len(stream.compress(y)) + len(stream.flush())
        return sizes
