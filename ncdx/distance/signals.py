"""What is measured: arrays that are known by their content."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncdx.digests import digests
from ncdx.interfaces import Array, Signal


@dataclass(frozen=True, eq=False)
class Signals:
    """Signals, with the digests by which their sizes are found again."""

    items: Sequence[Signal]
    digests: Array

    @classmethod
    def of(cls, items: Sequence[Signal]) -> Signals:
        return cls(items, digests(items))

    def __len__(self) -> int:
        return len(self.items)

    def __add__(self, other: Signals) -> Signals:
        return Signals([*self.items, *other.items], np.concatenate([self.digests, other.digests]))

    def take(self, positions: Array) -> Signals:
        return Signals([self.items[at] for at in positions.tolist()], self.digests[positions])

    @cached_property
    def nbytes(self) -> Array:
        return np.array([item.nbytes for item in self.items])


def same_content(row_digests: Array, column_digests: Array) -> Array:
    """Which pairs are one item twice, and so are at distance 0."""
    # Numbers compare far faster than strings.
    codes = np.unique(np.concatenate([row_digests, column_digests]), return_inverse=True)[1]
    same: Array = codes[: len(row_digests), None] == codes[len(row_digests) :]
    return same
