"""The unit of work: the sizes of every pair of two small batches. Every engine runs this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ncdx.digests import digest
from ncdx.interfaces import Array, Batch, Combiner, Compressor, Signal


def ncd(joint: Array, size_x: Array, size_y: Array) -> Array:
    """The normalised compression distance; 0 where neither has any size."""
    larger = np.maximum(size_x, size_y)
    distance: Array = (joint - np.minimum(size_x, size_y)) / np.where(larger > 0, larger, np.inf)
    return distance


class Sizes(NamedTuple):
    """A tile's result."""

    rows: Array
    columns: Array
    forward: Array
    """C(xy), for x of the rows and y of the columns."""
    backward: Array
    """C(yx) in the same layout; empty if it is the same as C(xy), or was not asked for."""

    def transposed(self) -> "Sizes":
        if not self.backward.size:
            return Sizes(self.columns, self.rows, self.forward.T, self.backward)
        return Sizes(self.columns, self.rows, self.backward.T, self.forward.T)

    def distances(self, order: str) -> Array:
        joint = self.forward
        if self.backward.size and order != "forward":
            joint = (
                (joint + self.backward) / 2 if order == "mean" else np.minimum(joint, self.backward)
            )
        return ncd(joint, self.rows[:, None], self.columns)


@dataclass(frozen=True)
class Pairing:
    """How the size of a pair is found."""

    compressor: Compressor
    combiner: Combiner
    both_orders: bool = True

    @property
    def symmetric(self) -> bool:
        return self.compressor.symmetric and self.combiner.sequential

    @property
    def reversible(self) -> bool:
        """Whether a tile also gives the tile across the diagonal."""
        return self.symmetric or self.both_orders

    @property
    def batch_bytes(self) -> int | None:
        """The input that a batch should have; None if pairs are compressed one by one."""
        return self.compressor.batch_bytes() if self.combiner.sequential else None

    def family(self) -> str:
        parts = self.compressor.fingerprint(), self.combiner.fingerprint(), str(self.reversible)
        return digest("sizes", *parts)

    def one_way(self) -> Self:
        return type(self)(self.compressor, self.combiner, both_orders=False)


def prepare(pairing: Pairing, signals: Sequence[Signal]) -> Batch:
    batch = pairing.compressor.prepare(signals)
    return batch if pairing.combiner.sequential else Batch(batch.sizes, list(signals))


def tile(pairing: Pairing, xs: Batch, ys: Batch | None) -> Sizes:
    """Without `ys`, the tile on the diagonal."""
    forward, backward = _joint_sizes(pairing, xs, ys or xs), np.empty(0)
    if pairing.both_orders and not pairing.symmetric:
        backward = (forward if ys is None else _joint_sizes(pairing, ys, xs)).T
    return Sizes(xs.sizes, (ys or xs).sizes, forward, backward)


def matched(pairing: Pairing, order: str, xs: Sequence[Signal], ys: Sequence[Signal]) -> Array:
    """The distance from each x to its own y, measured even when the two are the same."""
    # A block method does a small tile, of which the diagonal is wanted, sooner than its pairs.
    longest, distances = max(signal.nbytes for signal in [*xs, *ys]), []
    step = min(64, max(1, (pairing.batch_bytes or 0) // (longest + 1)))
    for at in range(0, len(xs), step):
        batches = (prepare(pairing, side[at : at + step]) for side in (xs, ys))
        distances.append(tile(pairing, *batches).distances(order).diagonal())
    return np.concatenate(distances)


def _joint_sizes(pairing: Pairing, xs: Batch, ys: Batch) -> Array:
    compressor, combine = pairing.compressor, pairing.combiner.combine
    if pairing.combiner.sequential:
        return compressor.joint_sizes(xs, ys)
    return np.array([compressor.prepare([combine(x, y) for y in ys.state]).sizes for x in xs.state])
