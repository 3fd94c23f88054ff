"""The largest item that ncdx reads. Readers refuse what is past it before they unpack it."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

lazy import zstandard

from ncdx.errors import NcdxError

MAX_PIXELS = 250_000_000
MAX_BYTES = 2_000_000_000
_CHUNK = 1 << 22


def _open_zstd(path: Path) -> Any:
    return zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}
ZIPPED = tuple(_OPENERS)


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise NcdxError(f"unpacked, it is past the limit of {MAX_BYTES:,} bytes a file")


def check_pixels(count: int) -> None:
    if count > MAX_PIXELS:
        raise NcdxError(f"past the limit of {MAX_PIXELS:,} pixels an image")


def open_unzipped(path: Path) -> IO[bytes]:
    """The content of a file, through the decompressor that its last suffix names."""
    opener = _OPENERS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


def read_unzipped(path: Path) -> bytearray:
    content = bytearray()
    with open_unzipped(path) as file:
        while chunk := file.read(_CHUNK):
            content += chunk
            check_bytes(len(content))
    return content
