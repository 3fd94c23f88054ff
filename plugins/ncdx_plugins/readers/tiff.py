"""Grey and RGB TIFFs, through tifffile, which reads every depth and layout of them."""

import math
from typing import IO, Any

import numpy as np
lazy import tifffile

from ncdx import pixels
from ncdx.interfaces import Array
from ncdx.limits import check_bytes, check_pixels

from .frames import is_preview

TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK = 0, 1, 2, 5
_PREMULTIPLIED, _ALPHA = 1, 2
_JPEG = (6, 7)
_ORIENTATION_TAG = 274


def read_pages(file: IO[bytes], all_pages: bool) -> list[Array] | None:
    """None if the colours are of another model, such as a palette or Lab, which Pillow converts."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        pages: list[Any] = list(tiff.pages) if all_pages else [tiff.pages.first]
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
        sizes = [(page.imagelength, page.imagewidth) for page in pages]
        pages = [
            page for page, size in zip(pages, sizes, strict=True) if not is_preview(size, sizes[0])
        ]
        if not all(map(_is_plain, pages)):
            return None
        check_pixels(sum(page.imagedepth * page.imagelength * page.imagewidth for page in pages))
        check_bytes(sum(math.prod(page.shape) * page.dtype.itemsize for page in pages))
        return [_shown(plane, page) for page in pages for plane in _planes(page)]


def _is_plain(page: Any) -> bool:
    if page.dtype is None or not isinstance(page.bitspersample, int):
        return False
    if page.bitspersample <= 8 and (page.compression in _JPEG or page.photometric == _CMYK):
        return False
    return page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK)


def _planes(page: Any) -> list[Array]:
    """Each is height by width by samples. Bands that are neither colour nor alpha come apart."""
    separate, depth, height, width, together = page.shaped
    values = np.moveaxis(page.asarray(squeeze=False), 0, -1)
    planes = list(values.reshape(depth, height, width, together * separate))
    if page.photometric in (_RGB, _CMYK) or _alpha(page):
        return planes
    return [plane[..., band, None] for plane in planes for band in range(plane.shape[2])]


def _alpha(page: Any) -> int | None:
    first = page.extrasamples[0] if page.extrasamples else None
    unnamed_fourth = page.photometric == _RGB and page.samplesperpixel == 4 and first is None
    return _ALPHA if unnamed_fourth else first if first in (_PREMULTIPLIED, _ALPHA) else None


def _shown(values: Array, page: Any) -> Array:
    count = {_RGB: 3, _CMYK: 4}.get(page.photometric, 1)
    white = (1 << page.bitspersample) - 1 if values.dtype.kind in "bu" else 1
    if page.bitspersample < 8:
        values, white = values.astype(np.uint8) * np.uint8(255 // white), 255
    colours = values[..., :count]
    if page.photometric == _WHITE_IS_ZERO:
        colours = _inverted(colours, white)
    elif page.photometric == _CMYK:
        left = 1 - colours / white
        colours = np.rint(left[..., :3] * left[..., 3:] * white).astype(values.dtype)
    if _alpha(page):
        colours = _with_alpha(
            colours, values[..., count, None], white, _alpha(page) == _PREMULTIPLIED
        )
    tag = page.tags.get(_ORIENTATION_TAG)
    upright = pixels.upright(colours, int(tag.value) if tag else 1)
    return upright[..., 0] if upright.shape[2] == 1 else upright


def _inverted(values: Array, white: int) -> Array:
    if values.dtype.kind == "u":
        return np.asarray(white - values)
    return ~values if values.dtype.kind == "i" else 1 - values


def _with_alpha(colours: Array, alpha: Array, white: int, premultiplied: bool) -> Array:
    if premultiplied:
        straight = np.minimum(colours * (white / np.where(alpha > 0, alpha, np.inf)), white)
        colours = (straight if colours.dtype.kind == "f" else np.rint(straight)).astype(alpha.dtype)
    if white in (255, 65535):
        return np.dstack([colours, alpha])
    # Floats and wider integers have no set white to lay them over, so they fade to 0.
    return np.asarray(colours * (alpha / white)).astype(colours.dtype)
