"""LZMA, as in xz."""

import lzma
from dataclasses import dataclass
from typing import Any

from ncdx.interfaces import param

from .byte_strings import ByteCompressor


@dataclass(frozen=True)
class Lzma(ByteCompressor):
    """LZMA2 without a container, with a dictionary as long as the input."""

    name = "lzma"
    releases_gil = True
    level: int = param(6, "effort", 0, 9)
    far_matches: bool = param(True, "find far repeats at levels 0 to 3 too")

    @classmethod
    def upgrade(cls, params: dict[str, Any], stored_format: int) -> dict[str, Any]:
        return {"far_matches": False, **params} if stored_format == 1 else params

    def reach(self) -> int:
        return 1 << 28  # the encoder takes about 11 bytes for each of these

    def size_of_bytes(self, data: bytes) -> int:
        dictionary = 1 << max(12, len(data).bit_length())
        options = {"id": lzma.FILTER_LZMA2, "preset": self.level, "dict_size": dictionary}
        if self.far_matches and self.level <= 3:
            # These presets try only the last few places with the same four bytes.
            options |= {"mf": lzma.MF_BT4, "depth": 0}
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[options]))
