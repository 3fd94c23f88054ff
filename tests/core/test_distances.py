import bz2
import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import ncdx
from ncdx.distance import space
from ncdx.distance.compression import schedule
from ncdx.distance.nearest import Nearest
from tests.helpers import read_csv, stripes

IMAGES = stripes(4)[0]


def by_definition(x, y, joint):
    sizes = len(bz2.compress(x)), len(bz2.compress(y))
    return (joint(len(bz2.compress(x + y)), len(bz2.compress(y + x))) - min(sizes)) / max(sizes)


@pytest.mark.parametrize(
    ("order", "joint"),
    [("mean", lambda a, b: (a + b) / 2), ("min", min), ("forward", lambda a, b: a)],
)
def test_the_formula(order, joint):
    strings = [image.tobytes()[: 100 + 20 * at] for at, image in enumerate(IMAGES)]
    expected = np.array(
        [[0 if x == y else by_definition(x, y, joint) for y in strings] for x in strings]
    )
    assert np.array_equal(
        ncdx.pairwise_distances(strings, compressor="bzip2", order=order), expected
    )
    assert np.array_equal(
        ncdx.pairwise_distances(strings[:5], strings[3:], bz2.compress, order=order),
        expected[:5, 3:],
    )


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"compressor": "ppm", "linearizer": "hilbert"},
        {"compressor": "ppm", "combiner": "interleave"},
        {"compressor": "zstd"},
        {"tree": "sieve"},
        {"linearizer": ["row", "column"], "symmetries": True, "fusion": "mean"},
    ],
    ids=str,
)
def test_no_distance_depends_on_order_workers_or_tiling(method, monkeypatch):
    expected = ncdx.pairwise_distances(IMAGES, n_jobs=1, **method)
    assert np.array_equal(expected, expected.T)
    monkeypatch.setattr(schedule, "_MOST_ITEMS", 5)
    monkeypatch.setattr(schedule, "_BAND_BATCHES", 1e-4)
    order = np.random.default_rng(0).permutation(len(IMAGES))
    shuffled = ncdx.pairwise_distances([IMAGES[at] for at in order], n_jobs=3, **method)
    assert np.array_equal(shuffled, expected[np.ix_(order, order)])
    assert np.array_equal(ncdx.pairwise_distances(IMAGES[:7], IMAGES, **method), expected[:7])


def test_every_kind_of_item(tmp_path):
    x, y = IMAGES[:2]
    Image.fromarray(x).save("x.BMP")
    expected = ncdx.ncd(x, y)
    assert (
        expected
        == ncdx.ncd(x, y, "ppm2d")
        != ncdx.ncd(x, y, linearizer="row")
        == ncdx.ncd(x, y, "ppm")
    )
    for same in (
        Image.fromarray(x).convert("RGB"),
        tmp_path / "x.BMP",
        x / 255,
        x.astype(float),
        x.tolist(),
        np.dstack([x] * 3),
    ):
        assert ncdx.ncd(same, y) == expected
        assert ncdx.ncd(same, x) == 0
    assert ncdx.ncd("héllo", "héllo".encode()) == ncdx.ncd("", b"") == 0
    assert ncdx.ncd(x.astype(np.uint16) * 257, x) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ncdx.ncd("text", IMAGES[0]), "images and other items"),
        (lambda: ncdx.ncd("a", "b", "ppm2d"), "takes images"),
        (lambda: ncdx.ncd("a", "b", "bzip"), "did you mean 'bzip2'"),
        (lambda: ncdx.ncd("a", "b", colour=True), "did you mean 'color'"),
        (lambda: ncdx.ncd(np.array([1, np.nan]), "b"), "NaN"),
        (lambda: ncdx.pairwise_distances([]), "no items"),
        (lambda: ncdx.pairwise_distances("folder"), "ncdx.load"),
        (
            lambda: ncdx.create("compressor", "ppm", order=2.5),
            "compressor.order must be a whole number",
        ),
        (lambda: ncdx.create("compressor", "ppmd", order=17), "variant=H"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ncdx.NcdxError, match=cause):
        call()


def test_fusion_is_the_minimum_or_the_mean():
    each = [ncdx.pairwise_distances(IMAGES, linearizer=name) for name in ("row", "column")]
    assert np.array_equal(
        ncdx.pairwise_distances(IMAGES, linearizer=["row", "column"]), np.minimum(*each)
    )
    assert np.allclose(
        ncdx.pairwise_distances(IMAGES, linearizers=["row", "column"], fusion="mean"),
        np.mean(each, axis=0),
    )


def test_a_script_needs_no_main_guard_and_touches_nothing(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys, zlib, numpy, ncdx\n"
        "items = [numpy.random.default_rng(seed).bytes(3000) for seed in range(50)]\n"
        "def where(data): return zlib.compress(data) + bytes(os.getpid() != parent)\n"
        "parent = os.getpid()\n"
        "pooled, alone = (ncdx.pairwise_distances(items, compressor=where, n_jobs=n) for n in (2, "
        "1))\n"
        "assert not numpy.array_equal(pooled, alone) and numpy.allclose(pooled, alone, atol=0.01)\n"
        "assert not {'hydra', 'mlflow', 'sklearn'} & set(sys.modules)\n"
    )
    subprocess.run([sys.executable, "script.py"], check=True)
    assert os.listdir() == ["script.py"]


@dataclass(frozen=True)
class Dying(ncdx.Compressor):
    name = "dying"

    def size(self, signal):
        os._exit(1)


def test_a_dead_worker_is_an_error():
    with pytest.raises(ncdx.NcdxError, match="worker process died"):
        ncdx.pairwise_distances(
            [bytes([at]) * 5000 for at in range(50)], compressor=Dying(), n_jobs=2
        )


def test_a_matrix_that_cannot_fit_is_refused_with_its_estimate(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 1e9}))
    with pytest.raises(ncdx.NcdxError, match=r"20,000 by 20,000 distances needs about 3\.6 GB"):
        ncdx.pairwise_distances([str(number) for number in range(20_000)])


@pytest.mark.parametrize("k", [1, 4, 50])
def test_the_nearest_are_collected_from_tiles_in_any_order(k):
    random = np.random.default_rng(k)
    matrix, groups = random.integers(0, 6, (23, 40)).astype(float), random.integers(0, 5, 63)
    nearest = Nearest(k, groups[:23], groups[23:])
    for columns in np.array_split(random.permutation(40), 4):
        for rows in np.array_split(random.permutation(23), 3):
            nearest.add(rows, columns, matrix[np.ix_(rows, columns)])
    matrix[groups[:23, None] == groups[23:]] = np.inf
    expected = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    found = np.isfinite(nearest.distances[:, :40])
    assert np.array_equal(nearest.distances[:, :40], np.take_along_axis(matrix, expected, 1))
    assert np.array_equal(nearest.positions[:, :40][found], expected[found])


@pytest.mark.parametrize(
    "keys",
    [
        ["classifier.k=3"],
        ["cv=loo", "compressor=zlib"],
        ["cv=holdout", "cv.train_per_class=7", "classifier.hubness=true"],
        ["cv=holdout", "cv.train_per_class=7", "distance.linearizers=[row,column]"],
    ],
    ids=str,
)
def test_streaming_gives_the_predictions_of_the_whole_matrix(cli, folder, monkeypatch, keys):
    keys = [f"dataset.path={folder}", *keys]
    expected = read_csv(cli.job(*keys)["predictions"])
    monkeypatch.setattr(space, "MATRIX_PAIRS", 100)
    monkeypatch.setattr(schedule, "_MOST_ITEMS", 8)
    monkeypatch.setattr("ncdx.studies.classification.evaluation_folds.ARTIFACT_PAIRS", 100)
    cli("cache", "clear")
    first, again = cli.job(*keys), cli.job(*keys)
    assert read_csv(first["predictions"]) == read_csv(again["predictions"]) == expected
    assert first["metrics"]["computed_pairs"] > again["metrics"]["computed_pairs"] == 0
    assert "distances.npz" not in os.listdir(first["folder"])
