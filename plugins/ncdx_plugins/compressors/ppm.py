"""PPM on strings, computed from n-gram counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ncdx.interfaces import Array, Signal, alphabet, param
from ncdx.ranges import content_sample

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
        return min(self.reach() // 4, 1 << 24)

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
    common = _symbols_in_common_use(signals)
    if common > 96:  # photos
        return 2
    if common > 5:  # text
        return 3
    # DNA: long enough that two unrelated sequences seldom share a context by chance.
    typical = float(np.median([signal.size for signal in signals]))
    return 4 + round(math.log(max(typical, 1), 4))


def _symbols_in_common_use(signals: Sequence[Signal]) -> int:
    """How many make up 99% of the items, leaving out for each the few items that use it most."""
    sample = [each.ravel()[:: 1 + each.size // 4096 | 1] for each in content_sample(signals)]
    shares = np.array([np.bincount(each, minlength=256) / len(each) for each in sample]).reshape(
        -1, 256
    )
    outliers = math.ceil(len(shares) / 10) if len(shares) > 2 else 0
    usage = np.sort(shares, axis=0)[: len(shares) - outliers].sum(axis=0)
    return 1 + int(np.searchsorted(np.cumsum(np.sort(usage)[::-1]), 0.99 * usage.sum()))
