"""Compressors measure signals, and combiners make one signal of two."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from .arrays import ITEM_KINDS, Array, ItemKind, Signal
from .component import Component


@dataclass(frozen=True)
class Batch:
    """Signals made ready for `Compressor.joint_sizes`."""

    sizes: Array
    """Each signal's size alone, in bytes."""
    state: Any
    """Whatever the compressor keeps: by default the signals."""
    nbytes: int = 0
    """Memory that the state takes beyond the signals."""
    doubled: Array | None = None
    """If the compressor has `parts`: by part, the size of each signal followed by itself."""


@dataclass(frozen=True)
class Compressor(Component, ABC):
    """Gives the compressed size of a signal. Only `size` is required."""

    kind = "compressor"
    dimensions: ClassVar[int] = 1
    """1 takes strings. 2 takes images unscanned, grey or RGB."""
    takes: ClassVar[tuple[ItemKind, ...]] = ITEM_KINDS
    """The kinds of item that it is for. A job on any other is skipped."""
    mixes_colour: ClassVar[bool] = False
    """Whether it can pair a grey image with an RGB one. If not, all get the majority's form."""
    symmetric: ClassVar[bool] = False
    """Whether C(xy) always equals C(yx), so that one order is enough."""
    releases_gil: ClassVar[bool] = False
    """Whether threads can run it in parallel. Otherwise it gets worker processes."""

    @abstractmethod
    def size(self, signal: Signal) -> float:
        """The compressed size, in bytes."""

    def reach(self) -> int | None:
        """The longest joined input, in bytes, that it sees across; None if there is no limit."""
        return None

    def settle(self, signals: Sequence[Signal]) -> Self:
        """A copy in which every setting that depends on the data is concrete."""
        return self

    def candidates(self) -> Sequence[Self]:
        """Settings to choose among in each training fold. Without labels, the first is used."""
        return [self]

    def join(self, signals: Sequence[Signal]) -> Signal:
        """One signal that is these in turn. Images go side by side, padded below with zeros."""
        if self.dimensions == 1:
            return np.concatenate(signals)
        if len(set(map(len, signals))) > 1:
            height = max(map(len, signals))
            signals = [
                np.concatenate(
                    [image, np.zeros_like(image, shape=(height - len(image), *image.shape[1:]))]
                )
                for image in signals
            ]
        return np.concatenate(signals, axis=1)

    def joint_size(self, x: Signal, y: Signal) -> float:
        """The size of x, then y."""
        return self.size(self.join([x, y]))

    def batch_bytes(self) -> int | None:
        """How much input `prepare` should get at once, if `joint_sizes` gains from big batches."""
        return None

    def counted_bytes(self, signal_bytes: Array) -> Array:
        """What signals of these lengths count for against `batch_bytes`."""
        return signal_bytes

    def prepare(self, signals: Sequence[Signal]) -> Batch:
        """Do the work that each signal needs once, whatever it is paired with."""
        return Batch(np.array([self.size(signal) for signal in signals], float), list(signals))

    def pool(self, sets: Sequence[Sequence[Signal]]) -> Batch:
        """Like `prepare`, but each member of the batch is a whole set of signals in turn."""
        return self.prepare([self.join(signals) for signals in sets])

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        """The block method: `joint_size` for each x (rows) and y (columns)."""
        return np.array([[self.joint_size(x, y) for y in ys.state] for x in xs.state], float)

    def packed(self, batch: Batch) -> list[Array] | None:
        """A batch as 1-D arrays of numbers, if `prepare` is slow enough to be worth caching."""
        return None

    def unpacked(self, arrays: Sequence[Array]) -> Batch:
        raise NotImplementedError(f"{type(self).__name__} does not define unpacked")

    def parts(self) -> int:
        """If its size is a sum of parts that a classifier may weigh, their number; else 0.

        A compressor with parts is `symmetric`, and has `part_sizes`, `only` and `Batch.doubled`.
        """
        return 0

    def part_sizes(self, xs: Batch, ys: Batch) -> Array:
        """By part, x and y: the sizes that add up to `joint_sizes`."""
        raise NotImplementedError(f"{type(self).__name__} does not define part_sizes")

    def only(self, parts: Sequence[int]) -> Self:
        """A copy that has just these of its parts, and does no work for the others."""
        raise NotImplementedError(f"{type(self).__name__} does not define only")


@dataclass(frozen=True)
class Combiner(Component, ABC):
    """Makes the signal whose size is C(xy)."""

    kind = "combiner"
    sequential: ClassVar[bool] = False
    """Whether it means "x, then y", so that the compressor's own joint sizes serve."""

    @abstractmethod
    def combine(self, x: Signal, y: Signal) -> Signal:
        """One string from two, which may differ in length."""
