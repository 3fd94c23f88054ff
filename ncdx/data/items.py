"""Python objects as items."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, ItemKind
from ncdx.interfaces.parameters import checked

from .arrays import file_item, from_arrays
from .files import Listing, Reading, choose_kind, read_item, read_listings
from .frames import frame_objects
from .kinds import STRINGS, ReadAs
from .names import some
from .preprocess import Preprocess


def as_items(
    objects: Iterable[Any] | Dataset,
    preprocess: Preprocess,
    read_as: ReadAs = "auto",
    like: Dataset | None = None,
) -> Dataset:
    """Arrays, PIL images, bytes, text and paths, preprocessed. Each gives exactly one item."""
    read_as = checked("read_as", read_as, ReadAs, {})
    reading = Reading(preprocess, like.origin.read_as if like else read_as, like=like)
    if isinstance(objects, Dataset):
        return from_arrays(objects, preprocess, reading.read_as, like)
    if isinstance(objects, str | bytes | os.PathLike | Image.Image) or not np.iterable(objects):
        raise NcdxError("expected a list of items, not one item; ncdx.load reads a folder")
    listed = list(frame_objects(objects) if hasattr(objects, "columns") else objects)
    names = [str(number) for number in range(len(listed))]
    if listed and all(isinstance(each, os.PathLike) for each in listed):
        return replace(_read_all(list(map(Path, listed)), reading), names=names)
    if reading.read_as not in STRINGS:
        _refuse_file_names(listed)
    data = Dataset([_as_array(each, reading) for each in listed], names, item_kind=_kind(listed))
    return from_arrays(data, preprocess, reading.read_as, like)


def _kind(objects: Sequence[Any]) -> ItemKind | None:
    """What the objects' type alone says."""
    if all(isinstance(each, Image.Image) for each in objects):
        return "image"
    if all(isinstance(each, bytes | bytearray | memoryview) for each in objects):
        return "bytes"
    return None


def _refuse_file_names(objects: Sequence[Any]) -> None:
    """A few missing files do not make the rest texts."""
    sample = objects[:: 1 + len(objects) // 200]
    names = [each for each in sample if isinstance(each, str) and os.path.isfile(each)]
    if 2 * len(names) > len(sample):
        raise NcdxError(
            f"these strings, such as '{names[0]}', name files, but a str is taken as the "
            "text itself: pass pathlib.Path objects, as in column.map(Path), to compare the "
            'files; or read_as="text" to compare their names'
        )


def _read_all(paths: Sequence[Path], reading: Reading) -> Dataset:
    if missing := [path for path in paths if not path.exists()]:
        raise NcdxError(f"{some(missing)}: no such file")
    kind, kept = choose_kind(paths, reading)
    strays = [path for path, keep in zip(paths, kept, strict=True) if not keep]
    if strays and {kind, *map(reading.formats.kind, strays)} <= {*STRINGS}:
        kind = "bytes"
    elif strays:
        raise NcdxError(f"{some(strays)} cannot be compared with items of the kind {kind}")
    data = read_listings([Listing(path, str(path)) for path in paths], kind, reading)
    if len(data) != len(paths):
        raise NcdxError("a file holds several items: read it with ncdx.load")
    return data


def _as_array(item: Any, reading: Reading) -> Array:
    if isinstance(item, str):
        item = item.encode(errors="surrogatepass")
    if isinstance(item, bytes | bytearray | memoryview):
        return np.frombuffer(bytes(item), np.uint8)
    if isinstance(item, os.PathLike):
        path, unchanged = Path(item), Preprocess(max_side=None, rules=reading.preprocess.rules)
        if not path.exists():
            raise NcdxError(f"{path}: no such file")
        return read_item(
            path, reading.formats.kind(path), replace(reading, preprocess=unchanged)
        ).item
    if isinstance(item, Image.Image):
        return file_item(pixels.from_pillow(item), "image", reading.preprocess.rules)
    array = np.asarray(item)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise NcdxError(
            "an item is an array, a PIL image, bytes, str or a Path, "
            + (f"not {type(item).__name__} of {array.dtype}" if array.ndim else f"not {item!r}")
        )
    return array
