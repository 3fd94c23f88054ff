"""`ncdx search` beside pHash and PDQ: the copies that each finds, and how long it takes."""

import json
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

import ncdx
from ncdx.data import duplicates

from . import copies_edits as edits
from .common import CORES, NCDX, QUIET, main, measure, seconds, show

PHASH_RADIUS, PDQ_RADIUS = 10, 31
_PHASH_LOOP = """
import multiprocessing, sys, imagehash
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from PIL import Image
def phash(path): return str(imagehash.phash(Image.open(path)))
with ProcessPoolExecutor(int(sys.argv[2]), multiprocessing.get_context("fork")) as pool:
    print(len(set(pool.map(phash, Path(sys.argv[1]).iterdir(), chunksize=4))))
"""


def _photos(folder, count=100):
    paths = sorted(folder.rglob("*.jpg"))
    return [Image.open(path).convert("RGB") for path in paths[:: len(paths) // count][:count]]


def _search(*paths):
    taken, gigabytes, out = measure(NCDX, "search", *paths, "--json")
    return taken, gigabytes, json.loads(out)


def _pairs_by_ncdx(folder):
    """Every two files of a group count as a pair, so that a false link costs all that it joins."""
    groups = {}
    for pair in _search(folder)[2]:
        groups.setdefault(pair["group"], set()).update((pair["a"], pair["b"]))
    return {pair for group in groups.values() for pair in combinations(sorted(group), 2)}


def _pairs_by_hash(folder, hashes_of, radius):
    paths = sorted(folder.iterdir())
    bits = np.array([hashes_of(Image.open(path)) for path in paths], np.float32) * 2 - 1
    differing = (bits.shape[2] - (bits @ bits[:, 0].T).max(axis=1)) / 2
    near = np.triu(np.minimum(differing, differing.T) <= radius, 1)
    return {(paths[a].name, paths[b].name) for a, b in np.argwhere(near)}


def _phashes(image):
    import imagehash

    return [imagehash.phash(image).hash.ravel()]


def _pdq_hashes(image):
    import pdqhash

    return pdqhash.compute_dihedral(np.asarray(image))[0]


def _scored(names, pairs):
    """The copies of each kind that were paired with their original, and the false pairs."""
    found = Counter()
    for name in names:
        source, kind = Path(name).stem.split("-")[:2]
        found[kind] += tuple(sorted((name, f"{source}-original.jpg"))) in pairs
    false = sum(a.partition("-")[0] != b.partition("-")[0] for a, b in pairs)
    return [*(found[kind] for kind in edits.EDITS), found.total(), false]


def _found(title, photos, seed):
    folder = Path(f"edits{seed}")
    folder.mkdir()
    for name, image in edits.collection(photos, seed):
        image.save(folder / f"{name}.jpg", quality=88)
    names = [path.name for path in folder.iterdir()]
    kinds = Counter(Path(name).stem.split("-")[1] for name in names)
    columns = [
        [*edits.EDITS, "all", "false pairs"],
        [*(kinds[kind] for kind in edits.EDITS), len(names) - kinds["original"], ""],
        _scored(names, _pairs_by_ncdx(folder)),
        _scored(names, _pairs_by_hash(folder, _phashes, PHASH_RADIUS)),
        _scored(names, _pairs_by_hash(folder, _pdq_hashes, PDQ_RADIUS)),
    ]
    header = ["edit", "copies", "ncdx", "pHash", "PDQ"]
    show(f"{title}: copies found among {len(names)} images", header, zip(*columns, strict=True))


def found(data):
    """Seed 1 of BSDS was used to develop the method."""
    _found("BSDS", _photos(data.folder / "bsds100"), seed=2)
    _found("Flowers", _photos(data.folder / "flowers17" / "eval"), seed=3)


def _collage(photos, seed, size):
    """A synthetic photo: three random parts of real ones, blended."""
    random, layers = np.random.default_rng(seed), []
    for at in random.choice(len(photos), 3, replace=False):
        left, top = random.uniform(0, 1, 2) * (np.array(photos[at].size) - (240, 180))
        part = photos[at].resize(
            size, Image.Resampling.BILINEAR, (left, top, left + 240, top + 180)
        )
        layers.append(part.transpose(int(random.choice([0, 1, 3]))))
    return Image.blend(Image.blend(*layers[:2], 0.5), layers[2], 1 / 3)


def _write(source, folder, numbers, camera):
    """One file in twenty is an edit of the one before it."""
    photos = _photos(source)
    grain = (
        np.random.default_rng(0).normal(128, 60, (3000, 4000, 3)) if camera else np.zeros((1, 1))
    )
    grain = Image.fromarray(grain.clip(0, 255).astype(np.uint8))
    for number in numbers:
        is_copy = number % 20 == 19
        image = _collage(photos, number - is_copy, (320, 240))
        if is_copy:
            image = edits.cropped(image, np.random.default_rng(number))
        if camera:  # the grain gives it a camera file's bytes
            image = Image.blend(image.resize(grain.size, Image.Resampling.BILINEAR), grain, 0.08)
        image.save(folder / f"{number}.jpg", quality=90)


def _album(data, name, count, camera=False):
    folder = Path(name)
    folder.mkdir()
    with ProcessPoolExecutor(CORES) as pool:
        shares = [range(start, count, CORES) for start in range(CORES)]
        source = data.folder / "bsds100"
        for job in [pool.submit(_write, source, folder, share, camera) for share in shares]:
            job.result()
    time.sleep(3)  # a file that was written a moment ago is hashed at every search
    return folder


def camera(data, count=300):
    folder = _album(data, "camera", count, camera=True)
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / count / 1e6
    times = {
        "imagehash.phash": measure(sys.executable, "-c", _PHASH_LOOP, folder, CORES)[0],
        "ncdx search, first": _search(folder)[0],
        "ncdx search, second": _search(folder)[0],
    }
    rows = [
        [name, f"{taken:.2f}", f"{times['imagehash.phash'] / taken:.1f}"]
        for name, taken in times.items()
    ]
    title = f"{count} synthetic 12-megapixel JPEGs of {megabytes:.1f} MB, on {CORES} cores"
    show(title, ["", "seconds", "times as fast"], rows)


def scale(data, count=20_000):
    large, small = _album(data, "large", count), Path("small")
    small.mkdir()
    for number in range(count // 10):
        shutil.copy(large / f"{number}.jpg", small)
    query = shutil.copy(large / "18.jpg", "query.jpg")
    rows = []
    for folder, size in ((small, count // 10), (large, count)):
        measure(NCDX, "cache", "clear")
        taken, gigabytes, pairs = _search(folder)
        numbers = [sorted(int(Path(pair[side]).stem) for side in "ab") for pair in pairs]
        true = sum(b % 20 == 19 and a == b - 1 for a, b in numbers)
        asking = min(_search(query, folder)[0] for _ in range(3))
        figures = f"{taken:.1f}", f"{gigabytes:.2f}", f"{true} of {size // 20}", len(pairs) - true
        rows.append([size, *figures, f"{asking:.2f}"])
    header = ["photos", "first search, s", "GB", "crops found", "other pairs", "one query, s"]
    two = small / "0.jpg", small / "1.jpg"
    start_up = min(measure(NCDX, "matrix", *two, "compressor=zstd")[0] for _ in range(3))
    show(f"Synthetic 320x240 photos; `ncdx matrix` of two takes {start_up:.2f} s", header, rows)


def folds(data):
    rows = []
    for name in ("orl", "eth80", "flowers17/eval", "mnist5k.npz"):
        loaded = ncdx.load(data.folder / name)
        finding = seconds(duplicates.copies, loaded)
        joined = len(loaded) - len(set(duplicates.copies(loaded)))
        whole = measure(NCDX, "run", *QUIET, f"dataset.path={data.folder / name}")[0]
        rows.append([name, len(loaded), joined, f"{finding:.2f}", f"{whole:.1f}"])
    header = ["data", "images", "copies", "finding them, s", "the whole run, s"]
    show("Re-saved copies before a default run", header, rows)


if __name__ == "__main__":
    main(__doc__, {"found": found, "camera": camera, "scale": scale, "folds": folds})
