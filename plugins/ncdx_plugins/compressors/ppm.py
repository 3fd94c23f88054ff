"""PPM on strings, computed from n-gram counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ncdx.interfaces import Array, Signal, alphabet, param

from .counting.base import CountingCompressor, Samples


@dataclass(frozen=True)
class Ppm(CountingCompressor):
    """Prediction by partial matching (method D), with all pairs found from counts."""

    name = "ppm"
    order: int | Literal["auto"] = param("auto", "the symbols in the longest context", 0, 64)

    def settle(self, signals: Sequence[Signal]) -> Self:
        return replace(self, order=self._order(signals))

    def reach(self) -> int:
        # Nothing is forgotten; this bounds the tables, which grow with every order.
        return (1 << 28) // (self._order([]) + 1)

    def batch_bytes(self) -> int:
        return self.reach() // 16

    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        symbols = np.concatenate(signals, axis=None)
        lengths = np.array([signal.size for signal in signals])
        starts = (np.cumsum(lengths) - lengths)[lengths > 0]

        def contexts() -> Iterator[Array]:
            column: Array = symbols.astype(np.uint16 if symbols.itemsize == 1 else np.uint32)
            column += 1  # 0 is the start symbol
            for _ in range(self._order(signals)):
                column = np.roll(column, 1)
                column[starts] = 0
                yield column

        yield Samples(np.repeat(owners, lengths), symbols, contexts(), alphabet(symbols))

    def _order(self, signals: Sequence[Signal]) -> int:
        return suitable_order(signals) if self.order == "auto" else self.order


def suitable_order(signals: Sequence[Signal]) -> int:
    """A coarse rule: the fewer symbols are in common use, the longer a context must be."""
    if not signals:
        return 2
    if signals[0].itemsize > 1:
        return 1
    counts = np.zeros(256, np.int64)
    for signal in signals:
        counts += np.bincount(signal.ravel()[:: 1 + signal.size // 4096 | 1], minlength=256)
    common = 1 + np.searchsorted(np.cumsum(np.sort(counts)[::-1]), 0.99 * counts.sum())
    if common > 96:  # photos
        return 2
    if common > 5:  # text
        return 3
    # DNA: long enough that two unrelated sequences seldom share a context by chance.
    typical = float(np.median([signal.size for signal in signals]))
    return 4 + round(math.log(max(typical, 1), 4))
