"""Fit a classifier on some items and apply it to others. Test labels never come here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ncdx.distance.runtime import require_memory
from ncdx.distance.space import Space
from ncdx.distance.views import Views
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, Signal, State

from .folds import deal

_NOTHING = np.empty(0, int)


@dataclass
class Shortlist:
    """Every item's nearest among all, found once, from which each fold takes its own."""

    space: Space
    order: Array
    units: Array
    _found: tuple[Array, Array] = field(default=(np.empty((0, 0)), np.empty((0, 0))), init=False)

    def among(self, rows: Array, train: Array, k: int) -> tuple[Array, Array] | None:
        """None if the list is too short for some row."""
        if self._found[0].shape[1] < 2 * k + 20:
            units, back = self.units[self.order], np.argsort(self.order)
            positions, distances = self.space.nearest(
                self.order, self.order, 2 * k + 20, (units, units)
            )
            self._found = self.order[positions[back]], distances[back]
        place = np.full(len(self.order), -1)
        place[train] = np.arange(len(train))
        positions, distances = place[self._found[0][rows]], self._found[1][rows]
        usable = (positions >= 0) | np.isinf(distances)
        if usable.sum(axis=1).min() < k:
            return None
        first = np.argsort(~usable, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(positions, first, 1).clip(0), np.take_along_axis(
            distances, first, 1
        )


@dataclass(frozen=True, eq=False)
class FoldView:
    """The `Fold` that classifiers get."""

    space: Space
    train: Array
    labels: Array
    groups: Array
    seed: int
    test: Array = field(default_factory=_NOTHING.copy)
    shortlist: Shortlist | None = None

    def distances(self, rows: Array, columns: Array) -> Array:
        return self.space.distances(rows, columns)

    def neighbours(self, rows: Array, k: int, offsets: Array | None = None) -> tuple[Array, Array]:
        if (
            self.shortlist
            and offsets is None
            and (found := self.shortlist.among(rows, self.train, k))
        ):
            return found
        group_of = np.full(len(self.space), -1)
        group_of[self.train] = self.groups
        return self.space.nearest(rows, self.train, k, (group_of[rows], self.groups), offsets)

    def extra_sizes(self, rows: Array, sets: Sequence[Array]) -> Array:
        return self.space.extra_sizes(rows, sets)

    def signals(self, rows: Array) -> list[Signal]:
        return list(self.space.views.signals().take(rows).items)

    def images(self, rows: Array) -> list[Signal]:
        return [self.space.views.items[at] for at in rows]

    def inner_splits(self, count: int) -> list[tuple[Array, Array]]:
        folds = deal(self.labels, self.groups, count, self.seed)
        splits = [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in np.unique(folds)
        ]
        return [split for split in splits if len(split[0])]


def check(classifier: Classifier, training_items: int) -> None:
    classifier.check(training_items)
    require_memory(
        classifier.memory(training_items),
        f"classifier={classifier.name} on {training_items:,} training items",
        "use fewer items, or classifier=knn or mdl, which hold no matrix",
    )


def candidate_spaces(views: Views) -> list[Space]:
    compressor = views.method.compressor
    return (
        [Space(views, each) for each in compressor.candidates()] if compressor else [Space(views)]
    )


def fit(classifier: Classifier, candidates: Sequence[FoldView]) -> tuple[FoldView, State]:
    """Of one training fold under each candidate compressor, the best, and the fitted state.

    The first candidate is the default. Another must beat it in an inner cross-validation by more
    than the standard error of the difference, since on few items the best is often just lucky.
    """
    states = [classifier.fit(fold) for fold in candidates]
    if len(candidates) == 1:
        return candidates[0], states[0]
    wrong = np.array(
        [
            _held_out(classifier, *each) != each[0].labels
            for each in zip(candidates, states, strict=True)
        ],
        int,
    )
    gains = np.array([np.bincount(candidates[0].groups, wrong[0] - each) for each in wrong])
    gain = gains.sum(axis=1)
    best = int(np.argmax(np.where(gain > np.sqrt(np.sum(gains**2, axis=1)), gain, 0)))
    return candidates[best], states[best]


def predict(classifier: Classifier, fold: FoldView, state: State) -> Array:
    predicted = np.asarray(classifier.predict(fold, state))
    if predicted.shape != fold.test.shape or not np.isin(predicted, fold.labels).all():
        raise NcdxError(
            f"the classifier {classifier.name} must give one training class for each test item"
        )
    return predicted


def _held_out(classifier: Classifier, fold: FoldView, state: State) -> Array:
    """Each training item's class, as predicted without it."""
    if "held_out" in state:
        return state["held_out"]
    if classifier.needs == "neighbours" and not fold.shortlist:
        fold.distances(fold.train, fold.train)
    predicted = fold.labels.copy()
    for known, held in fold.inner_splits(5):
        inner = replace(
            fold, train=fold.train[known], labels=fold.labels[known], groups=fold.groups[known]
        )
        predicted[held] = predict(
            classifier, replace(inner, test=fold.train[held]), classifier.fit(inner)
        )
    return predicted
