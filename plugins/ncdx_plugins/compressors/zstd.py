"""Zstandard."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

lazy import zstandard

from ncdx.interfaces import param

from .byte_strings import ByteCompressor

_LONG_INPUT = 1 << 19


@dataclass(frozen=True)
class Zstd(ByteCompressor):
    """Zstandard, with a window as long as the input."""

    name = "zstd"
    libraries = ("zstandard",)
    releases_gil = True
    level: int = param(9, "effort", 1, 22)
    far_matches: bool = param(True, "find far repeats in short inputs too")

    @classmethod
    def upgrade(cls, params: dict[str, Any], stored_format: int) -> dict[str, Any]:
        return {"far_matches": False, **params} if stored_format == 1 else params

    def reach(self) -> int:
        return 1 << 30

    def size_of_bytes(self, data: bytes) -> int:
        window_log = max(10, len(data).bit_length())
        context = _context(self.level, window_log, self.far_matches, threading.get_ident())
        return len(context.compress(data))


@lru_cache(maxsize=256)
def _context(level: int, window_log: int, far_matches: bool, thread: int) -> Any:
    """Contexts are dear to set up, and two threads cannot share one."""
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level,
        # A level means another strategy for short inputs, so x and xy would not be comparable.
        source_size=max(1 << window_log, _LONG_INPUT if far_matches else 0),
        window_log=window_log,
        # A wide window is not enough: the usual match tables forget long before it ends.
        enable_ldm=far_matches or window_log > 16,
    )
    return zstandard.ZstdCompressor(compression_params=parameters)
