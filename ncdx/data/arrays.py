"""Arrays of numbers as items of one kind."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ncdx import pixels
from ncdx.digests import digest
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, ItemKind, Origin, Signal

from . import dna
from .images import flatten
from .kinds import HEAD_BYTES, STRINGS, ReadAs, kind_asked, kind_of_content, leading_kind
from .preprocess import Preprocess
from .scale import Scale, is_signal

_SMOOTH = 0.3
"""The correlation of neighbouring values above which whole numbers are amounts, not tokens."""
_WRAPPING = Scale(0, 65535, 65535)
"""Tokens past 16 bits wrap round. Stretching would merge all the others with their neighbours."""


def file_item(decoded: Array, kind: ItemKind, rules: int) -> Signal:
    """A whole file's item, which depends on that file alone."""
    decoded = _checked(decoded, kind)
    if kind == "series" or is_signal(decoded):
        return _item(decoded, kind, None, rules)
    robust = kind == "image" and rules > 1
    scale = Scale.of_image(decoded) if robust else Scale.spanning([decoded])
    return _item(decoded, kind, scale, rules)


def from_arrays(
    data: Dataset, preprocess: Preprocess, read_as: ReadAs = "auto", like: Dataset | None = None
) -> Dataset:
    """Give arrays a kind, put them on one scale, and preprocess them; all as `like`, if given."""
    if not len(data):
        raise NcdxError("there are no items")
    arrays = [np.asarray(item) for item in data.items]
    kind = kind_asked(read_as) or (like.kind if like else data.item_kind or _kind(arrays))
    arrays = [_checked(array, kind) for array in arrays]
    known_scale = like.origin.scale if like else None
    scale = Scale(*known_scale) if known_scale else _scale(data, arrays, kind, preprocess.rules)
    decoded: list[Signal] = []
    try:
        for array in arrays:
            decoded.append(_item(array, kind, scale, preprocess.rules))
    except NcdxError as error:
        raise NcdxError(f"item {data.names[len(decoded)]}: {error}") from None
    items, masks, shrunk, previews = decoded, data.masks, 0, None
    if kind == "image":
        items = [preprocess.apply(image) for image in decoded]
        masks = masks and [pixels.fit_mask(*pair) for pair in zip(masks, items, strict=True)]
        previews = list(map(preprocess.preview, decoded)) if preprocess.needs_previews else None
        shapes = Counter(image.shape for image in decoded)
        shrunk = sum(count for shape, count in shapes.items() if preprocess.shrinks(shape))
    origin = Origin(read_as, data.origin.whole_files, scale, shrunk)
    digests = list(map(digest, decoded))
    data = replace(data, items=items, masks=masks, digests=digests, previews=previews)
    return replace(data, item_kind=kind, origin=origin)


def _kind(arrays: Sequence[Array]) -> ItemKind:
    if all(array.ndim > 1 for array in arrays):
        return _image_or_series(arrays)
    if any(array.ndim > 1 for array in arrays):
        raise NcdxError("images and other items cannot be compared")
    if all(array.dtype == np.uint8 for array in arrays):
        kinds = [kind_of_content(array[:HEAD_BYTES].tobytes()) for array in arrays]
        # No item is left out here, and as DNA a text would lose most of its letters.
        if 2 * kinds.count("dna") > len(kinds):
            return "dna"
        if leading_kind("text" if each == "dna" else each for each in kinds) == "text":
            return "text"
    if any(array.dtype.kind == "f" for array in arrays):
        return "series"
    in_columns = len(set(map(len, arrays))) == 1 and not all(map(is_signal, arrays))
    return "series" if in_columns or _are_smooth(arrays) else "bytes"


def _are_smooth(arrays: Sequence[Array]) -> bool:
    """Only for rows of one length, or of a type that no file's bytes have."""
    if len(set(map(len, arrays))) > 1 and all(array.dtype == np.uint8 for array in arrays):
        return False
    smooth = 0
    for array in arrays:
        values = array[:HEAD_BYTES] - (array[:HEAD_BYTES].mean() if array.size else 0.0)
        smooth += bool(values[1:] @ values[:-1] > _SMOOTH * (values @ values))
    return 2 * smooth > len(arrays)


def _image_or_series(arrays: Sequence[Array]) -> ItemKind:
    if any(array.ndim != 2 for array in arrays):
        return "image"
    shapes = Counter(array.shape for array in arrays)
    short, long = np.median(np.sort(list(shapes)).repeat(list(shapes.values()), axis=0), axis=0)
    pixel_type = all(map(is_signal, arrays))
    if short == 1:
        return "image" if pixel_type else "series"
    if long >= 8 * short and short <= (3 if pixel_type else 12):
        raise NcdxError(
            f"an item of shape {arrays[0].shape} could be an image, or a series of {short:.0f} "
            "channels: set dataset.read_as=images or dataset.read_as=series "
            '(in Python, read_as="images" or read_as="series")'
        )
    return "image"


def _checked(array: Array, kind: ItemKind) -> Array:
    if array.dtype.kind not in "biuf":
        raise NcdxError(f"an item must hold real numbers, not {array.dtype}")
    if kind == "image" and array.ndim == 3 and array.shape[2] > 4 and len(array) in (1, 3):
        array = np.moveaxis(array, 0, 2)
    dimensions = {"image": (2, 3), "series": (1, 2)}.get(kind, (1,))
    if array.ndim in (1, 2, 3) and array.ndim not in dimensions:
        raise NcdxError(
            "images and other items cannot be compared: "
            f"an array of shape {array.shape} is not of the kind {kind}"
        )
    if not 1 <= array.ndim <= 3 or array.shape[2:] > (4,) or not (array.size or kind in STRINGS):
        raise NcdxError(f"an array of shape {array.shape} is neither a string nor an image")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _scale(data: Dataset, arrays: Sequence[Array], kind: ItemKind, rules: int) -> Scale | None:
    """For the arrays that are not yet symbols. Test items have no say in an image's."""
    raw = [at for at, array in enumerate(arrays) if not is_signal(array)]
    if not raw or kind == "series":
        return None
    if kind != "image" or rules == 1:
        scale = Scale.spanning([arrays[at] for at in raw])
        merges_tokens = scale.high - scale.low > scale.top and arrays[raw[0]].dtype.kind in "iu"
        return _WRAPPING if merges_tokens and rules > 1 else scale
    training = [at for at in raw if data.splits and data.splits[at] == "train"]
    return Scale.of_images([arrays[at] for at in training or raw])


def _item(array: Array, kind: ItemKind, scale: Scale | None, rules: int) -> Signal:
    if kind == "series":
        return _series(array)
    if kind in STRINGS and rules > 1 and scale == _WRAPPING and array.dtype.kind in "iu":
        return array if is_signal(array) else array.astype(np.uint16)
    symbols = scale.apply(array) if scale and not is_signal(array) else array
    if kind == "image":
        return flatten(symbols, always_white=rules == 1)
    if kind == "dna" and not (symbols := dna.bases(symbols)).size:
        raise NcdxError("a sequence has no base that is A, C, G, T or U")
    return symbols


def _series(array: Array) -> Array:
    """Floats, with time along the first axis. They get their levels once all are known."""
    values = array.astype(np.result_type(array, np.float32), copy=False)
    if not np.isfinite(values).all():
        raise NcdxError("a series holds NaN or inf")
    if values.ndim == 2 and min(values.shape) == 1:
        return values.ravel()
    return values.T if values.ndim == 2 and len(values) < values.shape[1] else values
