"""Saved models: how well they know what they know, and what one query costs."""

import numpy as np
from sklearn.metrics import roc_auc_score

import ncdx
from ncdx.statistics.confidence import calibration_error

from .common import NCDX, main, measure, sample, save, show
from .few_shots import DRAWS

PIPELINES = {"best": {"preset": "best"}, "knn": {}, "mdl": {"classifier": "mdl"}}


def _drawn(data, count, classes=None, seed=0):
    """`count` random items of each class, and the rest."""
    labels, random = np.array(data.labels), np.random.default_rng(seed)
    members = (np.flatnonzero(labels == each) for each in classes or np.unique(labels))
    train = np.concatenate([random.permutation(each)[:count] for each in members])
    return data.take(train), data.take(np.setdiff1d(np.arange(len(data)), train))


def _calibration_error(settings, train, test):
    model = ncdx.NCDClassifier(**settings).fit(train.items, train.labels)
    chances = model.predict_proba(test.items)
    right = model.classes_[chances.argmax(axis=1)] == test.labels
    return calibration_error(chances.max(axis=1), right)


def calibration(data):
    rows = []
    for name in ("eurosat/eval", "cifar10/eval.npz"):
        images = ncdx.load(data.folder / name)
        draws = [_drawn(images, 50, seed=seed) for seed in range(DRAWS)]
        rows.append([name.partition("/")[0]])
        for settings in PIPELINES.values():
            errors = [_calibration_error(settings, *draw) for draw in draws]
            rows[-1].append(f"{np.mean(errors):.3f} (at most {max(errors):.3f})")
    show("Expected calibration error, at 50 a class", ["data", *PIPELINES], rows)


def unknown(data):
    faces, rows = ncdx.load(data.folder / "orl"), []
    known = sample(sorted(set(faces.labels)), 30)
    train, test = _drawn(faces, 5, known)
    is_known = np.isin(test.labels, known)
    for title in ("best", "knn"):
        model = ncdx.NCDClassifier(**PIPELINES[title]).fit(train.items, train.labels)
        familiarity = model.score_samples(test.items)
        flagged = [f"{np.mean(familiarity[side] < 0.05):.0%}" for side in (is_known, ~is_known)]
        rows.append([title, f"{roc_auc_score(is_known, familiarity):.3f}", *flagged])
    header = ["pipeline", "AUC", "known called unknown", "unknown called unknown"]
    show("ORL, with five images of 30 people known", header, rows)


def query(data):
    photos, rows = data.crops(2011, side=200), []
    queries = sorted(save(photos[2000:], "queries").iterdir())
    for title, keys in (("best", []), ("knn", ["classifier=knn"])):
        times = []
        for count in (10, 2000):
            folder = save(photos[:count], "stored", [str(at % 2) for at in range(count)])
            measure(NCDX, "fit", folder, *keys, "--out", "model.ncdx")
            # Another photo each time, so that no distance is cached.
            asked = queries[:5] if count == 10 else queries[5:10]
            times.append(
                np.median([measure(NCDX, "predict", "model.ncdx", each)[0] for each in asked])
            )
        rows.append([title, *(f"{each:.2f}" for each in times), f"{times[1] / times[0]:.2f}"])
    show(
        "ncdx predict on one photo, seconds",
        ["pipeline", "10 stored", "2,000 stored", "ratio"],
        rows,
    )


if __name__ == "__main__":
    main(__doc__, {section.__name__: section for section in (calibration, unknown, query)})
