"""LZMA, as in xz."""

import lzma
from dataclasses import dataclass

from ncdx.interfaces import param

from .byte_strings import ByteCompressor


@dataclass(frozen=True)
class Lzma(ByteCompressor):
    """LZMA2 without a container, with a dictionary as long as the input."""

    name = "lzma"
    releases_gil = True
    level: int = param(6, "effort", 0, 9)

    def reach(self) -> int:
        return 1 << 28  # the encoder takes about 11 bytes for each of these

    def size_of_bytes(self, data: bytes) -> int:
        dictionary = 1 << max(12, len(data).bit_length())
        chain = [{"id": lzma.FILTER_LZMA2, "preset": self.level, "dict_size": dictionary}]
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=chain))
