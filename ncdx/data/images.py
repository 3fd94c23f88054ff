"""An image file's pixels, as a viewer shows them."""

import logging
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal

from .levels import to_signal
from .limits import MAX_PIXELS

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
    | {".jp2", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".tga", ".pcx", ".ico", ".qoi"}
    | {".heic", ".heif"}  # Pillow cannot read these, but they must be named and not passed over
)

# Pillow only warns at its limit and fails at twice that; the check below is the one that counts.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", r"Image size \(\d{9,} pixels\) exceeds limit of 250000000")
warnings.filterwarnings(
    "ignore", "(Corrupt|Possibly corrupt) EXIF|Truncated File Read", module="PIL"
)
# libpng says this of every interlaced file, and then decodes it rightly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace" not in record.getMessage())


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_image(path: Path) -> Signal:
    """Grey, or RGB if it has colour. A file of many pages gives its first."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.format == "EPS":  # decoding it would run Ghostscript
                raise UnidentifiedImageError
            return _deep_colour(image, path) if _has_deep_colour(image) else from_pillow(image)
    except Image.DecompressionBombError:
        raise NcdxError(f"{path}: past the limit of {MAX_PIXELS:,} pixels an image") from None
    except UnidentifiedImageError:
        raise NcdxError(f"{path}: damaged, or not an image format that ncdx reads") from None
    except PermissionError:
        raise
    except Exception as error:  # decoders raise nearly every type
        raise NcdxError(f"{path}: cannot decode the image ({error})") from error


def from_pillow(image: Image.Image) -> Signal:
    image.load()
    orientation = _orientation(image)
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        fits = values.dtype.kind != "f" and values.min() >= 0 and values.max() <= 65535
        plain = values.astype(np.uint16) if fits else to_signal(values)
        if "transparency" in image.info:
            plain[values == image.info["transparency"]] = pixels.white(plain)
    elif image.has_transparency_data:
        plain = np.asarray(image.convert("RGBA"))
    else:
        plain = np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    return _upright(flatten(plain), orientation)


def flatten(image: Signal) -> Signal:
    """Lay any alpha channel over white, and drop colour channels that are all the same."""
    if image.ndim == 3 and image.shape[2] in (2, 4):
        colours, alpha, white = image[..., :-1], image[..., -1:], pixels.white(image)
        if alpha.min() < white:
            cover = alpha / np.float32(white)
            colours = pixels.like(colours * cover + white * (1 - cover), image)
        image = colours
    # The first test is a sample that settles nearly every colour photo.
    if image.ndim == 3 and _is_grey(image[::16, ::16]) and _is_grey(image):
        image = image[..., 0]
    return np.ascontiguousarray(image)


def _is_grey(image: Signal) -> bool:
    return all(np.array_equal(plane, image[..., 0]) for plane in pixels.channels(image)[1:])


def _orientation(image: Image.Image) -> int:
    """Call it on a loaded image: Pillow turns a TIFF itself as it loads, and drops the tag."""
    value = image.getexif().get(ExifTags.Base.Orientation)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _upright(image: Array, orientation: int) -> Signal:
    if orientation > 4:
        image = image.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        image = image[:, ::-1]
    if orientation in (3, 4, 7, 8):
        image = image[::-1]
    return np.ascontiguousarray(image)


def _has_deep_colour(image: Image.Image) -> bool:
    """Whether it has several 16-bit channels, which Pillow would cut to 8 bits."""
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA", "LA"):
        return False
    return any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))


def _deep_colour(image: Image.Image, path: Path) -> Signal:
    orientation = _orientation(image)
    if image.format == "PNG":
        import imagecodecs

        return _upright(flatten(imagecodecs.png_decode(path.read_bytes())), orientation)
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        values = np.moveaxis(page.asarray(), page.axes.index("S"), -1)
    extra = page.extrasamples[0] if page.extrasamples else None
    if extra == tifffile.EXTRASAMPLE.ASSOCALPHA:  # already multiplied by alpha
        values = pixels.like(values[..., :3] + (65535.0 - values[..., 3:4]), values)
    kept = 4 if extra == tifffile.EXTRASAMPLE.UNASSALPHA else 3
    return _upright(flatten(values[..., :kept]), orientation)
