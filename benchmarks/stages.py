"""Scans, trees, classifiers and whole commands."""

import bz2
import json
import shutil
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import ncdx
from ncdx import pixels
from ncdx.registry import registry

from .common import NCDX, QUIET, UV, measure, run, sample, save, seconds, show


def _each(function, items):
    """Milliseconds an item."""
    function(items[0])
    return 1000 * seconds(lambda: [function(item) for item in items], repeat=3) / len(items)


def _landscape(data, count):
    return [photo for photo in data.photos if photo.shape == (321, 481)][:count]


def _by_command(folder, *keys):
    return (
        f"{measure(NCDX, 'matrix', folder, *keys, 'cache.enabled=false', '--out', 'm.npy')[0]:.1f}"
    )


def scans(data):
    photos, digits = _landscape(data, 20), data.mnist.items[:500]
    large, folder = [pixels.resize(photos[0], 3210, 4810)], save(photos, "photos")
    order = np.random.default_rng(0).permutation(photos[0].size)
    bzip2 = _each(lambda image: bz2.compress(image.tobytes()), photos)
    gather = _each(lambda image: image.ravel()[order], photos)
    rows = []
    for name in registry().entries["linearizer"]:
        small, photo, huge = (
            _each(ncdx.create("linearizer", name).linearize, items)
            for items in (digits, photos, large)
        )
        rows.append(
            [
                name,
                f"{small * 1000:.1f}",
                f"{photo:.2f}",
                f"{photo / bzip2:.2f}",
                f"{photo / gather:.1f}",
                f"{huge / photo:.0f}",
                _by_command(folder, f"linearizer={name}"),
            ]
        )
    show(
        "Scans",
        [
            "scan",
            "28x28, µs",
            "481x321, ms",
            "/ bzip2",
            "/ a gather",
            "100x the pixels",
            "matrix of 20, s",
        ],
        rows,
    )


def trees(data):
    photos = [pixels.resize(photo, 165, 247) for photo in _landscape(data, 40)]
    np.save("photos.npy", photos)
    # Higra has no build for Python 3.15.
    with_higra = *UV, "run", "--no-project", "-p", "3.14", "--with", "higra"
    peer = float(measure(*with_higra, Path(__file__).with_name("higra_trees.py"), "photos.npy")[2])
    rows, folder = [], save(photos, "photos")
    for name in registry().entries["tree"]:
        small, photo = (
            _each(ncdx.create("tree", name).build, items)
            for items in (data.mnist.items[:200], photos)
        )
        rows.append(
            [
                name,
                f"{small:.2f}",
                f"{photo:.2f}",
                f"{photo / peer:.2f}",
                _by_command(folder, f"tree={name}"),
            ]
        )
    show(
        "Trees",
        ["tree", "28x28, ms", "247x165, ms", "/ Higra's two trees", "matrix of 40, s"],
        rows,
    )
    random, build = np.random.default_rng(0), ncdx.create("tree", "sieve").build
    kinds = {
        "photo": lambda shape: pixels.resize(data.photos[0], *shape),
        "8-bit noise": lambda shape: random.integers(0, 256, shape, np.uint8),
        "16-bit noise": lambda shape: random.integers(0, 65536, shape, np.uint16),
        "8-bit diagonal ramp": lambda shape: (
            np.indices(shape).sum(axis=0) * 255 // sum(shape)
        ).astype(np.uint8),
        "16-bit raster ramp": lambda shape: (
            np.linspace(0, 65535, np.prod(shape)).reshape(shape).astype(np.uint16)
        ),
    }
    rows = []
    for name, make in kinds.items():
        small = _each(build, [make((165, 247)) for _ in range(10)])
        large = _each(build, [make((1650, 2470))])
        rows.append([name, f"{small:.1f}", f"{large:.0f}", f"{large / small:.0f}"])
    show(
        "The sieve at 100 times the pixels",
        ["image", "247x165, ms", "2470x1650, ms", "ratio"],
        rows,
    )


def classifiers(data):
    """Fit on half of the digits and predict the rest, distances included."""
    rows = {
        name: [name]
        for name in [*registry().entries["classifier"], "scikit-learn 1-NN", "scikit-learn SVC"]
    }
    for count in (200, 4000):
        digits = data.mnist.take(sample(range(5000), count))
        train = digits.items[: count // 2]
        test = digits.items[count // 2 :]
        labels = digits.labels[: count // 2]
        folder = save(digits.items, "digits", digits.labels)
        for name in registry().entries["classifier"]:
            model = ncdx.NCDClassifier(classifier=name)
            python = seconds(
                lambda model=model, train=train, test=test, labels=labels: model.fit(
                    train, labels
                ).predict(test),
                repeat=2,
            )
            keys = (
                f"dataset.path={folder}",
                f"classifier={name}",
                "cv=holdout",
                f"cv.train_per_class={count // 20}",
                "cache.enabled=false",
            )
            rows[name] += [f"{python:.2f}", f"{measure(NCDX, 'run', *QUIET, *keys)[0]:.1f}"]
        for name, peer in (
            ("1-NN", KNeighborsClassifier(1, metric="precomputed")),
            ("SVC", SVC(kernel="precomputed")),
        ):

            def by_hand(peer=peer, train=train, test=test, labels=labels, kernel=name == "SVC"):
                known, asked = ncdx.pairwise_distances(train), ncdx.pairwise_distances(test, train)
                peer.fit(1 - known if kernel else known, labels).predict(
                    1 - asked if kernel else asked
                )

            rows[f"scikit-learn {name}"] += [f"{seconds(by_hand):.2f}", ""]
    show(
        "Classifiers, seconds",
        ["classifier", "200, Python", "200, command", "4,000, Python", "4,000, command"],
        rows.values(),
    )


def commands(data):
    digits = data.mnist.items + [np.roll(image, 1, axis=1) for image in data.mnist.items]
    rows = {}
    for count in (10, 1000, 10_000):
        chosen = sample(range(10_000), count)
        folder = save([digits[at] for at in chosen], "digits", [str(at % 2) for at in range(count)])
        query = next(folder.rglob("*.png"))
        leaves = save(digits[:: 10_000 // min(count, 2000)], "leaves")
        for name, arguments in {
            "matrix, to .npy": ["matrix", folder, "--out", "m.npy"],
            "matrix, to .csv": ["matrix", folder, "--out", "m.csv"],
            "search, one query": ["search", query, folder],
            "search, near-duplicates": ["search", folder],
            "cluster (at most 2,000)": ["cluster", leaves, "--out", "tree.nwk"],
            "fit, knn": ["fit", folder, "classifier=knn", "--out", "knn.ncdx"],
            "predict, knn, one item": ["predict", "knn.ncdx", query],
            "fit, best": ["fit", folder, "--out", "best.ncdx"],
            "predict, best, one item": ["predict", "best.ncdx", query],
            "doctor": ["doctor", folder],
            "run, ten folds": [
                "run",
                f"dataset.path={folder}",
                f"cv.folds={min(10, count // 2)}",
                "output.mlflow=false",
            ],
        }.items():
            elapsed, gigabytes, _ = measure(NCDX, *arguments, "cache.enabled=false")
            rows.setdefault(name, [name]).append(
                f"{elapsed:.1f}" + (f" ({gigabytes:.1f} GB)" if count == 10_000 else "")
            )
    show("Commands on 28x28 images, seconds", ["command", "10", "1,000", "10,000"], rows.values())


def startup(data):
    rows = [
        [f"ncdx {word}", f"{min(measure(NCDX, word)[0] for _ in range(3)):.2f} s"]
        for word in ("--help", "plugins")
    ]
    rows.append(["ncdx run, in an empty folder", f"{measure(NCDX, 'run')[0]:.1f} s"])
    for keys in (
        [f"dataset.path={data.folder / 'eth80'}", "compressor=ppm", "linearizer=row,hilbert"],
        ["compressor=ppm,ppmd,bzip2", "linearizer=row,hilbert"],
    ):
        first, again = (
            sum(job["metrics"]["distance_seconds"] for job in run(*keys)["jobs"]) for _ in range(2)
        )
        title = " ".join(keys).replace(f"{data.folder}/", "")
        rows.append(
            [
                f"distances when repeating {title}",
                f"{again:.2f} s of {first:.1f} s ({again / first:.1%})",
            ]
        )
    shutil.rmtree("cache")
    show("Start-up and the cache", ["what", "time"], rows)


def fashion(data):
    elapsed, gigabytes, out = measure(
        NCDX, "run", f"dataset.path={data.fashion}", "compressor=ppm", "cv=holdout", "--json"
    )
    (job,) = json.loads(out)["jobs"]
    row = [
        f"{job['metrics']['computed_pairs']:,.0f}",
        f"{elapsed:.0f}",
        f"{gigabytes:.2f}",
        f"{job['error_rate']:.1%}",
    ]
    show("All of Fashion-MNIST, with ppm and 1-NN", ["pairs", "seconds", "GB", "error"], [row])
