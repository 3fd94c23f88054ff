"""The folds' results as one table, with a row for each test of an item."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.interfaces import Array
from ncdx.studies.splits import UNUSED

from .evaluation_folds import TestedFold


class Rows:
    """Repeat by repeat, and in content order within each."""

    def __init__(self, indexed: IndexedDataset, splits: Array, folds: Iterable[TestedFold]) -> None:
        self.indexed, self.splits, self.folds = indexed, splits, list(folds)
        items = np.concatenate([fold.test for fold in self.folds])
        repeats = np.concatenate([np.full(len(fold.test), fold.repeat) for fold in self.folds])
        self._order = np.lexsort((np.argsort(indexed.order)[items], repeats))
        self.items, self.repeats = items[self._order], repeats[self._order]
        self.fold_numbers = splits[self.repeats, self.items]
        self.labels = indexed.labels[self.items]
        self.predicted = self.gather(lambda fold: fold.predicted)
        self.wrong = self.predicted != self.labels

    def gather(self, part: Callable[[TestedFold], Any]) -> Array:
        """From an array for each fold, with an entry for each of its test items."""
        return np.concatenate([part(fold) for fold in self.folds])[self._order]

    @property
    def one_group(self) -> bool:
        """Whether several test items are all of one group, which leaves no groups to compare."""
        return len(np.unique(self.indexed.units[self.items])) == 1 < len(np.unique(self.items))

    def columns(self) -> dict[str, list[Any]]:
        units, classes = self.indexed.units[self.items], self.indexed.classes
        if self.one_group:
            units = np.arange(len(units)) % (len(units) // len(self.splits))
        return {
            "item": [self.indexed.data.names[at] for at in self.items],
            "label": [classes[label] for label in self.labels],
            "predicted": [classes[label] for label in self.predicted],
            "fold": self.fold_numbers.tolist(),
            "repeat": self.repeats.tolist(),
            "unit": units.tolist(),
        }

    def nearest_of_predicted(self, most_pairs: float) -> Array:
        """For each mistake, the nearest item of the predicted class that its fold trained on.

        It is -1 in the other rows, and for the mistakes past `most_pairs`.
        """
        order, labels = self.indexed.order, self.indexed.labels
        mistakes = np.flatnonzero(self.wrong)
        sizes = np.bincount(labels, (self.splits != UNUSED).any(axis=0))
        mistakes = mistakes[np.cumsum(sizes[self.predicted[mistakes]]) <= most_pairs]
        spaces = self.gather(lambda fold: np.full(len(fold.test), fold.space, object))
        alike: dict[tuple[Any, int], list[int]] = {}
        for row in mistakes.tolist():
            alike.setdefault((spaces[row], self.predicted[row]), []).append(row)
        found = np.full(len(self.items), -1)
        for (space, label), rows in alike.items():
            members = order[labels[order] == label]
            placed = self.splits[:, members][self.repeats[rows]]
            trained = (placed != UNUSED) & (placed != self.fold_numbers[rows, None])
            members, trained = members[trained.any(axis=0)], trained[:, trained.any(axis=0)]
            items, back = np.unique(self.items[rows], return_inverse=True)
            distances = np.where(trained, space.distances(items, members)[back], np.inf)
            found[rows] = members[distances.argmin(axis=1)]
        return found
