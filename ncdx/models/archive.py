"""A .npz whose large arrays are mapped, so that opening a large model reads little of it."""

import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from ncdx.interfaces import Array

_LARGE_BYTES = 8_000_000
_LOCAL_HEADER = struct.Struct("<26xHH")
"""Of a member of a zip file: it ends with the lengths of the name and the extra field."""


def write_archive(file: IO[bytes], arrays: Mapping[str, Any]) -> None:
    """Unpacking a large one would be most of the time of a prediction."""
    is_large = sum(np.asarray(array).nbytes for array in arrays.values()) > _LARGE_BYTES
    (np.savez if is_large else np.savez_compressed)(file, **arrays)


def read_archive(path: Path, mapped: bool) -> dict[str, Array]:
    """What is mapped is not checked, and holds the file open: the caller must mind both."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        arrays = {}
        for member in archive.zip.infolist():
            name = member.filename.removesuffix(".npy")
            is_plain = member.compress_type == zipfile.ZIP_STORED
            to_map = mapped and is_plain and name == "items"
            arrays[name] = _mapped(file, member) if to_map else archive[name]
        return arrays


def _mapped(file: IO[bytes], member: zipfile.ZipInfo) -> Array:
    file.seek(member.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("not an array of numbers")
    return np.asarray(np.memmap(file, dtype, "c", file.tell(), shape))
