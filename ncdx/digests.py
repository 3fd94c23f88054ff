"""Content digests: what makes two items, settings or pieces of code the same."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray


def digest(*parts: NDArray[Any] | bytes | str) -> str:
    """32 hex digits, equal on every machine. An array's shape and type count too."""
    state = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(_form(part.dtype, part.shape))
            state.update(part.data if part.flags.c_contiguous and part.size else part.tobytes())
        else:
            raw = part.encode(errors="surrogatepass") if isinstance(part, str) else part
            state.update(b"%d:%b" % (len(raw), raw))
    return state.hexdigest()


@lru_cache(256)
def _form(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return f"{dtype.str}{shape}".encode()


def digests(arrays: Iterable[NDArray[Any]]) -> NDArray[np.bytes_]:
    return np.array([digest(array) for array in arrays], dtype="S32")


@cache
def source_digest(package: Path) -> str:
    return digest(*(file.read_bytes() for file in sorted(package.rglob("*.py")) if file.is_file()))
