"""Image files, through Pillow, and through imagecodecs where Pillow would drop bits."""

import io
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from PIL import Image

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Reader, param
from ncdx.limits import check_pixels

from .deep import deep_colour
from .frames import is_preview, side_by_side
from .tiff import TIFF_MARKS, read_pages

_LARGE_JPEG = 1024


@dataclass(frozen=True)
class Pictures(Reader):
    """PNG, JPEG and the other usual formats, upright and at full depth."""

    name = "pictures"
    suffixes = (
        *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".bmp", ".gif", ".webp"),
        *(".avif", ".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm"),
        *(".tga", ".pcx", ".ico", ".qoi", ".tif", ".tiff"),
        *(".heic", ".heif"),  # Pillow cannot read these, but they must be named, not passed over
    )
    gives = "image"
    all_frames: bool = param(True, "lay the frames of an animation side by side")
    reduce: bool = param(True, "decode a large JPEG at the size that is needed")
    deep_formats: bool = param(True, "keep all the bits of colour PPM and JPEG 2000")
    by_content: bool = param(True, "know a PNG or a JPEG under any name")

    @classmethod
    def for_rules(cls, rules: int) -> Self:
        on = rules > 1
        return cls(all_frames=on, reduce=on, deep_formats=on, by_content=on)

    def recognises(self, head: bytes) -> bool:
        return self.by_content and head.startswith((b"\x89PNG\r\n", b"\xff\xd8\xff"))

    def read(self, path: Path) -> Array:
        with path.open("rb") as file:
            if file.read(4) in TIFF_MARKS and (pages := read_pages(file, self.all_frames)):
                return side_by_side(pages)
            image = _open(file)
            keeps_depth = self.deep_formats or image.format == "PNG"
            if keeps_depth and (deep := deep_colour(image, path)) is not None:
                return deep
            return side_by_side(self._frames(image))

    def read_reduced(
        self, path: Path, side_needed: Callable[[tuple[int, int]], int]
    ) -> tuple[Array, tuple[int, int]] | None:
        if not self.reduce or not _is_jpeg(path):
            return None
        with path.open("rb") as file:
            image = _open(file)
            width, height = image.size
            if max(width, height) <= _LARGE_JPEG:
                return None
            shape = (width, height) if pixels.orientation(image) > 4 else (height, width)
            share = side_needed(shape) / max(shape)
            image.draft(None, (math.ceil(width * share), math.ceil(height * share)))
            return pixels.from_pillow(image), shape

    def example(self, folder: Path) -> Path:
        Image.linear_gradient("L").save(folder / "ramp.png")
        return folder / "ramp.png"

    def _frames(self, image: Image.Image) -> list[Array]:
        frames = [pixels.from_pillow(image)]
        # The later pictures of an MPO are previews, depth maps or the other eye's view.
        count = getattr(image, "n_frames", 1) if self.all_frames and image.format != "MPO" else 1
        check_pixels(image.width * image.height * count)
        size = image.size
        for number in range(1, count):
            image.seek(number)
            if image.format != "TIFF" or not is_preview(image.size, size):
                frames.append(pixels.from_pillow(image))
        return frames


def _is_jpeg(path: Path) -> bool:
    with io.FileIO(path) as file:  # unbuffered, since every image is asked
        return file.read(2) == b"\xff\xd8"


def _open(file: IO[bytes]) -> Image.Image:
    """As `Image.open`, but under our own limit: Pillow's is lower, and a global setting."""
    file.seek(0)
    head = file.read(16)
    for register in (Image.preinit, Image.init):
        register()
        for name, (factory, accepts) in list(Image.OPEN.items()):
            if name == "EPS" or (accepts and accepts(head) is not True):  # EPS runs Ghostscript
                continue
            file.seek(0)
            try:
                image = factory(file, "")
            except SyntaxError, IndexError, TypeError, struct.error:
                continue
            check_pixels(image.width * image.height)
            return image
    raise NcdxError("damaged, or not an image format that ncdx reads")
