"""Files that hold a stack of items: .npy, .npz and IDX."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset

from .fasta import read_unzipped
from .images import flatten
from .levels import to_signal

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_ITEM_KEYS = ("images", "x", "data", "items", "arr_0")
_LABEL_KEYS = ("labels", "y", "target", "targets", "label", "arr_1")


def is_array_file(path: Path) -> bool:
    return bool(re.search(r"(\.np[yz]|[.-]idx(\d-\w+)?(\.gz)?)$", path.name, re.IGNORECASE))


def is_label_file(path: Path) -> bool:
    """Whether this holds the labels of a stack beside it, as train-labels-idx1-ubyte does."""
    return is_array_file(path) and "labels" in path.name.lower() and path.suffix != ".npz"


def read_arrays(path: Path) -> Dataset:
    content = _read(path)
    if isinstance(content, dict):
        return _from_archive(path, content)
    stem = path.name.lower().partition("images")[0] + "labels"
    beside = [file for file in sorted(path.parent.iterdir()) if file.name.lower().startswith(stem)]
    labels = [_read(file) for file in beside if is_label_file(file) and file != path]
    return _stack(path, content, np.asarray(labels[0]) if labels else None)


def _read(path: Path) -> Array | dict[str, Array]:
    if path.suffix.lower() not in (".npy", ".npz"):
        return _read_idx(path)
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            return {key.lower(): loaded[key] for key in loaded}
    except Exception as error:
        cause = "ncdx loads no pickled objects" if "pickle" in str(error) else error
        raise NcdxError(f"{path}: damaged, or not a plain NumPy file ({cause})") from error


def _read_idx(path: Path) -> Array:
    content = read_unzipped(path)
    try:
        shape = np.frombuffer(content, ">u4", content[3], offset=4)
        return np.frombuffer(content, _IDX_TYPES[content[2]], offset=4 + shape.nbytes).reshape(
            shape
        )
    except (ValueError, LookupError):
        raise NcdxError(f"{path}: truncated, or not an IDX file") from None


def _from_archive(path: Path, arrays: Mapping[str, Array]) -> Dataset:
    def pick(keys: tuple[str, ...], split: str = "") -> Array | None:
        forms = [f"{key}_{split}" for key in keys] + [f"{split}_{key}" for key in keys]
        return next((arrays[key] for key in (forms if split else keys) if key in arrays), None)

    train, test = pick(_ITEM_KEYS, "train"), pick(_ITEM_KEYS, "test")
    if train is not None and test is not None:
        parts = [
            _stack(path, train, pick(_LABEL_KEYS, "train")),
            _stack(path, test, pick(_LABEL_KEYS, "test")),
        ]
        if train.shape[1:] != test.shape[1:]:
            raise NcdxError(f"{path}: the training and test arrays differ in shape")
        labels = [label for part in parts for label in part.labels or ()]
        splits = ["train"] * len(train) + ["test"] * len(test)
        # One stack, so that both parts are put on one scale.
        both = _stack(path, np.concatenate([train, test]), np.array(labels) if labels else None)
        return Dataset(both.items, both.names, both.labels, splits=splits)
    items = next(iter(arrays.values())) if len(arrays) == 1 else pick(_ITEM_KEYS)
    if items is None:
        raise NcdxError(f"{path}: no array named images, x or data among {', '.join(arrays)}")
    data = _stack(path, items, pick(_LABEL_KEYS))
    groups = _text(path, "groups", pick(("groups", "group")), len(data))
    return Dataset(data.items, data.names, data.labels, groups)


def _stack(path: Path, stack: Array, labels: Array | None) -> Dataset:
    if stack.ndim == 4 and stack.shape[3] > 4 and stack.shape[1] in (1, 3):
        stack = np.moveaxis(stack, 1, 3)
    if not 2 <= stack.ndim <= 4 or not stack.size or (stack.ndim == 4 and stack.shape[3] > 4):
        raise NcdxError(
            f"{path}: an array of shape {stack.shape} is not a stack of strings or images"
        )
    try:
        signals = to_signal(stack)
    except NcdxError as error:
        raise NcdxError(f"{path}: {error}") from None
    items = [flatten(item) for item in signals]
    names = [str(number) for number in range(len(items))]
    return Dataset(items, names, _text(path, "labels", labels, len(items)))


def _text(path: Path, what: str, values: Array | None, count: int) -> list[str] | None:
    if values is None:
        return None
    if values.size != count:
        raise NcdxError(f"{path}: {count} items, but {what} of shape {values.shape}")
    if values.dtype.kind == "f" and (values == np.rint(values)).all():
        values = values.astype(np.int64)
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="backslashreplace")
    return [str(value) for value in values.ravel()]
