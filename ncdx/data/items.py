"""Python objects as items."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, Signal, State

from . import images
from .files import read_item
from .levels import Scale, is_signal, to_signal
from .preprocess import Preprocess


def as_items(objects: Iterable[Any] | Dataset, preprocess: Preprocess, fitted: State) -> Dataset:
    """Arrays, PIL images, bytes, text and paths as preprocessed signals.

    Arrays that are not 8- or 16-bit go on one scale. The first call sets it in `fitted`, so that
    later items are measured as the first were.
    """
    if isinstance(objects, Dataset):
        objects = objects.items
    if isinstance(objects, str | bytes | os.PathLike | Image.Image) or not np.iterable(objects):
        raise NcdxError("expected a list of items, not one item; ncdx.load reads a folder")

    def finish(signal: Signal) -> Signal:
        return preprocess.apply(images.flatten(signal))

    first = not fitted
    items = [finish(array) if is_signal(array) else array for array in map(_as_array, objects)]
    raw = [item for item in items if not is_signal(item)]
    if raw and first:
        fitted["scale"] = np.array(Scale.of(raw))
    convert = Scale(*fitted["scale"]).apply if "scale" in fitted else to_signal
    items = [item if is_signal(item) else finish(convert(item)) for item in items]
    if len({item.ndim > 1 for item in items}) != 1:
        raise NcdxError(
            "images and other items cannot be compared" if items else "there are no items"
        )
    return Dataset(items, [str(number) for number in range(len(items))])


def _as_array(item: Any) -> Array:
    if isinstance(item, str):
        item = item.encode(errors="surrogatepass")
    if isinstance(item, bytes | bytearray | memoryview):
        return np.frombuffer(bytes(item), np.uint8)
    if isinstance(item, os.PathLike):
        path = Path(item)
        if not path.exists():
            raise NcdxError(f"{path}: no such file")
        return read_item(path, images.is_image_file(path))
    if isinstance(item, Image.Image):
        return images.from_pillow(item)
    array = np.asarray(item)
    if array.dtype.kind not in "biuf":
        raise NcdxError(
            "an item is an array, a PIL image, bytes, str or a Path, "
            f"not {type(item).__name__} of {array.dtype}"
        )
    if not array.size or not 1 <= array.ndim <= 3 or (array.ndim == 3 and array.shape[2] > 4):
        raise NcdxError(f"an array of shape {array.shape} is neither a string nor an image")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
