"""Files of arrays: .npy, .npz and IDX."""

import math
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, ItemKind, Reader
from ncdx.limits import check_bytes, open_unzipped, read_unzipped

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_ITEM_KEYS = ("images", "x", "data", "items", "arr_0")
_LABEL_KEYS = ("labels", "y", "target", "targets", "label", "arr_1")
_SPLIT_KEYS = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}
_MOST_CHANNELS = 4
_MOST_SENSORS = 12
_X_OF_A_SPLIT = re.compile(r"^x(?=[_-])|(?<=[_-])x$")
_NUMPY = (".npy", ".npz")


@dataclass(frozen=True)
class Arrays(Reader):
    """NumPy and IDX files. Alone, the first axis is the items; among others, each is one item."""

    name = "arrays"
    suffixes = _NUMPY
    gives = "series"

    @classmethod
    def for_rules(cls, rules: int) -> Self:
        return cls()

    def matches(self, path: Path) -> int:
        idx = re.search(r"[.-]idx(\d-\w+)?(\.gz)?$", path.name, re.IGNORECASE)
        return len(idx[0]) if idx else super().matches(path)

    def item_kind(self, path: Path) -> ItemKind:
        shape = _shape(path)
        item_shape = shape[1:] if self.is_collection(path) else shape
        if len(item_shape) != 2:
            return "series" if len(item_shape) < 2 else "image"
        short, long = sorted(item_shape)
        is_thin = short <= _MOST_CHANNELS < long / 4 or short <= min(_MOST_SENSORS, long / 8)
        return "series" if is_thin else "image"

    def is_collection(self, path: Path) -> bool:
        if path.suffix.lower() != ".npy":
            return True
        shape = _shape(path)
        return len(shape) > 3 or (len(shape) == 3 and shape[2] > _MOST_CHANNELS and shape[0] != 3)

    def read(self, path: Path) -> Array:
        content = _read(path)
        return _stack_of(content) if isinstance(content, dict) else content

    def records(self, path: Path) -> Dataset | None:
        content = _read(path)
        if isinstance(content, dict):
            return _from_archive(content)
        labels = [np.asarray(_read(file)) for file in self.companions(path)]
        is_photo = content.dtype == np.uint8 and content.shape[2:] == (3,) and not labels
        if is_photo or content.ndim < 2:
            return None
        return _items(content, labels[0] if labels else None)

    def companions(self, path: Path) -> list[Path]:
        """The labels, in a file with `labels` in place of `images`, or `y` of `x`, in its name."""
        stem = _stem(path)
        if "images" not in stem and not _X_OF_A_SPLIT.search(stem):
            return []
        beside = {
            _stem(file): file
            for file in sorted(path.parent.iterdir(), reverse=True)
            if self.matches(file) and file.suffix.lower() != ".npz" and file != path
        }
        if "images" not in stem:
            y = beside.get(_X_OF_A_SPLIT.sub("y", stem, count=1))
            return [y] if y and math.prod(_shape(y)[1:]) == 1 else []
        # The name may stop short: train_labels goes with train_images_28.
        wanted = stem.replace("images", "labels", 1)
        ends = [found.start() for found in re.finditer(r"[\W_]|$", wanted)]
        names = [wanted[:end] for end in reversed(ends) if "labels" in wanted[:end]]
        return [beside[name] for name in names if name in beside][:1]

    def example(self, folder: Path) -> Path:
        np.save(folder / "wave.npy", np.sin(np.arange(50)))
        return folder / "wave.npy"


def _stem(path: Path) -> str:
    return re.sub(r"([.-]idx(\d-\w+)?(\.gz)?|\.npy)$", "", path.name.lower())


def _shape(path: Path) -> tuple[int, ...]:
    """Of the file's one array, or of its stack of items."""
    if path.suffix.lower() in _NUMPY:
        content = _read_numpy(path)
        return (
            (1, *_from_archive(content).items[0].shape)
            if isinstance(content, dict)
            else content.shape
        )
    with open_unzipped(path) as file:
        dimensions = file.read(4)[3]
        return tuple(np.frombuffer(file.read(4 * dimensions), ">u4"))


def _read(path: Path) -> Array | dict[str, Array]:
    content = _read_numpy(path) if path.suffix.lower() in _NUMPY else _read_idx(path)
    return np.array(content) if isinstance(content, np.memmap) else content


def _read_numpy(path: Path) -> Array | dict[str, Array]:
    try:
        if path.suffix.lower() == ".npy" or not zipfile.is_zipfile(path):
            # Mapping fails at once if the header claims more than the file has.
            array: Array = np.load(path, mmap_mode="r", allow_pickle=False)
            return array
        with np.load(path, allow_pickle=False) as archive:
            check_bytes(sum(member.file_size for member in archive.zip.infolist()))
            return {key.lower(): archive[key] for key in archive}
    except NcdxError:
        raise
    except Exception as error:
        has_objects = re.search("pickle|Python objects", str(error))
        cause = "ncdx loads no pickled objects" if has_objects else error
        raise NcdxError(f"damaged, or not a plain NumPy file ({cause})") from error


def _read_idx(path: Path) -> Array:
    content = read_unzipped(path)
    try:
        shape = np.frombuffer(content, ">u4", content[3], offset=4)
        values = np.frombuffer(content, _IDX_TYPES[content[2]], offset=4 + shape.nbytes)
        return values.reshape(shape)
    except ValueError, LookupError:
        raise NcdxError("truncated, or not an IDX file") from None


def _pick(arrays: Mapping[str, Array], keys: tuple[str, ...], split: str = "") -> Array | None:
    names = list(keys)
    if split:
        words = _SPLIT_KEYS[split]
        names = [
            name for key in keys for word in words for name in (f"{key}_{word}", f"{word}_{key}")
        ]
    return next((arrays[name] for name in names if name in arrays), None)


def _stack_of(arrays: Mapping[str, Array]) -> Array:
    stack = next(iter(arrays.values())) if len(arrays) == 1 else _pick(arrays, _ITEM_KEYS)
    if stack is None:
        raise NcdxError(f"no array named images, x or data among {', '.join(arrays)}")
    return stack


def _from_archive(arrays: Mapping[str, Array]) -> Dataset:
    parts = []
    for split in _SPLIT_KEYS:
        if (stack := _pick(arrays, _ITEM_KEYS, split)) is not None:
            part = _items(stack, _pick(arrays, _LABEL_KEYS, split))
            parts.append(replace(part, splits=[split] * len(part)))
    if len(parts) > 1:
        if len({part.items[0].shape for part in parts}) > 1:
            raise NcdxError("the training and test arrays differ in shape")
        data = Dataset.concatenate(parts)
        return replace(data, names=[str(number) for number in range(len(data))])
    data = _items(_stack_of(arrays), _pick(arrays, _LABEL_KEYS))
    return replace(data, groups=_text("groups", _pick(arrays, ("groups", "group")), len(data)))


def _items(stack: Array, labels: Array | None) -> Dataset:
    if not 2 <= stack.ndim <= 4 or not stack.size:
        raise NcdxError(f"an array of shape {stack.shape} is not a stack of series or images")
    names = [str(number) for number in range(len(stack))]
    return Dataset(list(stack), names, _text("labels", labels, len(stack)))


def _text(what: str, values: Array | None, count: int) -> list[str] | None:
    if values is None:
        return None
    if values.size != count:
        raise NcdxError(f"{count} items, but {what} of shape {values.shape}")
    if values.dtype.kind == "f" and (values == np.rint(values)).all():
        values = values.astype(np.int64)
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="backslashreplace")
    return [str(value) for value in values.ravel()]
