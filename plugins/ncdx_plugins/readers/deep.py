"""Colour of more than 8 bits a channel, which Pillow would cut to 8."""

import logging
import re
from pathlib import Path

import numpy as np
from PIL import Image
lazy import imagecodecs

from ncdx import pixels
from ncdx.interfaces import Array

_NETPBM_HEADER = re.compile(rb"P([36])(?:(?:\s|#[^\r\n]*)+(\d+)){3}\s")
_CODESTREAM = b"\xff\x4f\xff\x51"
_DEPTH_OFFSET = 42
"""From the start of a JPEG 2000 codestream to the byte that gives its first channel's bits."""


def deep_colour(image: Image.Image, path: Path) -> Array | None:
    """None if Pillow reads all the bits of this file."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return None
    if image.format == "PNG" and any(
        ";16" in str(tile.args) for tile in getattr(image, "tile", ())
    ):
        return pixels.upright(_png(path), pixels.orientation(image))
    if image.format == "PPM":
        return _netpbm(path.read_bytes(), image.height, image.width)
    if image.format == "JPEG2000":
        return _jpeg_2000(path.read_bytes())
    return None


def _png(path: Path) -> Array:
    logging.getLogger("imagecodecs").addFilter(_is_news)
    return np.asarray(imagecodecs.png_decode(path.read_bytes()))


def _is_news(record: logging.LogRecord) -> bool:
    """libpng warns of every interlaced file, and then decodes it rightly."""
    return "Interlace" not in record.getMessage()


def _netpbm(content: bytes, height: int, width: int) -> Array | None:
    header = _NETPBM_HEADER.match(content)
    if not header or (white := int(header[2])) < 256:
        return None
    count, body = height * width * 3, content[header.end() :]
    if header[1] == b"6":
        values = np.frombuffer(body, ">u2", count)
    else:
        values = np.array(re.sub(rb"#.*", b"", body).split()[:count], np.uint16)
    return _to_16_bits(values.reshape(height, width, 3), white)


def _jpeg_2000(content: bytes) -> Array | None:
    depth = content[content.index(_CODESTREAM) + _DEPTH_OFFSET]
    bits, signed = (depth & 0x7F) + 1, depth >> 7
    if bits <= 8:
        return None
    values = np.asarray(imagecodecs.jpeg2k_decode(content, planar=False), np.int64)
    values += signed << bits - 1
    # Pillow does the same with one channel.
    return (values << 16 >> bits).astype(np.uint16)


def _to_16_bits(values: Array, white: int) -> Array:
    scaled: Array = np.rint(values * (65535 / white)).clip(0, 65535).astype(np.uint16)
    return scaled
