"""The plain loops that ncdx is measured against: one library call a pair."""

import bz2
import lzma
import zlib

import imagecodecs
import numpy as np
import pyppmd
import zstandard

from .common import CORES, seconds

_ZSTD = zstandard.ZstdCompressor(9)
STRINGS = {
    "ppmd": lambda data: pyppmd.compress(data, max_order=6),
    "bzip2": bz2.compress,
    "zlib": lambda data: zlib.compress(data, 9),
    "lzma": lzma.compress,
    "zstd": _ZSTD.compress,
}
IMAGES = {
    "jpeg_lossless": lambda image: imagecodecs.jpeg8_encode(image, lossless=True),
    "jpegls": lambda image: imagecodecs.jpegls_encode(image, out=2 * image.nbytes + 1024),
    "jpegxl": lambda image: imagecodecs.jpegxl_encode(image, lossless=True, effort=3, numthreads=1),
}


def ppmd(order):
    return lambda data: pyppmd.compress(data, max_order=max(2, order))


def loop_seconds(compress, xs, ys, calls, side_by_side=False):
    """What `calls` pairs would take if they spread perfectly over the cores, from a sample."""
    random = np.random.default_rng(0)

    def loop(count):
        chosen = [(xs[i], ys[j]) for i, j in random.integers(0, [len(xs), len(ys)], (count, 2))]
        if side_by_side:
            return seconds(lambda: [len(compress(np.hstack(pair))) for pair in chosen]) / count
        chosen = [(x.tobytes(), y.tobytes()) for x, y in chosen]
        return seconds(lambda: [len(compress(x + y)) for x, y in chosen]) / count

    return loop(int(np.clip(1.5 / loop(10), 50, 20_000))) * calls / CORES
