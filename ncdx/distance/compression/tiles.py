"""The unit of work: the sizes of every pair of two small batches. Every engine runs this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ncdx.digests import digest
from ncdx.interfaces import Array, Batch, Combiner, Compressor, Signal


class Sizes(NamedTuple):
    """A tile's result."""

    rows: Array
    columns: Array
    forward: Array
    """C(xy), for x of the rows and y of the columns."""
    backward: Array
    """C(yx) in the same layout; empty if it is the same as C(xy), or was not asked for."""
    by_part: Array = np.empty(0, np.float32)
    """If asked for: by part, x and y, C(xy) less the mean of C(xx) and C(yy)."""

    def transposed(self) -> Sizes:
        orders = (self.backward, self.forward) if self.backward.size else self[2:4]
        by_part = self.by_part.swapaxes(1, 2) if self.by_part.size else self.by_part
        return Sizes(self.columns, self.rows, orders[0].T, orders[1].T, by_part)

    def take(self, rows: Array, columns: Array) -> Sizes:
        forward, backward, by_part = (
            each[..., rows[:, None], columns] if each.size else each
            for each in (self.forward, self.backward, self.by_part)
        )
        return Sizes(self.rows[rows], self.columns[columns], forward, backward, by_part)

    def joint(self, order: str) -> Array:
        """The one size of each pair that a formula takes."""
        if not self.backward.size or order == "forward":
            return self.forward
        mean: Array = (self.forward + self.backward) / 2
        return mean if order == "mean" else np.minimum(self.forward, self.backward)


TileValues = Callable[[Sizes, Array, Array], Array]
"""From a tile, and the digests of its rows and of its columns, to a number for each pair."""


@dataclass(frozen=True)
class Pairing:
    """How the size of a pair is found."""

    compressor: Compressor
    combiner: Combiner
    both_orders: bool = True
    by_part: bool = False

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
        return digest("sizes by part" if self.by_part else "sizes", *parts)

    def one_way(self) -> Self:
        return replace(self, both_orders=False)


def prepare(pairing: Pairing, signals: Sequence[Signal]) -> Batch:
    batch = pairing.compressor.prepare(signals)
    return batch if pairing.combiner.sequential else Batch(batch.sizes, list(signals))


def tile(pairing: Pairing, xs: Batch, ys: Batch | None) -> Sizes:
    """Without `ys`, the tile on the diagonal."""
    if pairing.by_part:
        return _tile_by_part(pairing.compressor, xs, ys or xs)
    forward, backward = _joint_sizes(pairing, xs, ys or xs), np.empty(0)
    if pairing.both_orders and not pairing.symmetric:
        backward = (forward if ys is None else _joint_sizes(pairing, ys, xs)).T
    return Sizes(xs.sizes, (ys or xs).sizes, forward, backward)


def matched(pairing: Pairing, xs: Sequence[Signal], ys: Sequence[Signal]) -> Array:
    """Rows of C(x), C(y), C(xy) and C(yx), with a column for each x and its own y."""
    # A block method does a small tile, of which the diagonal is wanted, sooner than its pairs.
    lengths, parts = np.array([signal.nbytes for signal in [*xs, *ys]]), []
    longest = int(pairing.compressor.counted_bytes(lengths).max())
    step = min(64, max(1, (pairing.batch_bytes or 0) // (longest + 1)))
    for at in range(0, len(xs), step):
        sizes = tile(pairing, *(prepare(pairing, side[at : at + step]) for side in (xs, ys)))
        backward = sizes.backward if sizes.backward.size else sizes.forward
        parts.append([sizes.rows, sizes.columns, sizes.forward.diagonal(), backward.diagonal()])
    return np.hstack(parts)


def _tile_by_part(compressor: Compressor, xs: Batch, ys: Batch) -> Sizes:
    assert xs.doubled is not None and ys.doubled is not None
    joint = compressor.part_sizes(xs, ys)
    forward = joint.sum(axis=0)
    joint -= xs.doubled[:, :, None] / 2 + ys.doubled[:, None] / 2
    return Sizes(xs.sizes, ys.sizes, forward, np.empty(0), joint.astype(np.float32))


def _joint_sizes(pairing: Pairing, xs: Batch, ys: Batch) -> Array:
    compressor, combine = pairing.compressor, pairing.combiner.combine
    if pairing.combiner.sequential:
        return compressor.joint_sizes(xs, ys)
    return np.array([compressor.prepare([combine(x, y) for y in ys.state]).sizes for x in xs.state])
