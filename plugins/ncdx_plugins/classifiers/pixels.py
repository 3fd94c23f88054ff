"""The baseline that uses no compression."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, State, param

from ..metrics.raw_pixels import RawPixels, squared_distances
from .margins import decide, fit_machines


@dataclass(frozen=True)
class Pixels(Classifier):
    """1-NN or an RBF SVM on raw pixels: does compression help at all?"""

    name = "pixels"
    needs = "images"
    libraries = ("scikit-learn",)
    method: Literal["nn", "svm"] = param("nn", "the nearest neighbour, or an SVM")

    def memory(self, training_items: int) -> float:
        return 32 * training_items**2 if self.method == "svm" else 0

    def fit(self, fold: Fold) -> State:
        """Images of other sizes are resized to the training items' median size."""
        state = RawPixels().fit(fold.images(fold.train))
        if self.method == "svm":
            squares = _squared_distances(fold, fold.train, state)
            state["width"] = np.array([squares.mean() / 2 or 1])
            state |= fit_machines(np.exp(-squares / state["width"]), fold, "auto")
        return state

    def predict(self, fold: Fold, state: State) -> Array:
        labels = []
        for strip in np.array_split(fold.test, -(-len(fold.test) // 1000)):
            squares = _squared_distances(fold, strip, state)
            by_svm = self.method == "svm"
            labels.append(
                decide(np.exp(-squares / state["width"]), state)
                if by_svm
                else fold.labels[squares.argmin(axis=1)]
            )
        return np.concatenate(labels)


def _squared_distances(fold: Fold, rows: Array, state: State) -> Array:
    """To each training item."""

    def vectors(numbers: Array) -> Array:
        return np.array([RawPixels().features(each, state) for each in fold.images(numbers)], float)

    queries = vectors(rows)
    count = min(len(fold.train), 1 + len(fold.train) * queries.shape[1] // 20_000_000)
    blocks = np.array_split(fold.train, count)
    return np.hstack([squared_distances(queries, vectors(block)) for block in blocks])
