"""PPM for DNA, which spends nothing on short contexts: all genomes have all of those."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from ncdx.interfaces import Array, Signal, param

from .counting.base import CountingCompressor, Samples
lazy from .dna_grams import chosen_grams

_CODES = np.full(1 << 16, 4, np.uint8)
_CODES[list(b"ACGT")] = range(4)  # the lower bit tells a pyrimidine from a purine
_COLUMN_BITS = 32
_DISCOUNT = 0.2
_MOST_GRAMS = 1 << 19
_BATCH_GRAMS = 1_500_000


class _WordModel(NamedTuple):
    bits: int
    """Of each base: 2 is all of it, and 1 only whether it is a purine."""
    context: int
    word: int
    """How many bases make one symbol."""


@dataclass(frozen=True)
class PpmDna(CountingCompressor):
    """Short words, given the bases before them. Of long genomes, only those after some contexts.

    A second model tells only purines from pyrimidines. Most mutations keep that, so it still sees
    distant kin.
    """

    name = "ppm_dna"
    takes = ("dna",)
    order: int | Literal["auto"] = param("auto", "the bases in a context", 3, 30)
    sampling: int | Literal["auto"] = param(
        "auto",
        "code the words after one in this many contexts, the same ones in every item",
        1,
        1 << 20,
    )

    def settle(self, signals: Sequence[Signal]) -> Self:
        order, sampling = self._settings(signals)
        return replace(self, order=order, sampling=sampling)

    def reach(self) -> int:
        # Nothing is forgotten; this bounds the tables.
        return (1 << 26) * self._settings([])[1]

    def batch_bytes(self) -> int:
        return _BATCH_GRAMS * self._settings([])[1]

    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        order, sampling = self._settings(signals)
        for model in (_WordModel(2, order, 2), _WordModel(1, 2 * order - 5, 4)):
            each = [_grams(signal, model, sampling) for signal in signals]
            grams, word_bits = np.concatenate(each), model.bits * model.word
            shifts = range(word_bits, word_bits + model.bits * model.context, _COLUMN_BITS)
            contexts = [(grams >> np.uint64(shift)).astype(np.uint32) for shift in shifts]
            words = (grams % np.uint64(1 << word_bits)).astype(np.uint8)
            owner = np.repeat(owners, list(map(len, each)))
            yield Samples(owner, words, contexts, 1 << word_bits, _DISCOUNT)

    def _settings(self, signals: Sequence[Signal]) -> tuple[int, int]:
        """There are a few times as many contexts as a typical item has bases."""
        typical = max(1.0, float(np.median([signal.size for signal in signals] or [0])))
        order = max(3, round(math.log(typical, 4) + 0.75))
        sampling = 1 << max(0, math.ceil(math.log2(typical / _MOST_GRAMS)))
        return (
            order if self.order == "auto" else self.order,
            sampling if self.sampling == "auto" else self.sampling,
        )


def _grams(signal: Signal, model: _WordModel, sampling: int) -> Array:
    codes = _CODES[signal]
    count = chosen_grams(codes, *model, sampling, np.empty(0, np.uint64))
    grams = np.empty(count, np.uint64)
    chosen_grams(codes, *model, sampling, grams)
    return grams
