"""k nearest neighbours."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, Fold, State, param

_CHOICES = (1, 3, 5, 7, 9, 15, 25)
_CURVE = 35
_HUB_NEIGHBOURS = 10
_SCORED_NEIGHBOURS = 25
_LEAD = 1e-9  # by which the winner's score is kept above those that it ties with


@dataclass(frozen=True)
class Knn(Classifier):
    """The vote of the k nearest training items. A tied vote goes to the nearer class."""

    name = "knn"
    needs = "neighbours"
    k: int | Literal["auto"] = param(1, "auto chooses by leave-one-out in the training fold", 1)
    weights: Literal["uniform", "distance"] = param(
        "uniform", "distance gives nearer neighbours more say"
    )
    hubness: bool = param(False, "discount training items that are near to everything")

    def check(self, training_items: int) -> None:
        if self.k != "auto" and self.k > training_items:
            raise NcdxError(
                f"classifier.k is {self.k}, but a training fold has only {training_items} items"
            )

    def fit(self, fold: Fold) -> State:
        state: State = {}
        if self.hubness:
            near = fold.neighbours(fold.train, _HUB_NEIGHBOURS)[1]
            found = np.isfinite(near)
            # Half of the mean, as in cross-domain similarity local scaling (Conneau et al., 2018).
            state["offsets"] = (
                np.where(found, near, 0).sum(axis=1) / np.maximum(1, found.sum(axis=1)) / 2
            )
        k = self.k
        if k == "auto":
            choices = [each for each in _CHOICES if each < max(2, len(fold.train))]
            votes = self._votes(fold, fold.train, state, choices)
            k = min(choices, key=lambda each: np.sum(votes[each] != fold.labels))
        return state | {"k": np.array(k)}

    def predict(self, fold: Fold, state: State) -> Array:
        return self._votes(fold, fold.test, state, [int(state["k"])])[int(state["k"])]

    def scores(self, fold: Fold, state: State) -> Array:
        """Minus the distance to each class's nearest item, less more for each vote that it lacks.

        A class with no item among the nearest few counts as being as far as the last of them.
        """
        k, (classes, labels) = int(state["k"]), np.unique(fold.labels, return_inverse=True)
        count = max(k, min(_SCORED_NEIGHBOURS, len(fold.train)))
        positions, distances = fold.neighbours(fold.test, count, state.get("offsets"))
        rows, near = np.arange(len(positions)), labels[positions]
        known = _without_missing(distances)
        farthest = known.max(axis=1, keepdims=True)
        nearest = np.repeat(farthest, len(classes), axis=1)
        np.minimum.at(nearest, (rows[:, None], near), np.where(known == distances, known, farthest))
        scores = -nearest
        if k > 1:
            votes = np.zeros_like(scores)
            np.add.at(votes, (rows[:, None], near[:, :k]), np.isfinite(distances[:, :k]) / k)
            scores -= (1 - votes) * (farthest - known[:, :1])
        winners = vote(near[:, :k], distances[:, :k], self.weights == "distance")
        scores[rows, winners] = scores.max(axis=1) + _LEAD * (1 + abs(scores).max(axis=1))
        return np.asarray(scores)

    def predict_by_k(self, fold: Fold, state: State) -> dict[int, Array]:
        return self._votes(
            fold, fold.test, state, list(range(1, min(_CURVE, len(fold.train)) + 1, 2))
        )

    def _votes(self, fold: Fold, rows: Array, state: State, ks: list[int]) -> dict[int, Array]:
        positions, distances = fold.neighbours(rows, max(ks), state.get("offsets"))
        return {
            k: vote(fold.labels[positions[:, :k]], distances[:, :k], self.weights == "distance")
            for k in ks
        }


def _without_missing(distances: Array) -> Array:
    """A missing neighbour, which is at infinity, is put where the nearest is."""
    found = np.isfinite(distances)
    return np.where(found, distances, np.where(found[:, :1], distances[:, :1], 0))


def vote(labels: Array, distances: Array, weighted: bool) -> Array:
    """Each row's winning label. Of tied labels, the one with the nearest neighbour wins."""
    found = np.isfinite(distances)
    weights = found.astype(float)
    if weighted:
        # Dudani's weights, from 1 for the nearest to 0 for the k-th. NCDs are too alike for 1/d.
        known = _without_missing(distances)
        gaps = known.max(axis=1, keepdims=True) - known
        weights *= np.where(gaps[:, :1] > 0, gaps / np.maximum(gaps[:, :1], 1e-300), 1)
    rows = np.arange(len(labels))
    slots = rows[:, None] * (labels.max() + 1) + labels
    totals = np.bincount(slots.ravel(), weights.ravel())[slots]
    winners: Array = labels[rows, totals.argmax(axis=1)]
    return winners
