"""An example plugin: a component of each main kind, and the hooks that announce them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import ncdx
from ncdx.interfaces import Array, Fold, Signal, State
from ncdx.studies.kit import Chart, Figure, IndexedDataset, Job, Result, Runtime, Series


@dataclass(frozen=True)
class Lz78(ncdx.Compressor):
    """The size of an LZ78 parse: each phrase is an earlier phrase and one more symbol."""

    name = "lz78"
    drop_bits: int = ncdx.param(0, "ignore this many low bits of each symbol", 0, 7)

    def size(self, signal: Signal) -> float:
        phrases: dict[tuple[int, int], int] = {}
        phrase = 0
        for symbol in (signal >> self.drop_bits).tolist():
            known = phrases.get((phrase, symbol))
            if known is None:
                phrases[phrase, symbol] = len(phrases) + 1
            phrase = known or 0
        count = len(phrases) + (phrase > 0)
        return count * (count.bit_length() + 8 * signal.itemsize - self.drop_bits) / 8


@dataclass(frozen=True)
class Spiral(ncdx.Linearizer):
    """Clockwise, from the edge to the middle."""

    name = "spiral"

    def order(self, image: Signal) -> Array:
        left, rings = np.arange(image.size).reshape(image.shape), []
        while left.size:
            rings.append(left[0])
            left = np.rot90(left[1:])
        return np.concatenate(rings)

    def linearize(self, image: Signal) -> Signal:
        string: Signal = image.ravel()[self.order(image)]
        return string


@dataclass(frozen=True)
class Quadtree(ncdx.FeatureTree):
    """Splits a block in four until its grey levels are close."""

    name = "quadtree"
    tolerance: int = ncdx.param(40, "the widest range of levels in a leaf", 0)

    def build(self, image: Signal) -> ncdx.Tree:
        owner = np.zeros(image.shape, int)
        blocks, parent = [(image, owner)], [0]
        for node, (block, owned) in enumerate(blocks):
            owned[:] = node
            if np.ptp(block) > self.tolerance:
                y, x = (side // 2 for side in block.shape)
                for part in (np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]):
                    if block[part].size:
                        blocks.append((block[part], owned[part]))
                        parent.append(node)
        return ncdx.Tree(np.array(parent), np.array([block.size for block, _ in blocks]), owner)


@dataclass(frozen=True)
class Mirror(ncdx.Combiner):
    """x, then y backwards."""

    name = "mirror"

    def combine(self, x: Signal, y: Signal) -> Signal:
        return np.concatenate([x, y[::-1]])


@dataclass(frozen=True)
class Medoid(ncdx.Classifier):
    """The class whose most central training item is nearest."""

    name = "medoid"

    def fit(self, fold: Fold) -> State:
        medoids = []
        for label in np.unique(fold.labels):
            members = np.flatnonzero(fold.labels == label)
            within = fold.distances(fold.train[members], fold.train[members])
            medoids.append(members[within.sum(axis=1).argmin()])
        return {"medoids": np.array(medoids)}

    def predict(self, fold: Fold, state: State) -> Array:
        nearest = fold.distances(fold.test, fold.train[state["medoids"]]).argmin(axis=1)
        labels: Array = fold.labels[state["medoids"][nearest]]
        return labels


@dataclass(frozen=True)
class Levels(ncdx.Metric):
    """The earth mover's distance between two images' grey levels."""

    name = "levels"
    takes = ("image",)
    quantiles: int = ncdx.param(32, "how finely the levels are compared", 2)

    def features(self, item: Signal, state: State) -> Array:
        return np.quantile(item / np.iinfo(item.dtype).max, np.linspace(0, 1, self.quantiles))

    def distances(self, xs: Array, ys: Array) -> Array:
        return np.array([abs(x - ys).mean(axis=1) for x in xs])


@dataclass(frozen=True)
class Farbfeld(ncdx.Reader):
    """farbfeld images: a magic word, the width and height, then 16-bit RGBA."""

    name = "farbfeld"
    suffixes = (".ff",)
    gives = "image"

    def read(self, path: Path) -> Array:
        content = path.read_bytes()
        if not content.startswith(b"farbfeld"):
            raise ncdx.NcdxError(f"{path}: not a farbfeld image")
        width, height = np.frombuffer(content, ">u4", count=2, offset=8)
        rgba = np.frombuffer(content, ">u2", offset=16).reshape(height, width, 4)
        return rgba[..., :3].astype(np.uint16)

    def example(self, folder: Path) -> Path:
        path, size = folder / "ramp.ff", np.array([3, 2], ">u4")
        path.write_bytes(b"farbfeld" + size.tobytes() + np.arange(24, dtype=">u2").tobytes())
        return path


@dataclass(frozen=True)
class Margin(ncdx.Study):
    """How much nearer each item is to its own class than to any other."""

    name = "margin"
    headline = ncdx.Headline("mean_margin", "mean margin", per_item="margin")

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        indexed.require_classes()
        if np.bincount(indexed.labels).min() < 2:
            raise ncdx.NcdxError("study=margin needs two items of each class")
        return super().plan(job, indexed)

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> ncdx.Outcome:
        order, labels = indexed.order, indexed.labels[indexed.order]
        distances = job.space(indexed, runtime).distances(order, order)
        alike, itself = labels[:, None] == labels, np.eye(len(order), dtype=bool)
        own = np.where(alike & ~itself, distances, np.inf).min(axis=1)
        other = np.where(alike, np.inf, distances).min(axis=1)
        margins = (other - own) / np.maximum(other + own, 1e-12)
        return ncdx.Outcome(
            {"mean_margin": margins.mean(), "negative_share": np.mean(margins < 0)},
            {"item": [indexed.data.names[at] for at in order], "margin": margins.tolist()},
        )

    @classmethod
    def job_figures(cls, result: Result) -> Sequence[Figure]:
        margins = sorted(result.columns["margin"])
        series = Series(result.name, range(1, len(margins) + 1), margins)
        return [Chart("margins", "Each item's margin", "items, worst first", "margin", [series])]


@ncdx.hookimpl
def ncdx_compressors() -> list[type[ncdx.Compressor]]:
    return [Lz78]


@ncdx.hookimpl
def ncdx_linearizers() -> list[type[ncdx.Linearizer]]:
    return [Spiral]


@ncdx.hookimpl
def ncdx_trees() -> list[type[ncdx.FeatureTree]]:
    return [Quadtree]


@ncdx.hookimpl
def ncdx_combiners() -> list[type[ncdx.Combiner]]:
    return [Mirror]


@ncdx.hookimpl
def ncdx_classifiers() -> list[type[ncdx.Classifier]]:
    return [Medoid]


@ncdx.hookimpl
def ncdx_metrics() -> list[type[ncdx.Metric]]:
    return [Levels]


@ncdx.hookimpl
def ncdx_readers() -> list[type[ncdx.Reader]]:
    return [Farbfeld]


@ncdx.hookimpl
def ncdx_studies() -> list[type[ncdx.Study]]:
    return [Margin]
