"""Deflate, as in gzip."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from ncdx.interfaces import param

from .byte_strings import ByteCompressor

# Copying the state takes as long as compressing this many bytes.
_WORTH_A_COPY = 1100


@dataclass(frozen=True)
class Zlib(ByteCompressor):
    """Deflate (gzip's method). Its window suits short texts and thumbnails only."""

    name = "zlib"
    releases_gil = True
    level: int = param(9, "effort", 1, 9)

    def library_versions(self) -> dict[str, str]:
        return {"zlib": zlib.ZLIB_RUNTIME_VERSION}

    def reach(self) -> int:
        return (1 << zlib.MAX_WBITS) - 262  # the window, less the look-ahead

    def size_of_bytes(self, data: bytes) -> int:
        return len(zlib.compress(data, self.level))

    def sizes_after(self, x: bytes, ys: Sequence[bytes]) -> list[int]:
        """A long x is compressed once, and the compressor's state is copied for each y."""
        if len(x) < _WORTH_A_COPY:
            return super().sizes_after(x, ys)
        after_x, sizes = zlib.compressobj(self.level), []
        written = len(after_x.compress(x))
        for y in ys:
            stream = after_x.copy()
            sizes.append(written + len(stream.compress(y)) + len(stream.flush()))
        return sizes
