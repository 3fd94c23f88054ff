"""Many arrays in one file, which is mapped and not read: opening it costs only its checksum."""

import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ncdx.data.writing import replacing
from ncdx.digests import digest
from ncdx.interfaces import Array

_ALIGNMENT = 8


def write_arrays(path: Path, arrays: Sequence[Array]) -> tuple[Array, Array]:
    """The arrays are 1-D numbers. Returns what `map_arrays` needs: their layout and a checksum."""
    layout = []
    with replacing(path, durable=False) as temporary, temporary.open("w+b") as file:
        for array in arrays:
            layout.append((file.tell(), ord(array.dtype.char), len(array)))
            file.write(np.ascontiguousarray(array).data)
            file.write(bytes(_ALIGNMENT - file.tell() % _ALIGNMENT))
        file.flush()
        with mmap.mmap(file.fileno(), 0) as content:
            checksum = digest(np.frombuffer(content, np.uint8))
    return np.array(layout), np.array(checksum)


def map_arrays(path: Path, layout: Array, checksum: Array) -> list[Array] | None:
    """None if the file is gone or damaged."""
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError, ValueError:
        return None
    if digest(np.frombuffer(content, np.uint8)) != checksum:
        return None
    return [np.frombuffer(content, chr(code), length, at) for at, code, length in layout.tolist()]
