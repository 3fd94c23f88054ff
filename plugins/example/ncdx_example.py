"""An example plugin: one component of each kind, and the hooks that announce them."""

from dataclasses import dataclass

import numpy as np

import ncdx
from ncdx.interfaces import Array, Fold, Signal, State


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
