"""LZMA, as in xz."""

import lzma
from dataclasses import dataclass

from ncdx.interfaces import Compressor, Signal, as_bytes, param


@dataclass(frozen=True)
class Lzma(Compressor):
    """LZMA2 without a container, with a dictionary as long as the input."""

    name = "lzma"
    releases_gil = True
    level: int = param(6, "effort", 0, 9)

    def reach(self) -> int:
        return 1 << 28  # the encoder takes about 11 bytes for each of these

    def size(self, signal: Signal) -> float:
        data = as_bytes(signal)
        dictionary = 1 << max(12, len(data).bit_length())
        chain = [{"id": lzma.FILTER_LZMA2, "preset": self.level, "dict_size": dictionary}]
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=chain))
