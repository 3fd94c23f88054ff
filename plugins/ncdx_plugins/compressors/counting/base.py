"""A compressor made of count-based PPM models. Subclasses only say what the contexts are."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ncdx.interfaces import Array, Batch, Compressor, Signal

lazy from .pairs import joint_lengths
lazy from .tables import Counts, count, doubled_lengths

UNITS_PER_BIT = 1 << 30
_UNITS_PER_BYTE = 8 * UNITS_PER_BIT


@dataclass(frozen=True)
class Samples:
    """What one model codes, in any order: each symbol with its owner and its contexts."""

    owner: Array
    symbols: Array
    contexts: Iterable[Array]
    """Escapes drop these from the last."""
    alphabet: int
    discount: float = 0.5
    """What each symbol of a context gives up to the escape; 1/2 is method D."""


@dataclass(frozen=True)
class CountingCompressor(Compressor):
    """The size is the sum of the models' ideal code lengths; no code is ever written."""

    symmetric = True
    releases_gil = True

    @abstractmethod
    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        """Each model's samples. Those of `signals[i]` belong to `owners[i]`."""

    def size(self, signal: Signal) -> float:
        return float(self.prepare([signal]).sizes[0])

    def joint_size(self, x: Signal, y: Signal) -> float:
        return float(self.pool([[x, y]]).sizes[0])

    def prepare(self, signals: Sequence[Signal]) -> Batch:
        return self.pool([[signal] for signal in signals])

    def pool(self, sets: Sequence[Sequence[Signal]]) -> Batch:
        if len(sets) > 1 << 16:
            raise ValueError("a batch holds at most 65,536 items")
        signals = [signal for members in sets for signal in members]
        owners = np.repeat(np.arange(len(sets), dtype=np.uint16), [len(each) for each in sets])
        models = [count(len(sets), samples) for samples in self.samples(signals, owners)]
        doubled = np.array([doubled_lengths(model) for model in models]) if self.parts() else None
        return _batch(models, doubled)

    def packed(self, batch: Batch) -> list[Array]:
        doubled = np.empty(0) if batch.doubled is None else batch.doubled.ravel() * _UNITS_PER_BYTE
        return [doubled, *(array for model in batch.state for array in model.arrays())]

    def unpacked(self, arrays: Sequence[Array]) -> Batch:
        models = Counts.all_from(arrays[1:])
        return _batch(models, arrays[0].reshape(len(models), -1) if self.parts() else None)

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        sizes: Array = joint_lengths(xs.state, ys.state) / _UNITS_PER_BYTE
        return sizes

    def part_sizes(self, xs: Batch, ys: Batch) -> Array:
        """Each model is a part, if a subclass says that it has `parts`."""
        mirror = xs.state is ys.state
        sizes = np.empty((len(xs.state), len(xs.sizes), len(ys.sizes)))
        for part, (x, y) in enumerate(zip(xs.state, ys.state, strict=True)):
            alone = [x]
            sizes[part] = joint_lengths(alone, alone if mirror else [y]) / _UNITS_PER_BYTE
        return sizes


def _batch(models: list[Any], doubled: Array | None) -> Batch:
    lengths = np.sum([model.lengths for model in models], axis=0)
    nbytes = sum(model.nbytes for model in models)
    doubled = None if doubled is None else doubled / _UNITS_PER_BYTE
    return Batch(lengths / _UNITS_PER_BYTE, models, nbytes, doubled)
