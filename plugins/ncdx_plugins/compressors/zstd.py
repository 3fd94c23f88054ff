"""Zstandard."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ncdx.interfaces import param

from .byte_strings import ByteCompressor


@dataclass(frozen=True)
class Zstd(ByteCompressor):
    """Zstandard, with a window as long as the input."""

    name = "zstd"
    libraries = ("zstandard",)
    releases_gil = True
    level: int = param(9, "effort", 1, 22)

    def reach(self) -> int:
        return 1 << 30

    def size_of_bytes(self, data: bytes) -> int:
        window_log = max(10, len(data).bit_length())
        return len(_context(self.level, window_log, threading.get_ident()).compress(data))


@lru_cache(maxsize=256)
def _context(level: int, window_log: int, thread: int) -> Any:
    """Contexts are dear to set up, and two threads cannot share one."""
    import zstandard

    parameters = zstandard.ZstdCompressionParameters.from_level(
        level,
        source_size=1 << window_log,
        window_log=window_log,
        # A wide window is not enough: the usual match tables forget long before it ends.
        enable_ldm=window_log > 16,
    )
    return zstandard.ZstdCompressor(compression_params=parameters)
