"""Numbers of any type as 8- or 16-bit symbols, without clipping."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal


def is_signal(array: Array) -> bool:
    return array.dtype in (np.uint8, np.uint16)


class Scale(NamedTuple):
    """A linear map: `low` becomes 0, and `high` becomes `top`, which is 255 or 65,535."""

    low: float
    high: float
    top: float

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> Self:
        """One scale for all the arrays: whole numbers keep their values where they fit."""
        for array in arrays:
            if array.dtype.kind not in "biuf":
                raise NcdxError(f"an item must hold real numbers, not {array.dtype}")
        low = min(float(array.min()) for array in arrays)
        high = max(float(array.max()) for array in arrays)
        if not np.isfinite(high - low):
            raise NcdxError("an item holds NaN or inf")
        fractional = [array for array in arrays if array.dtype.kind in "bf"]
        if fractional and low >= 0 and high <= 1:
            was_8_bit = all(_is_whole(array * np.float32(255), 1e-3) for array in fractional)
            return cls(0, 1, 255 if was_8_bit else 65535)
        if all(_is_whole(array, 0) for array in fractional):
            for start, top in ((0, 255), (0, 65535), (-32768, 65535)):
                if start <= low and high <= start + top:
                    return cls(start, start + top, top)
        return cls(low, high if high > low else low + 1, 65535)

    def apply(self, array: Array) -> Signal:
        scaled = (array.astype(float) - self.low) * (self.top / (self.high - self.low))
        if not np.isfinite(scaled).all():
            raise NcdxError("an item holds NaN or inf")
        symbols: Signal = np.clip(np.rint(scaled), 0, self.top)
        return symbols.astype(np.uint8 if self.top == 255 else np.uint16)


def _is_whole(array: Array, tolerance: float) -> bool:
    return array.dtype.kind == "b" or bool((abs(array - np.rint(array)) <= tolerance).all())


def to_signal(array: Array) -> Signal:
    return array if is_signal(array) else Scale.of([array]).apply(array)
