"""The error rates of `experiment=best` and its rivals, and what the defaults were chosen on."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np

import ncdx
from ncdx.reporting.results import Result
from ncdx.statistics.paired import compare
from ncdx.statistics.predictions import Predictions
from ncdx.tables import csv_text

from .common import BY_OBJECT, NCDX, QUIET, UV, main, measure, run, sample, save, seconds, show
from .few_shots import development, omniglot, shots

HOLDOUT = "cv=holdout", "cv.train_per_class=100", "cv.test_per_class=100"
PPMS = "ppm2d", "ppm"
FIRST_RELEASE = "7e7a5a3"


def _result(*keys):
    (job,) = run(*keys)["jobs"]
    return Result.load(Path(job["folder"]))


def _percent(result, interval=False):
    low, error, high = (100 * result.metrics[f"error_rate{end}"] for end in ("_low", "", "_high"))
    return f"{error:.1f}" + (f" ({low:.1f} to {high:.1f})" if interval else "")


def _against_pixels(title, keys):
    best = _result(*keys, "experiment=best")
    by_pixels = [
        _result(*keys, "classifier=pixels", f"classifier.method={method}")
        for method in ("nn", "svm")
    ]
    rival = min(by_pixels, key=lambda each: each.metrics["error_rate"])
    p_value = compare(Predictions.of(best.columns), Predictions.of(rival.columns)).p_value
    others = [_result(*keys), _result(*keys, "compressor=ppm"), *by_pixels]
    return [title, _percent(best, interval=True), *map(_percent, others), f"{p_value:.2g}"]


def table(data):
    sets = {
        "ORL, 3 a person": [
            f"dataset.path={data.folder / 'orl'}",
            "cv=holdout",
            "cv.train_per_class=3",
        ],
        "KTH-TIPS, ten folds": [f"dataset.path={data.folder / 'kth-tips'}"],
        "ETH-80, by object": [f"dataset.path={data.folder / 'eth80'}", *BY_OBJECT],
        "MNIST, 100 a class": [f"dataset.path={data.folder / 'mnist5k.npz'}", *HOLDOUT],
        "Fashion-MNIST, 100 a class": [
            f"dataset.path={next(data.fashion.glob('t10k-images*'))}",
            *HOLDOUT,
        ],
        "8x8 digits, ten folds": ["dataset=digits"],
    }
    header = [
        "data",
        "best (95% interval)",
        "ppm2d 1-NN",
        "ppm 1-NN",
        "pixels 1-NN",
        "pixels SVM",
        "p",
    ]
    show("Error, %", header, [_against_pixels(title, keys) for title, keys in sets.items()])


def photos(data):
    """Small sets of grey photos, on which bzip2 and PPMd are affordable."""
    tiles, labels = [], []
    for number, photo in enumerate(data.photos[70:]):
        places = np.random.default_rng(number).permutation(15)[:6]
        across = photo.shape[1] // 96
        tiles += [photo[at // across * 96 :, at % across * 96 :][:96, :96] for at in places]
        labels += [str(number)] * 6
    eth80 = data.eth80
    views = [at for at, name in enumerate(eth80.names) if re.search("[a-z]1-090-", name)]
    kth = ncdx.load(data.folder / "kth-tips")
    few = [
        at
        for label in sorted(set(kth.labels))
        for at in np.random.default_rng(0).permutation(
            np.flatnonzero(np.array(kth.labels) == label)
        )[:12]
    ]
    sets = {
        "ORL, 3 a person": [
            f"dataset.path={data.folder / 'orl'}",
            "cv=holdout",
            "cv.train_per_class=3",
        ],
        "KTH-TIPS, 12 a class": [
            f"dataset.path={save(kth.take(few).items, 'kth', kth.take(few).labels)}",
            "cv.folds=6",
        ],
        "ETH-80, 8 objects by view": [
            f"dataset.path={save(eth80.take(views).items, 'eth', eth80.take(views).labels)}",
            "cv.folds=2",
        ],
        "Tiles of 30 BSDS photos": [f"dataset.path={save(tiles, 'tiles', labels)}", "cv.folds=6"],
        "textures": ["dataset=textures"],
    }
    rivals = [
        ["experiment=best"],
        [],
        *(
            [f"compressor={name}", f"classifier={how}"]
            for name in ("bzip2", "ppmd")
            for how in ("knn", "svm")
        ),
    ]
    rows = [
        [title, *(_percent(_result(*keys, *rival, "preprocess.color=false")) for rival in rivals)]
        for title, keys in sets.items()
    ]
    show(
        "Against other compressors: error, %",
        ["data", "best", "ppm2d 1-NN", "bzip2 1-NN", "bzip2 SVM", "ppmd 1-NN", "ppmd SVM"],
        rows,
    )


def _development_sets(data):
    """The items that the defaults were chosen on, with their folds and affordable compressors."""
    orl, mnist = ncdx.load(data.folder / "orl"), data.mnist

    def saved(items, chosen):
        subset = items.take(chosen)
        return f"dataset.path={save(subset.items, 'development', subset.labels)}"

    faces = [at for at, name in enumerate(orl.names) if re.search(r"/[123]\.pgm", name)]
    yield "ORL, images 1 to 3", [saved(orl, faces), "cv.folds=3"], ("ppm2d", "ppm", "bzip2")
    objects = f"dataset.path={data.eth80_manifest('^(?!.*[a-z]1-)')}"
    yield "ETH-80, objects 2 to 10", [objects, *BY_OBJECT, "cv.folds=9"], PPMS
    labels = np.array(mnist.labels)
    digits = [at for label in set(labels) for at in np.flatnonzero(labels == label)[200:400]]
    yield "MNIST, 200 other digits a class", [saved(mnist, digits), "cv.folds=2"], PPMS
    r8 = ncdx.load(data.folder / "r8")
    texts = sample([at for at, split in enumerate(r8.splits) if split == "train"], 2000)
    yield "R8, 2,000 training texts", [saved(r8, texts), "cv.folds=4"], ("ppm", "zlib")


def kernels(data):
    """The SVM's diagonal and spectrum, cross-validated within the development sets."""
    treatments = [("nearest", "clip"), ("nearest", "keep"), ("nearest", "shift"), ("one", "keep")]
    rows = []
    for title, keys, compressors in _development_sets(data):
        for compressor in compressors:
            job = *keys, "classifier=svm", f"compressor={compressor}"
            results = (
                _result(*job, f"classifier.diagonal={diagonal}", f"classifier.spectrum={spectrum}")
                for diagonal, spectrum in treatments
            )
            rows.append([title, compressor, *map(_percent, results)])
    means = np.array([row[2:] for row in rows], float).mean(axis=0)
    rows.append(["mean", "", *(f"{mean:.1f}" for mean in means)])
    show("SVM kernels: error, %", ["data", "compressor", *map(", ".join, treatments)], rows)


def strings(data):
    keys = f"dataset.path={data.folder / 'r8'}", "cv=holdout"
    rows = []
    for title, more in {
        "ppm 1-NN (the default)": [],
        "ppm mdl": ["classifier=mdl"],
        "ppm SVM (best)": ["experiment=best"],
    }.items():
        result = _result(*keys, *more)
        rows.append(
            [
                title,
                _percent(result, interval=True),
                f"{100 * result.metrics['error_rate_without_duplicates']:.1f}",
            ]
        )
    show("R8: error, %", ["method", "error (95% interval)", "without duplicates"], rows)


def cost(data):
    """On 1,000 colour photos, against the first release, installed from Git with what it needs."""
    here, old = Path(__file__).parents[1], Path("old").resolve()
    old.mkdir()
    archive = subprocess.check_output(["git", "-C", here, "archive", FIRST_RELEASE])
    subprocess.run(["tar", "-xC", old], input=archive, check=True)
    measure(*UV, "venv", "--python", "<3.14", old / "venv")
    measure(*UV, "pip", "install", "--compile-bytecode", "--python", old / "venv", old)
    releases = ("env", "-u", "PYTHONPATH", old / "venv/bin/ncdx"), (NCDX,)
    files = sample(sorted((data.folder / "flowers17").glob("*/*/*")), 1000)
    for name, some in {
        "all.csv": files,
        "few.csv": sorted(files, key=lambda file: file.parent.name)[:80],
    }.items():
        rows = [(file, file.parent.name) for file in some]
        Path(name).write_text(csv_text([("path", "label"), *rows]))
    jobs = {
        "matrix": lambda path: ["matrix", path, "--out", "matrix.npy"],
        "best, ten folds": lambda path: ["run", f"dataset.path={path}", "experiment=best", *QUIET],
    }

    def timed(command, job):
        measure(*command, *job("few.csv"), "cache.enabled=false")  # which compiles the kernels
        return measure(*command, *job("all.csv"), "cache.enabled=false")[0]

    times = {title: [timed(each, job) for each in releases] for title, job in jobs.items()}
    rows = [[title, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}"] for title, (a, b) in times.items()]
    show("1,000 photos: seconds", ["job", "0.1.0", "now", "ratio"], rows)


def symmetries(data):
    rows = []
    for title, images in {
        "400 ORL faces": ncdx.load(data.folder / "orl").items,
        "1,000 MNIST digits": sample(data.mnist.items, 1000),
    }.items():
        plain, fused = (
            seconds(ncdx.pairwise_distances, images, symmetries=turned, repeat=2)
            for turned in (False, True)
        )
        rows.append([title, f"{plain:.2f}", f"{fused:.2f}", f"{fused / plain:.1f}"])
    show("distance.symmetries: seconds", ["data", "plain", "fused", "ratio"], rows)


def landmarks(data):
    """All of Fashion-MNIST. `svc` is its rival, apart since each takes minutes."""
    keys = f"dataset.path={data.fashion}", "cv=holdout", "experiment=best", "cache.enabled=false"
    took, memory, out = measure(NCDX, "run", *QUIET, *keys, "--json")
    (job,) = json.loads(out)["jobs"]
    row = ["best", f"{100 * job['error_rate']:.2f}", f"{took:.0f}", f"{memory:.1f}"]
    show("Fashion-MNIST, its own split", ["method", "error, %", "seconds", "GB"], [row])


def svc(data):
    from sklearn.svm import SVC

    fashion, wrong = ncdx.load(data.fashion), []
    features, labels = np.reshape(fashion.items, (len(fashion), -1)) / 255, np.array(fashion.labels)
    known = np.array(fashion.splits) == "train"

    def classify():
        machine = SVC(C=10).fit(features[known], labels[known])
        wrong.extend(machine.predict(features[~known]) != labels[~known])

    took = seconds(classify)
    row = ["scikit-learn's SVC", f"{100 * np.mean(wrong):.2f}", f"{took:.0f}"]
    show("Fashion-MNIST, its own split", ["method", "error, %", "seconds"], [row])


if __name__ == "__main__":
    errors = shots, omniglot, development, table, photos, kernels, strings
    sections = *errors, cost, symmetries, landmarks, svc
    main(__doc__, {section.__name__: section for section in sections})
