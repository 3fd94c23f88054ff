"""Distances between items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
lazy from scipy.spatial.distance import cdist

from .arrays import ITEM_KINDS, Array, ItemKind, Signal, State
from .component import Component


@dataclass(frozen=True)
class Metric(Component):
    """A distance for every study, classifier and command. Only `features` is required."""

    kind = "metric"
    takes: ClassVar[tuple[ItemKind, ...]] = ITEM_KINDS
    """The kinds of item that it can measure. A job on any other is skipped."""
    uses_compressor: ClassVar[bool] = False
    """If so, distances come from the job's compressor and formula, not from these methods."""

    def fit(self, items: Sequence[Signal]) -> State:
        """Learn from items, without labels and regardless of their order."""
        return {}

    def features(self, item: Signal, state: State) -> Array:
        """A vector of numbers, of one length for all items. Images are all grey or all RGB."""
        raise NotImplementedError(f"{type(self).__name__} does not define features")

    def distances(self, xs: Array, ys: Array) -> Array:
        """Between each row of features in `xs` and each in `ys`. Euclidean by default."""
        return np.asarray(cdist(xs, ys))
