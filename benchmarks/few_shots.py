"""Errors with a few training images a class, on sets that have a development half."""

from dataclasses import replace

import numpy as np

import ncdx
from ncdx.data.indexed import IndexedDataset
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.models import training
from ncdx.models.fold import FoldView

from .common import show

SHOTS = {"cifar10": 50, "eurosat": 50, "flowers17": 20, "neu": 5}
DRAWS = 5


def _methods():
    """`best` is `experiment=best`, and the baselines get its SVM."""
    svm = ncdx.create("classifier", "svm", loss="squared")
    return {
        "best": ({"compressor": ncdx.create("compressor", "ppm2d", preset="words")}, svm),
        "default 1-NN": ({}, ncdx.create("classifier", "knn")),
        **{name: ({"metric": ncdx.create("metric", name)}, svm) for name in ("hog", "pixels")},
    }


def _errors(data, training_sets, steps=()):
    """Per cent, by method and training set. All that is not trained on is tested."""
    indexed, errors = IndexedDataset(data), []
    order, labels = indexed.order, indexed.labels
    for settings, classifier in _methods().values():
        pipeline = Pipeline(**settings, steps=steps).resolved("image")
        space = MetricSpace(PreparedItems(pipeline, data, Runtime()))
        space.matrix()
        errors.append([])
        for chosen in training_sets:
            train, test = order[chosen[order]], order[~chosen[order]]
            fold = FoldView(space, train, labels[train], indexed.units[train], 0)
            state = training.fit(classifier, [fold])[1]
            predicted = training.predict(classifier, replace(fold, test=test), state)
            errors[-1].append(100 * np.mean(predicted != labels[test]))
    return np.array(errors)


def _draw(labels, shots, seed):
    random, chosen = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        chosen[random.choice(np.flatnonzero(labels == label), shots, replace=False)] = True
    return chosen


def _row(title, errors):
    return [title, *(f"{each.mean():.1f} ± {each.std(ddof=1):.1f}" for each in errors)]


def _drawn_rows(data, half):
    for name, shots in SHOTS.items():
        images = ncdx.load(next((data.folder / name).glob(f"{half}*")))
        draws = [_draw(np.array(images.labels), shots, seed) for seed in range(DRAWS)]
        yield _row(f"{name}, {shots} a class", _errors(images, draws))


def shots(data):
    """The evaluation halves, on which nothing may be chosen."""
    show("Few shots: error, %", ["data", *_methods()], _drawn_rows(data, "eval"))


def development(data):
    show("Development halves: error, %", ["data", *_methods()], _drawn_rows(data, "dev"))


def omniglot(data):
    runs, rows = list(map(ncdx.load, sorted((data.folder / "omniglot/runs").iterdir()))), []
    for title, steps in {
        "omniglot": (),
        "with centre": (ncdx.create("preprocessor", "centre"),),
    }.items():
        errors = [_errors(run, [np.array(run.splits) == "train"], steps) for run in runs]
        rows.append(_row(title, np.hstack(errors)))
    show("One shot, 20 runs: error, %", ["data", *_methods()], rows)
