"""Ways to split items into training and test sets."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ncdx.data.names import natural
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array, Component, param
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.statistics.folds import Seed, deal

TRAIN_ONLY, UNUSED = -1, -2


@dataclass(frozen=True)
class Scheme(Component, ABC):
    kind = "cv"
    crossed: ClassVar[bool] = True
    """Whether every item is tested, so that one matrix serves all the folds."""

    @abstractmethod
    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        """For each item, the fold that tests it, or TRAIN_ONLY, or UNUSED.

        Raises `Incompatible` if the data cannot meet a setting.
        """

    def splits(self, indexed: IndexedDataset, seed: int) -> Array:
        """A row from `assign` for each repeat. Every row tests the same items."""
        return self.assign(indexed, seed)[None]

    def pool(self, indexed: IndexedDataset) -> Array | None:
        """The items that its several training sets come from; None if it has only one."""
        return np.arange(len(indexed.data)) if self.crossed else None


@dataclass(frozen=True)
class _Repeated(Scheme):
    repeats: int = param(1, "how many times, each shuffled afresh", 1, 1000)

    def splits(self, indexed: IndexedDataset, seed: int) -> Array:
        return np.array([self.assign(indexed, (seed, each)) for each in range(self.repeats)])


@dataclass(frozen=True)
class KFold(_Repeated):
    """Stratified, seeded folds. Groups and duplicates stay together."""

    name = "kfold"
    folds: int = param(10, "how many", 2)

    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        order, remedy = indexed.order, "lower cv.folds, or use cv=loo"
        sizes, units = np.bincount(indexed.labels), indexed.units.max() + 1
        if sizes.min() < self.folds:
            raise Incompatible(
                f"cv.folds is {self.folds}, but the class '{indexed.classes[sizes.argmin()]}' has "
                f"{sizes.min()} items, fewer than the {self.folds} folds: {remedy}"
            )
        if units < self.folds:
            raise Incompatible(
                f"cv.folds is {self.folds}, but there are only {units} groups of items: {remedy}"
            )
        return deal(indexed.labels[order], indexed.units[order], self.folds, seed)[
            np.argsort(order)
        ]


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    """Each item in turn, with its group and its duplicates."""

    name = "loo"

    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        return indexed.units


@dataclass(frozen=True)
class ByGroup(Scheme):
    """Fold i holds group i of each class, in the natural order of their names."""

    name = "group"
    folds: int = param(10, "at most this many; further groups go round again", 2)

    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        groups, labels, units = indexed.data.groups, indexed.labels, indexed.units
        if groups is None:
            raise Incompatible(
                "cv=group needs groups: set dataset.group=PATTERN, "
                "or give the manifest a group column"
            )
        nested = len(set(zip(units, labels, strict=True))) == units.max() + 1
        fold_of: dict[int, int] = {}
        dealt = np.zeros(len(indexed.classes), int)
        for at in sorted(range(len(groups)), key=lambda at: (natural(groups[at]), groups[at])):
            if units[at] not in fold_of:
                pile = labels[at] if nested else 0
                fold_of[units[at]] = dealt[pile] % self.folds
                dealt[pile] += 1
        return np.array([fold_of[unit] for unit in units])


@dataclass(frozen=True)
class Holdout(Scheme):
    """The data's own split, or one by group or by count."""

    name = "holdout"
    crossed = False
    train_groups: str | None = param(None, "train on the groups that match this regular expression")
    test_groups: str | None = param(None, "and test on these; by default, on all the others")
    train_per_class: int | None = param(
        None, "train on the first of each class, in natural order", 1
    )
    test_per_class: int | None = param(
        None, "and test on the next; by default, on all the others", 1
    )

    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        data = indexed.data
        if self.train_groups or self.test_groups:
            train, test = (
                self._matching(pattern, data.groups)
                for pattern in (self.train_groups, self.test_groups)
            )
            train, test = (
                train if self.train_groups else ~test,
                test if self.test_groups else ~train,
            )
        elif self.train_per_class:
            _require_in_each_class(
                indexed,
                np.bincount(indexed.labels),
                self.train_per_class + (self.test_per_class or 1),
                f"cv.train_per_class is {self.train_per_class}"
                + (f" and cv.test_per_class {self.test_per_class}" if self.test_per_class else ""),
                "items for training and testing",
            )
            rank = np.empty(len(data), int)
            for label in range(len(indexed.classes)):
                members = sorted(
                    np.flatnonzero(indexed.labels == label),
                    key=lambda at: natural(data.names[at]),
                )
                rank[members] = np.arange(len(members)) - self.train_per_class
            train, test = rank < 0, (rank >= 0) & (rank < (self.test_per_class or len(data)))
        elif data.splits:
            train, test = (np.array(data.splits) == split for split in ("train", "test"))
        else:
            raise Incompatible(
                "cv=holdout needs a split: train/ and test/ folders, a split column, "
                "cv.train_per_class or cv.train_groups"
            )
        if (train & test).any():
            raise NcdxError("cv.train_groups and cv.test_groups match the same group")
        return np.select([test, train], [0, TRAIN_ONLY], UNUSED)

    @staticmethod
    def _matching(pattern: str | None, groups: list[str] | None) -> Array:
        if groups is None:
            raise Incompatible(
                "cv.train_groups and cv.test_groups need groups: set dataset.group=PATTERN"
            )
        try:
            return np.array([bool(pattern and re.fullmatch(pattern, group)) for group in groups])
        except re.error as error:
            raise NcdxError(f"cv: '{pattern}' is not a regular expression ({error})") from None


@dataclass(frozen=True)
class Shots(_Repeated):
    """Random draws of a few training items a class, all tested on the same other items."""

    name = "shots"
    crossed = False
    repeats: int = param(5, "how many draws", 1, 1000)
    shots: int = param(5, "training items of each class", 1)
    test_per_class: int | None = param(
        None, "test items of each class; by default, the data's own test split, or else half", 1
    )

    def assign(self, indexed: IndexedDataset, seed: Seed) -> Array:
        test, pool = self._sides(indexed)
        _require_in_each_class(
            indexed,
            np.bincount(indexed.labels[pool], minlength=len(indexed.classes)),
            self.shots,
            f"cv.shots is {self.shots}",
            "items to draw from, beside those kept for testing (see cv.test_per_class)",
        )
        # One shuffle whatever the count, so that a larger draw holds the smaller ones.
        drawn = _first_of_each_class(
            indexed, np.random.default_rng(seed).permutation(pool), self.shots
        )
        folds = np.full(len(indexed.data), UNUSED)
        folds[test], folds[drawn] = 0, TRAIN_ONLY
        return folds

    def pool(self, indexed: IndexedDataset) -> Array:
        return self._sides(indexed)[1]

    def _sides(self, indexed: IndexedDataset) -> tuple[Array, Array]:
        """The test items and the pool, which depend on neither the count nor the seed."""
        order, labels, splits = indexed.order, indexed.labels, indexed.data.splits
        if splits and {"train", "test"} <= set(splits):
            kept, pooled = (np.array(splits) == split for split in ("test", "train"))
            pooled &= ~np.isin(indexed.units, indexed.units[kept])
        else:
            sizes = np.bincount(labels)
            wanted = np.full(len(sizes), self.test_per_class) if self.test_per_class else sizes // 2
            kept = _whole_units(indexed, wanted)
            pooled = ~kept
            if untested := np.setdiff1d(labels, labels[kept]).tolist():
                raise Incompatible(
                    f"cv=shots cannot keep any of the class '{indexed.classes[untested[0]]}' for "
                    "testing: it has too few items or groups"
                )
        test, pool = order[kept[order]], order[pooled[order]]
        if self.test_per_class:
            _require_in_each_class(
                indexed,
                np.bincount(labels[test], minlength=len(indexed.classes)),
                self.test_per_class,
                f"cv.test_per_class is {self.test_per_class}",
                "items that can be kept for testing",
            )
            test = _first_of_each_class(indexed, test, self.test_per_class)
        return test, pool


def _whole_units(indexed: IndexedDataset, wanted: Array) -> Array:
    """Marks units, in content order, until each class has enough. None takes a class's last."""
    labels, units = indexed.labels, indexed.units
    members = np.split(labels[np.argsort(units, kind="stable")], np.cumsum(np.bincount(units))[:-1])
    lacking, left = wanted.tolist(), np.bincount(labels).tolist()
    taken = np.zeros(len(members), bool)
    for unit, its_labels in enumerate(members):
        counts = Counter(its_labels.tolist())
        useful = any(lacking[label] > 0 for label in counts)
        if useful and all(count < left[label] for label, count in counts.items()):
            taken[unit] = True
            for label, count in counts.items():
                lacking[label] -= count
                left[label] -= count
    marked: Array = taken[units]
    return marked


def _first_of_each_class(indexed: IndexedDataset, items: Array, count: int) -> Array:
    by_class = items[np.argsort(indexed.labels[items], kind="stable")]
    labels = indexed.labels[by_class]
    first: Array = by_class[np.arange(len(labels)) - np.searchsorted(labels, labels) < count]
    return first


def _require_in_each_class(
    indexed: IndexedDataset, counts: Array, needed: int, setting: str, of_what: str
) -> None:
    if counts.min() < needed:
        name = indexed.classes[counts.argmin()]
        raise Incompatible(f"{setting}, but the class '{name}' has only {counts.min()} {of_what}")


FitOn = Literal["all", "train"]
SCHEMES = [KFold, LeaveOneOut, Holdout, ByGroup, Shots]
