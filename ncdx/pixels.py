"""Small operations on 8- and 16-bit images, for the core and for plugins."""

from collections.abc import Callable

import numpy as np
from PIL import ExifTags, Image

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


def fit_mask(mask: Array, image: Signal) -> Array:
    """The mask at the image's size. Even a speck keeps one pixel."""
    if mask.shape == image.shape[:2]:
        return mask
    cover = resize(mask.astype(np.uint16) * 65535, *image.shape[:2])
    foreground: Array = cover > cover.max() // 2
    return foreground


def from_pillow(image: Image.Image) -> Array:
    """Upright, and grey or RGB, with alpha last if it has any. Deep grey keeps its number type."""
    image.load()
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        if values.dtype.kind != "f" and values.min() >= 0 and values.max() <= 65535:
            values = values.astype(np.uint16)
            if "transparency" in image.info:
                values = np.dstack(
                    [values, (values != image.info["transparency"]) * np.uint16(65535)]
                )
    else:
        plain = "L" if image.mode in ("1", "L") else "RGB"
        mode = "RGBA" if image.has_transparency_data else plain
        values = np.asarray(image if image.mode == mode else image.convert(mode))
    return upright(values, orientation(image))


def orientation(image: Image.Image) -> int:
    """EXIF's. Of a TIFF, ask once it is loaded: Pillow turns it then, and drops the tag."""
    value = image.getexif().get(ExifTags.Base.Orientation)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def upright(image: Array, orientation: int) -> Array:
    if orientation > 4:
        image = image.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        image = image[:, ::-1]
    return image[::-1] if orientation in (3, 4, 7, 8) else image
