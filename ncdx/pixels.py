"""Small operations on 8- and 16-bit images, for the core and for plugins."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from ncdx.interfaces import Array, Signal

LUMA = (0.299, 0.587, 0.114)


def white(image: Signal) -> int:
    return int(np.iinfo(image.dtype).max)


def like(values: Array, image: Signal) -> Signal:
    """Real values, rounded and clipped to the type of `image`."""
    rounded: Signal = np.clip(np.rint(values), 0, white(image)).astype(image.dtype)
    return rounded


def to_8_bit(image: Signal) -> Signal:
    if image.dtype == np.uint8:
        return image
    return ((image.astype(np.uint32) + 128) // 257).astype(np.uint8)


def to_16_bit(image: Signal) -> Signal:
    return image if image.dtype == np.uint16 else image.astype(np.uint16) * np.uint16(257)


def to_colour(image: Signal) -> Signal:
    return image if image.ndim == 3 else np.dstack([image] * 3)


def to_grey(image: Signal, weights: tuple[float, float, float] = LUMA) -> Signal:
    if image.ndim != 3:
        return image
    if weights == LUMA and image.dtype == np.uint8:
        return np.asarray(Image.fromarray(image).convert("L"))
    return like(
        sum(image[..., at] * weights[at] for at in (1, 2)) + image[..., 0] * weights[0], image
    )


def channels(image: Signal) -> list[Signal]:
    return list(np.moveaxis(image, 2, 0)) if image.ndim == 3 else [image]


def by_channel(change: Callable[[Signal], Signal], image: Signal) -> Signal:
    return (
        np.dstack([change(plane) for plane in channels(image)])
        if image.ndim == 3
        else change(image)
    )


def resize(image: Signal, height: int, width: int) -> Signal:
    """Bicubic, and smoothed when shrinking."""
    if image.shape[:2] == (height, width):
        return image

    def resample(plane: Array) -> Array:
        return np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC))

    if image.dtype == np.uint8:
        return resample(image)
    return by_channel(lambda plane: like(resample(plane.astype(np.float32)), plane), image)


def rescale(image: Signal, factor: float) -> Signal:
    height, width = (max(1, round(side * factor)) for side in image.shape[:2])
    return resize(image, height, width)
