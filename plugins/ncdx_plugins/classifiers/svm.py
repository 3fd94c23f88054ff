"""A support vector machine on the kernel 1 - distance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, State, param

from .least_squares import fit_least_squares
from .margins import fit_machines, margins
from .part_weights import bent, learn_weights

_MOST_TO_WEIGH = 1000


@dataclass(frozen=True)
class Svm(Classifier):
    """An SVM for each class against the rest, with the kernel 1 - distance.

    If the compressor has parts, it learns a weight for each.
    """

    name = "svm"
    libraries = ("scikit-learn",)
    C: float | Literal["auto"] = param(
        "auto", "the penalty; auto searches inside the training fold", 1e-6
    )
    loss: Literal["auto", "hinge", "squared"] = param(
        "auto", "auto is squared where parts are weighed, and else hinge"
    )
    diagonal: Literal["nearest", "one"] = param(
        "nearest", "an item's similarity to itself: as of close neighbours, or 1"
    )
    spectrum: Literal["clip", "keep", "shift"] = param(
        "clip", "what to do about negative eigenvalues"
    )

    def memory(self, training_items: int) -> float:
        """In copies of the kernel; the eigenvectors and their workspace are the larger part."""
        return 8 * training_items**2 * (7 if self.spectrum == "clip" else 5)

    def fit(self, fold: Fold) -> State:
        state: State = {}
        if fold.parts:
            sample = fold.train[:_MOST_TO_WEIGH]
            by_part = fold.part_distances(sample, sample)
            state["part_weights"] = learn_weights(by_part, fold.labels[:_MOST_TO_WEIGH])
        distances = _distances(fold, fold.train, fold.train, state)
        distances = (distances + distances.T) / 2
        # Weighted parts already put an item at a fair distance from itself.
        floor = _floor(distances) if self.diagonal == "nearest" and not fold.parts else 0
        np.fill_diagonal(distances, floor)
        # A shift and a scale only change what C means, and this makes it mean the same everywhere.
        spread = np.maximum(distances, floor).mean() - floor
        state["scaling"] = np.array([floor, spread if spread > 1e-12 else 1])
        kernel = _kernel(distances, state["scaling"])
        if self.loss == "squared" or (self.loss == "auto" and fold.parts):
            return state | fit_least_squares(kernel, fold, self.C, self.spectrum)
        return state | self._fit_hinge(kernel, fold)

    def _fit_hinge(self, kernel: Array, fold: Fold) -> State:
        clipped = np.empty((len(kernel), 0))
        if self.spectrum == "shift":
            kernel -= min(0, np.linalg.eigvalsh(kernel)[0]) * np.eye(len(kernel))
        elif self.spectrum == "clip":
            values, vectors = np.linalg.eigh(kernel)
            clipped = vectors[:, values < 0]
            kernel -= (clipped * values[values < 0]) @ clipped.T
        state = fit_machines(kernel, fold, self.C)
        # The same as clipping each query's row of the kernel, which keeps queries independent.
        state["weights"] = state["weights"] - clipped @ (clipped.T @ state["weights"])
        return state

    def predict(self, fold: Fold, state: State) -> Array:
        labels: Array = state["classes"][self.scores(fold, state).argmax(axis=1)]
        return labels

    def scores(self, fold: Fold, state: State) -> Array:
        strips = np.array_split(fold.test, 1 + len(fold.test) * len(fold.train) // 25_000_000)
        kernels = (
            _kernel(_distances(fold, strip, fold.train, state), state["scaling"])
            for strip in strips
            if len(strip)
        )
        return np.concatenate([margins(kernel, state) for kernel in kernels])


def _distances(fold: Fold, rows: Array, columns: Array, state: State) -> Array:
    if "part_weights" in state:
        return bent(fold.weighted_distances(rows, columns, state["part_weights"]))
    return fold.distances(rows, columns)


def _floor(distances: Array) -> float:
    """The distance between close neighbours."""
    nearest = np.where(distances != 0, distances, np.inf).min(axis=1)
    nearest = nearest[np.isfinite(nearest)]
    return float(np.quantile(nearest, 0.05)) if len(nearest) > 2 else 0


def _kernel(distances: Array, scaling: Array) -> Array:
    floor, spread = scaling
    similarity: Array = 1 - np.maximum(distances - floor, 0) / spread
    return similarity
