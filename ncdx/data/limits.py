"""The largest item that ncdx reads."""

from pathlib import Path

from ncdx.errors import NcdxError

MAX_PIXELS = 250_000_000
MAX_BYTES = 2_000_000_000


def check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise NcdxError(f"{path}: not a regular file")
    if size == 0:
        raise NcdxError(f"{path}: the file is empty")
    if size > MAX_BYTES:
        raise NcdxError(f"{path}: {size:,} bytes is past the limit of {MAX_BYTES:,} a file")
