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


def _pair_seconds(compress, pairs, side_by_side):
    """For each pair, on one core."""
    if side_by_side:
        return seconds(lambda: [len(compress(np.hstack(pair))) for pair in pairs]) / len(pairs)
    as_bytes = {id(item): item.tobytes() for pair in pairs for item in pair}
    pairs = [(as_bytes[id(x)], as_bytes[id(y)]) for x, y in pairs]
    return seconds(lambda: [len(compress(x + y)) for x, y in pairs]) / len(pairs)


def loop_seconds(compress, xs, ys, calls, side_by_side=False):
    """What `calls` pairs would take if they spread perfectly over the cores, from a sample."""
    random = np.random.default_rng(0)

    def loop(count):
        chosen = [(xs[i], ys[j]) for i, j in random.integers(0, [len(xs), len(ys)], (count, 2))]
        return _pair_seconds(compress, chosen, side_by_side)

    return loop(int(np.clip(1.5 / loop(10), 50, 20_000))) * calls / CORES


def block_seconds(compress, xs, ys, side_by_side):
    """The same for a block and its single sizes, from one core's whole share of the pairs."""
    share = [(x, y) for at, x in enumerate(xs) for y in ys[at % CORES :: CORES]]
    singles = seconds(lambda: [len(compress(x if side_by_side else x.tobytes())) for x in xs + ys])
    return (_pair_seconds(compress, share, side_by_side) * len(xs) * len(ys) + singles) / CORES
