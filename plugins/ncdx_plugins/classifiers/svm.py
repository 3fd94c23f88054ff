"""A support vector machine on the kernel 1 - NCD."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, State, param

from .margins import fit_machines, margins


@dataclass(frozen=True)
class Svm(Classifier):
    """An SVM for each class against the rest, with the kernel 1 - NCD."""

    name = "svm"
    libraries = ("scikit-learn",)
    C: float | Literal["auto"] = param(
        "auto", "the penalty; auto searches inside the training fold", 1e-6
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
        distances = fold.distances(fold.train, fold.train)
        distances = (distances + distances.T) / 2
        nearest = np.where(distances != 0, distances, np.inf).min(axis=1)
        nearest = nearest[np.isfinite(nearest)]
        floor = np.quantile(nearest, 0.05) if self.diagonal == "nearest" and len(nearest) > 2 else 0
        np.fill_diagonal(distances, floor)
        # A shift and a scale only change what C means, and this makes it mean the same everywhere.
        spread = np.maximum(distances, floor).mean() - floor
        scaling = np.array([floor, spread if spread > 1e-12 else 1])
        kernel, clipped = _kernel(distances, scaling), np.empty((len(distances), 0))
        if self.spectrum == "shift":
            kernel -= min(0, np.linalg.eigvalsh(kernel)[0]) * np.eye(len(kernel))
        elif self.spectrum == "clip":
            values, vectors = np.linalg.eigh(kernel)
            clipped = vectors[:, values < 0]
            kernel -= (clipped * values[values < 0]) @ clipped.T
        state = fit_machines(kernel, fold, self.C) | {"scaling": scaling}
        # The same as clipping each query's row of the kernel, which keeps queries independent.
        state["weights"] = state["weights"] - clipped @ (clipped.T @ state["weights"])
        return state

    def predict(self, fold: Fold, state: State) -> Array:
        labels: Array = state["classes"][self.scores(fold, state).argmax(axis=1)]
        return labels

    def scores(self, fold: Fold, state: State) -> Array:
        strips = np.array_split(fold.test, 1 + len(fold.test) * len(fold.train) // 25_000_000)
        kernels = (
            _kernel(fold.distances(strip, fold.train), state["scaling"])
            for strip in strips
            if len(strip)
        )
        return np.concatenate([margins(kernel, state) for kernel in kernels])


def _kernel(distances: Array, scaling: Array) -> Array:
    floor, spread = scaling
    similarity: Array = 1 - np.maximum(distances - floor, 0) / spread
    return similarity
