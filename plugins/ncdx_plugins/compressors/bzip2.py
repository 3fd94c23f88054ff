"""bzip2, the usual compressor of NCD studies."""

import bz2
from dataclasses import dataclass

from .byte_strings import ByteCompressor

# A block holds 899,981 bytes after run-length coding, which can turn four bytes into five.
_BLOCK = 899_981 * 4 // 5


@dataclass(frozen=True)
class Bzip2(ByteCompressor):
    """Burrows-Wheeler block sorting, with the largest block."""

    name = "bzip2"
    releases_gil = True

    def reach(self) -> int:
        return _BLOCK

    def size_of_bytes(self, data: bytes) -> int:
        # The smallest block that holds the input gives the same size, and is quicker to set up.
        return len(bz2.compress(data, min(9, (len(data) * 5 // 4 + 20) // 100_000 + 1)))
