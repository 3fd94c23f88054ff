"""Numbers of any type as 8- or 16-bit symbols."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal
from ncdx.ranges import common_range, content_sample, rounded_outward, usable_range

_WHOLE_RANGES = ((0, 255), (0, 65535), (-32768, 65535))
"""The first value and the number of steps of each integer type that a signal can hold."""
_SIGNAL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))
_STRIP_VALUES = 1 << 22


def is_signal(array: Array) -> bool:
    return array.dtype in _SIGNAL_TYPES


class Scale(NamedTuple):
    """A linear map: `low` becomes 0, and `high` becomes `top`, which is 255 or 65,535."""

    low: float
    high: float
    top: float

    @classmethod
    def of_image(cls, image: Array) -> Self:
        low, high = usable_range(image)
        if image.dtype == np.uint32 and high >= 1 << 24:
            return cls(0, 2**32 - 1, 65535)
        if image.dtype.kind in "iu" and image.itemsize > 1 and 0 <= low <= high <= 65535:
            return cls(0, 65535, 65535)  # a dark image is as deep as the bright ones beside it
        return cls._usual([image], low, high) or cls._stretching(low, high)

    @classmethod
    def of_images(cls, images: Sequence[Array]) -> Self:
        low, high = common_range(images)
        usual = cls._usual(content_sample(images), low, high)
        return usual or cls._stretching(*rounded_outward(low, high))

    @classmethod
    def of_series(cls, series: Sequence[Array]) -> Self:
        """Whole numbers keep their values. Others get 256 levels, since more would never repeat."""
        low, high = common_range(series)
        whole = cls._keeping_steps(content_sample(series), low, high)
        return whole or cls(*rounded_outward(low, high), 255)

    @classmethod
    def spanning(cls, arrays: Sequence[Array]) -> Self:
        """The scale that clips nothing, for symbols that are names and not amounts."""
        low = min(float(array.min()) for array in arrays)
        high = max(float(array.max()) for array in arrays)
        if not np.isfinite(high - low):
            raise NcdxError("an item holds NaN or inf")
        return cls._usual(arrays, low, high) or cls._stretching(low, high)

    def apply(self, array: Array) -> Signal:
        """Values past an end go to that end, and NaN to 0."""
        symbols = np.empty(array.shape, np.uint8 if self.top == 255 else np.uint16)
        step = max(1, _STRIP_VALUES * len(array) // max(1, array.size))
        for at in range(0, len(array), step):
            inside = np.clip(array[at : at + step].astype(float), self.low, self.high)
            scaled = (inside - self.low) * (self.top / (self.high - self.low))
            symbols[at : at + step] = np.rint(np.nan_to_num(scaled, copy=False))
        return symbols

    @classmethod
    def _usual(cls, arrays: Sequence[Array], low: float, high: float) -> Self | None:
        if any(array.dtype.kind in "bf" for array in arrays) and low >= 0 and high <= 1:
            was_8_bit = _mostly_whole(arrays, low, high, factor=255, tolerance=1e-3)
            return cls(0, 1, 255 if was_8_bit else 65535)
        return cls._keeping_steps(arrays, low, high)

    @classmethod
    def _keeping_steps(cls, arrays: Sequence[Array], low: float, high: float) -> Self | None:
        if _mostly_whole(arrays, low, high):
            for start, top in _WHOLE_RANGES:
                if start <= low and high <= start + top:
                    return cls(start, start + top, top)
        return None

    @classmethod
    def _stretching(cls, low: float, high: float) -> Self:
        return cls(low, high if high > low else low + 1, 65535)


def _mostly_whole(
    arrays: Sequence[Array], low: float, high: float, factor: int = 1, tolerance: float = 0
) -> bool:
    """Whether most of the arrays, times `factor`, hold only whole numbers within the range."""

    def is_whole(array: Array) -> bool:
        if array.dtype.kind != "f":
            return True
        inside = array[(array >= low) & (array <= high)] * np.float32(factor)
        return bool((abs(inside - np.rint(inside)) <= tolerance).all())

    return 2 * sum(map(is_whole, arrays)) > len(arrays)
