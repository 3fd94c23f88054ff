"""One split of the items, as a classifier sees it. Test labels never come here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
lazy from scipy.ndimage import rotate

from ncdx.digests import digest
from ncdx.distance.space import MetricSpace
from ncdx.interfaces import Array, Signal
from ncdx.statistics.folds import deal

_NOTHING = np.empty(0, int)
_MOST_TAKEN = 40


@dataclass
class Shortlist:
    """Every item's nearest among all, found once, from which each fold takes its own."""

    space: MetricSpace
    order: Array
    units: Array
    _found: tuple[Array, Array] = (np.empty((0, 0)), np.empty((0, 0)))
    _taken: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """A fold asks several times, and so does each job of a sweep over classifiers."""

    def among(self, rows: Array, train: Array, k: int) -> tuple[Array, Array] | None:
        """None if the list is too short for some row."""
        if self._found[0].shape[1] < 2 * k + 20:
            units, back = self.units[self.order], np.argsort(self.order)
            length = max(2 * k + 20, self._found[0].shape[1] * 3 // 2)  # k may rise by ones
            positions, distances = self.space.nearest(
                self.order, self.order, length, (units, units)
            )
            self._found, self._taken = (self.order[positions[back]], distances[back]), {}
        asked = digest(rows, train)
        if not (taken := self._taken.get(asked)):
            taken = self._usable(rows, train)
            if len(self._taken) < _MOST_TAKEN:
                self._taken[asked] = taken
        positions, distances = taken
        return (positions[:, :k].copy(), distances[:, :k].copy()) if k <= len(positions.T) else None

    def _usable(self, rows: Array, train: Array) -> tuple[Array, Array]:
        """Each row's nearest among `train`: as many as every row has."""
        place = np.full(len(self.order), -1)
        place[train] = np.arange(len(train))
        positions, distances = place[self._found[0][rows]], self._found[1][rows]
        usable = (positions >= 0) | np.isinf(distances)
        kept = usable & (usable.cumsum(axis=1) <= usable.sum(axis=1).min())
        shape = len(rows), np.count_nonzero(kept[0])
        return positions[kept].reshape(shape).clip(0), distances[kept].reshape(shape)


@dataclass(frozen=True, eq=False)
class FoldView:
    """The `Fold` that classifiers get."""

    space: MetricSpace
    train: Array
    labels: Array
    groups: Array
    seed: int
    test: Array = field(default_factory=_NOTHING.copy)
    shortlist: Shortlist | None = None

    def distances(self, rows: Array, columns: Array) -> Array:
        return self.space.distances(rows, columns)

    @property
    def parts(self) -> int:
        return self.space.parts

    def part_distances(self, rows: Array, columns: Array) -> Array:
        return self.space.part_distances(rows, columns)

    def weighted_distances(self, rows: Array, columns: Array, weights: Array) -> Array:
        return self.space.weighted_distances(rows, columns, weights)

    def with_parts(self, parts: Sequence[int]) -> Self:
        return replace(self, space=self.space.with_parts(parts), shortlist=None)

    def with_tilts(self, degrees: Sequence[float]) -> Self:
        data = self.space.prepared.data
        if data.kind != "image" or data.masks or not len(degrees):
            return self
        copies = data.take(self.train.tolist() * len(degrees))
        angles = np.repeat(degrees, len(self.train))
        tilted = [
            rotate(image, angle, reshape=False, order=1, mode="nearest")
            for image, angle in zip(copies.items, angles, strict=True)
        ]
        return replace(
            self,
            space=self.space.extended(replace(copies, items=tilted)),
            train=np.append(self.train, len(self.space) + np.arange(len(tilted))),
            labels=np.tile(self.labels, 1 + len(degrees)),
            groups=np.tile(self.groups, 1 + len(degrees)),
            shortlist=None,
        )

    def among(self, positions: Array) -> Self:
        """With only these of the training items."""
        train, labels, groups = (each[positions] for each in (self.train, self.labels, self.groups))
        return replace(self, train=train, labels=labels, groups=groups)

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
        return list(self.space.prepared.signals().take(rows).items)

    def images(self, rows: Array) -> list[Signal]:
        return [self.space.prepared.items[at] for at in rows]

    def inner_splits(self, count: int) -> list[tuple[Array, Array]]:
        folds = deal(self.labels, self.groups, count, self.seed)
        splits = [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in np.unique(folds)
        ]
        return [split for split in splits if len(split[0])]
