"""Ways to split items into training and test sets."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ncdx.data.files import natural
from ncdx.data.indexed import IndexedDataset
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Component, param
from ncdx.statistics.folds import deal

TRAIN_ONLY, UNUSED = -1, -2


@dataclass(frozen=True)
class Scheme(Component, ABC):
    kind = "cv"
    crossed: ClassVar[bool] = True
    """Whether every item is tested, so that one matrix serves all the folds."""

    @abstractmethod
    def assign(self, indexed: IndexedDataset, seed: int) -> Array:
        """For each item, the fold that tests it, or TRAIN_ONLY, or UNUSED."""


@dataclass(frozen=True)
class KFold(Scheme):
    """Stratified, seeded folds. Groups and duplicates stay together."""

    name = "kfold"
    folds: int = param(10, "how many", 2)

    def assign(self, indexed: IndexedDataset, seed: int) -> Array:
        sizes, order = np.bincount(indexed.labels), indexed.order
        if sizes.min() < self.folds:
            raise NcdxError(
                f"the class '{indexed.classes[sizes.argmin()]}' has {sizes.min()} items, fewer "
                f"than the {self.folds} folds: lower cv.folds, or use cv=loo"
            )
        if (units := indexed.units.max() + 1) < self.folds:
            raise NcdxError(
                f"{units} groups of items cannot fill {self.folds} folds: lower cv.folds, "
                "or use cv=loo"
            )
        return deal(indexed.labels[order], indexed.units[order], self.folds, seed)[
            np.argsort(order)
        ]


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    """Each item in turn, with its group and its duplicates."""

    name = "loo"

    def assign(self, indexed: IndexedDataset, seed: int) -> Array:
        return indexed.units


@dataclass(frozen=True)
class ByGroup(Scheme):
    """Fold i holds group i of each class, in the natural order of their names."""

    name = "group"
    folds: int = param(10, "at most this many; further groups go round again", 2)

    def assign(self, indexed: IndexedDataset, seed: int) -> Array:
        groups, labels, units = indexed.data.groups, indexed.labels, indexed.units
        if groups is None:
            raise NcdxError(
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

    def assign(self, indexed: IndexedDataset, seed: int) -> Array:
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
            raise NcdxError(
                "cv=holdout needs a split: train/ and test/ folders, a split column, "
                "cv.train_per_class or cv.train_groups"
            )
        if (train & test).any():
            raise NcdxError("cv.train_groups and cv.test_groups match the same group")
        return np.select([test, train], [0, TRAIN_ONLY], UNUSED)

    @staticmethod
    def _matching(pattern: str | None, groups: list[str] | None) -> Array:
        if groups is None:
            raise NcdxError(
                "cv.train_groups and cv.test_groups need groups: set dataset.group=PATTERN"
            )
        try:
            return np.array([bool(pattern and re.fullmatch(pattern, group)) for group in groups])
        except re.error as error:
            raise NcdxError(f"cv: '{pattern}' is not a regular expression ({error})") from None


FitOn = Literal["all", "train"]
SCHEMES = [KFold, LeaveOneOut, Holdout, ByGroup]
