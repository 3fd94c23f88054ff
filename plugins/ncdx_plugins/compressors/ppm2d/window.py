"""The part of the 16-bit range that a camera or scanner really uses."""

from collections.abc import Sequence

import numpy as np

from ncdx.interfaces import Array, Signal

Window = tuple[int, int]
"""The lowest level, and the number of levels."""

WHOLE: Window = (0, 65536)
_NO_DATA = (0, 65535)
_STRAY_SHARE = 0.01
_MOST_CLIPPED = 0.1


def usual_window(images: Sequence[Signal]) -> Window:
    """The window of the median image, which no stray pixel or image can move."""
    measured = (_measured(image) for image in images if image.itemsize == 2)
    ranges = [_robust_range(levels) for levels in measured if levels.size]
    return _around(*np.median(ranges, axis=0).astype(int).tolist()) if ranges else WHOLE


def window_for(image: Signal, usual: Window) -> Window:
    """The usual window, widened for this image alone if it would lose much of the image."""
    levels, (low, span) = _measured(image), usual
    clipped = np.count_nonzero((levels < low) | (levels > low + span - 1))
    if clipped <= _MOST_CLIPPED * levels.size:
        return usual
    darkest, brightest = _robust_range(levels)
    return _around(min(low, darkest), max(low + span - 1, brightest))


def to_8_bit(image: Signal, window: Window) -> Signal:
    low, span = window
    narrowed: Signal = np.clip((image.astype(np.int32) - low) * 256 // span, 0, 255)
    return narrowed.astype(np.uint8)


def _measured(image: Signal) -> Array:
    levels: Array = image[(image != _NO_DATA[0]) & (image != _NO_DATA[1])]
    return levels


def _robust_range(levels: Array) -> tuple[int, int]:
    strays = min(max(1, int(_STRAY_SHARE * levels.size)), (levels.size - 1) // 2)
    ends = [strays, levels.size - 1 - strays]
    darkest, brightest = np.partition(levels, ends)[ends].tolist()
    return darkest, brightest


def _around(darkest: int, brightest: int) -> Window:
    """The narrowest window of 8 to 15 bits that holds these, starting at the roundest level."""
    for span in (1 << bits for bits in range(8, 16)):
        for step in (span, span // 2, span // 4):
            low = darkest // step * step
            if brightest < low + span:
                return low, span
    return WHOLE
