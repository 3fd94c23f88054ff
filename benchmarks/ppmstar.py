"""PPM*: its sizes on the Calgary corpus, and its speed against a loop over pyppmd."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pyppmd

import ncdx
from ncdx import pixels

from .common import CORES, main, seconds, show

REFINEMENTS = ("local_order", "secondary_escapes", "update_exclusion")
PHOTOS = 48


def _photos(data, count):
    """Column scans at the paper's size."""
    lying = [
        photo.T if len(photo) > len(photo.T) else photo
        for photo in map(pixels.to_grey, data.photos)
    ]
    return [
        pixels.resize(np.ascontiguousarray(photo), 165, 247).T.ravel() for photo in lying[:count]
    ]


def _ppmd_size(data):
    return len(pyppmd.compress(data, max_order=16, mem_size=max(1 << 24, 128 * len(data))))


def sizes(data):
    files = [np.fromfile(path, np.uint8) for path in sorted((data.folder / "calgary").iterdir())]
    photos, full = _photos(data, 20), ncdx.create("compressor", "ppmstar")
    variants = {"ppmstar": full.size}
    for off in [*([name] for name in REFINEMENTS), REFINEMENTS[:2], REFINEMENTS]:
        variant = ncdx.create("compressor", "ppmstar", **dict.fromkeys(off, False))
        variants[f"without {', '.join(off)}"] = variant.size
    variants["pyppmd, order 16"] = lambda signal: _ppmd_size(signal.tobytes())
    rows = [
        [name, *(f"{np.mean([8 * size(x) / len(x) for x in xs]):.3f}" for xs in (files, photos))]
        for name, size in variants.items()
    ]
    show("Mean bits a byte", ["compressor", "Calgary", "20 photos"], rows)
    own = [full.joint_size(x, x) / full.size(x) - 1 for x in _photos(data, 100)]
    rows = [[f"{np.median(own):.4f}", f"{max(own):.4f}"]]
    show("A photo's distance to itself, over 100", ["median", "greatest"], rows)


def _ppmd_row(ys, x):
    return [_ppmd_size(x + y) for y in ys]


def _ppmd_matrix(strings):
    with ProcessPoolExecutor(CORES) as processes:
        return list(processes.map(partial(_ppmd_row, strings), strings))


def matrix(data):
    """Every ordered pair, on all cores."""
    photos = _photos(data, PHOTOS)
    strings = [photo.tobytes() for photo in photos]
    theirs = seconds(_ppmd_matrix, strings, repeat=2)
    ncdx.pairwise_distances(strings[:2], compressor="ppmstar")  # loads the compiled code
    ours = seconds(ncdx.pairwise_distances, strings, compressor="ppmstar", repeat=2)
    rows = [[f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x"]]
    show(f"{PHOTOS} photos of 247x165: seconds", ["ppmstar", "pyppmd, order 16", "faster"], rows)


def growth(data):
    random, size = np.random.default_rng(0), ncdx.create("compressor", "ppmstar").size
    lengths = (100_000, 1_000_000, 10_000_000)
    strings = {
        "constant": np.zeros(lengths[-1], np.uint8),
        "periodic": np.resize(random.integers(0, 256, 1000, np.uint8), lengths[-1]),
        "random bytes": random.integers(0, 256, lengths[-1], np.uint8),
        "random DNA": random.integers(0, 4, lengths[-1], np.uint8),
    }
    rows = [
        [name, *(f"{1e9 * seconds(size, string[:n], repeat=2) / n:.0f}" for n in lengths)]
        for name, string in strings.items()
    ]
    show("Nanoseconds a symbol", ["string", *(f"{n:,}" for n in lengths)], rows)


if __name__ == "__main__":
    main(__doc__, {section.__name__: section for section in (sizes, matrix, growth)})
