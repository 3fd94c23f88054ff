"""Figures of the images themselves: their intensities, and a tree. A job stores what they need."""

import json
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ncdx import pixels
from ncdx.data.indexed import IndexedDataset
from ncdx.interfaces import Array, Signal, Tree
from ncdx.reporting.figures import Chart, Drawing, Figure, Series
from ncdx.reporting.results import Result
from ncdx.studies.job import Files, Job
lazy from ncdx.reporting.trees import show_subtree, show_tree

_INTENSITIES, _TREE = "intensities.json", "tree.npz"
_CLASSES, _IMAGES, _SIDE, _BINS = 10, 100, 128, 32
"""The most of each that the intensities are taken from."""
_measured: WeakKeyDictionary[IndexedDataset, str] = WeakKeyDictionary()


def files(job: Job, indexed: IndexedDataset) -> Files:
    if indexed not in _measured:
        _measured[indexed] = json.dumps(_measure(indexed))
    found: Files = {_INTENSITIES: _measured[indexed]}
    if builder := job.pipeline.tree:
        first, masks = indexed.order[0], indexed.data.masks
        image = pixels.to_grey(indexed.data.items[first])
        parts = vars(builder.build(image)) | {"image": image, "name": indexed.data.names[first]}
        parts["mask"] = masks[first] if masks and builder.substring else None
        found[_TREE] = {key: np.asarray(part) for key, part in parts.items() if part is not None}
    return found


def intensities(result: Result, dataset: str, alone: bool) -> list[Figure]:
    """Lan and Harvey, Fig. 3: whether intensity alone could tell the classes apart."""
    if not (result.folder / _INTENSITIES).is_file():
        return []
    stored = json.loads((result.folder / _INTENSITIES).read_bytes())
    points, histograms = [], []
    for label, parts in stored["classes"].items():
        means, deviations, shares, errors = (np.array(part, float) for part in parts)
        points.append(Series(label, means, deviations))
        levels = np.array(stored["levels"], float).reshape(shares.shape)
        histograms.append(Series(label, levels, shares, (shares - errors, shares + errors)))
    some = f"The first {len(points)} classes." if len(points) < result.data.classes else ""
    ending = "" if alone else f".{dataset}"
    shared: dict[str, Any] = {"of_jobs": False, "group": f"The intensities of {dataset}"}
    return [
        Chart(
            f"intensities{ending}",
            "Each image's intensity",
            "mean",
            "standard deviation",
            points,
            joined=False,
            note=some,
            **shared,
        ),
        Chart(
            f"intensity_histograms{ending}",
            "Each class's histogram",
            "intensity",
            "mean share of pixels",
            histograms,
            note=f"Bands are one standard error each way. {some}",
            **shared,
        ),
    ]


def trees(result: Result) -> list[Figure]:
    """Lan and Harvey, Fig. 5 and 10."""
    if not (result.folder / _TREE).is_file():
        return []
    tree, image, mask, name = _stored_tree(result.folder / _TREE)

    def draw(drawing: Any, masked: bool = False) -> None:
        if masked and mask is not None:
            show_subtree(drawing, image, mask, tree)
        else:
            show_tree(drawing, image, tree, "the tree")

    whole = Drawing("tree", f"The tree of {name}", draw, (11, 6.5))
    part = Drawing("subtree", "Its mask's subtree", lambda each: draw(each, True), whole.inches)
    return [whole] if mask is None else [whole, part]


def _stored_tree(path: Path) -> tuple[Tree, Signal, Array | None, str]:
    with np.load(path) as stored:
        parts = dict(stored)
    image, mask, name = parts.pop("image"), parts.pop("mask", None), str(parts.pop("name"))
    return Tree(**parts), image, mask, name


def _measure(indexed: IndexedDataset) -> dict[str, Any]:
    samples = {
        label: [
            _thinned(indexed.data.items[at])
            for at in indexed.order[indexed.labels[indexed.order] == number][:_IMAGES]
        ]
        for number, label in enumerate(indexed.classes[:_CLASSES])
    }
    top = max(255, *(int(image.max()) for images in samples.values() for image in images)) + 1
    classes = {}
    for label, images in samples.items():
        counts = [np.bincount(each.astype(int) * _BINS // top, minlength=_BINS) for each in images]
        shares = np.array([each / each.sum() for each in counts])
        parts = (
            [each.mean() for each in images],
            [each.std() for each in images],
            shares.mean(axis=0),
            shares.std(axis=0) / np.sqrt(len(images)),
        )
        classes[label] = [np.round(part, 5).tolist() for part in parts]
    return {"levels": ((np.arange(_BINS) + 0.5) * top / _BINS).tolist(), "classes": classes}


def _thinned(image: Signal) -> Signal:
    down, across = (-(-side // _SIDE) for side in image.shape[:2])
    return image[::down, ::across].ravel()
