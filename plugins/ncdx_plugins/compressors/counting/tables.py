"""Count the grams of a batch of items into inverted lists, one pair of layers a level."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

import numpy as np

from ncdx.interfaces import Array

from . import table_kernels
from .base import Samples
from .costs import cost_tables, level_costs
from .layers import LABEL_BITS, Layer

_NONE = np.empty(0, np.uint32)


@dataclass(frozen=True)
class Counts:
    """One PPM model of each item of a batch. Layers run from order 0 up."""

    contexts: list[Layer]
    grams: list[Layer]
    alphabet: int
    discount: float
    lengths: Array  # each item's own code length, in fixed point
    largest: int  # the highest count

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for layer in self.contexts + self.grams for array in layer)

    def arrays(self) -> list[Array]:
        numbers = np.array([len(self.grams), self.alphabet, self.discount, self.largest], float)
        return [numbers, self.lengths, *chain(*self.contexts, *self.grams)]

    @classmethod
    def all_from(cls, arrays: Iterable[Array]) -> list[Self]:
        """The inverse of `arrays`, for several models in turn."""
        models, rest = [], iter(arrays)
        for levels, alphabet, discount, largest in map(np.ndarray.tolist, rest):
            lengths = next(rest)
            contexts, grams = (
                [Layer(*islice(rest, len(Layer._fields))) for _ in range(int(levels))]
                for _ in range(2)
            )
            models.append(cls(contexts, grams, int(alphabet), discount, lengths, int(largest)))
        return models


def count(items: int, samples: Samples) -> Counts:
    alphabet, discount = samples.alphabet, samples.discount
    grams = _gram_layers(items, samples)
    context_layers = _context_layers(items, grams)
    largest = max(int(layer.total.max(initial=0)) for layer in context_layers)
    lengths = np.zeros(items, np.int64)
    for order, layers in enumerate(zip(context_layers, grams, strict=True)):
        table_kernels.add_alone(*layers, level_costs(order, alphabet, discount, largest), lengths)
    return Counts(context_layers, grams, alphabet, discount, lengths, largest)


def doubled_lengths(counts: Counts) -> Array:
    """Of each item followed by itself. That adds no new gram, so only the top level changes."""
    top = counts.contexts[-1], counts.grams[-1]
    costs, once = cost_tables(counts.discount, 2 * counts.largest), np.zeros_like(counts.lengths)
    table_kernels.add_alone(*top, costs, once)
    lengths = counts.lengths - once
    contexts, grams = (layer._replace(total=2 * layer.total) for layer in top)
    table_kernels.add_alone(contexts, grams, costs, lengths)
    return lengths


class _PackedGrams:
    """Grams as integers that sort as the grams do.

    When one more symbol would not fit, the prefixes so far are replaced by their ranks, so grams
    of any length stay exact.
    """

    def __init__(self, symbols: Array) -> None:
        self.bits = int(symbols.max(initial=0)).bit_length()
        # Half the width is twice the speed, and is enough for most images' grams.
        self.keys: Array = symbols.astype(np.int32 if self.bits <= 31 else np.int64)
        self.steps: list[tuple[int, Array | None]] = []

    def push(self, column: Array) -> None:
        width, prefixes = int(column.max(initial=0)).bit_length(), None
        if self.bits + width > 63:
            prefixes, self.keys = np.unique(self.keys, return_inverse=True)
            self.bits = len(prefixes).bit_length()
        if self.bits + width > 31:
            self.keys = self.keys.astype(np.int64, copy=False)
        self.keys <<= width
        self.keys |= column
        self.bits += width
        self.steps.append((width, prefixes))


def _gram_layers(items: int, samples: Samples) -> list[Layer]:
    packed = _PackedGrams(samples.symbols)
    for column in samples.contexts:
        packed.push(column)
    packed.push(samples.owner)
    packed.keys.sort()
    item_bits, prefixes = packed.steps.pop()
    layer = _longest_grams(packed.keys, item_bits)
    keys = layer.key if prefixes is None else prefixes[layer.key]
    layers = []
    for width, prefixes in reversed(packed.steps):
        shorter_keys, part_start = _runs(keys >> width)
        labels = keys & ((1 << width) - 1)
        layers.append(layer._replace(key=_run_numbers(part_start) << LABEL_BITS | labels))
        keys = shorter_keys if prefixes is None else prefixes[shorter_keys]
        sums = _sum(items, layer, keys, part_start, np.arange(len(labels)))
        # Update exclusion: below the top, a gram counts its distinct longer grams.
        layer = sums._replace(total=sums.distinct, distinct=_NONE)
    return [layer._replace(key=keys), *reversed(layers)]


def _longest_grams(samples: Array, item_bits: int) -> Layer:
    room = len(samples) + 1
    key, start = np.empty(room, np.int64), np.empty(room, np.uint32)
    item, counts = np.empty(room, np.uint16), np.zeros(room, np.uint32)
    nodes, entries = table_kernels.group_samples(samples, item_bits, key, start, item, counts)
    kept = (
        key[:nodes].copy(),
        start[: nodes + 1].copy(),
        item[:entries].copy(),
        counts[:entries].copy(),
    )
    return Layer(*kept, _NONE, _NONE, _NONE)


def _context_layers(items: int, grams: list[Layer]) -> list[Layer]:
    layers: list[Layer] = []
    context_of = np.zeros(len(grams[0].key), np.int64)
    for layer in grams:
        keys = context_of
        if layers:
            labels = layer.key & ((1 << LABEL_BITS) - 1)
            keys = context_of[layer.key >> LABEL_BITS] << LABEL_BITS | labels
        parts = np.argsort(keys)
        distinct_keys, part_start = _runs(keys[parts])
        layers.append(_sum(items, layer, distinct_keys, part_start, parts))
        context_of = np.empty(len(parts), np.int64)
        context_of[parts] = _run_numbers(part_start)
    return layers


def _runs(ascending: Array) -> tuple[Array, Array]:
    """The distinct values, and where the run of each starts (and the last one ends)."""
    starts = np.flatnonzero(np.diff(ascending, prepend=-1, append=-1))
    if not len(ascending):
        starts = np.zeros(1, np.int64)
    return ascending[starts[:-1]], starts


def _run_numbers(starts: Array) -> Array:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _sum(items: int, source: Layer, key: Array, part_start: Array, parts: Array) -> Layer:
    room = len(source.item)
    out = Layer(
        key,
        np.empty(len(key) + 1, np.uint32),
        np.empty(room, np.uint16),
        np.empty(room, np.uint32),
        np.empty(room, np.uint32),
        part_start.astype(np.uint32),
        parts.astype(np.uint32),
    )
    seen = np.zeros(-(-items // 64), np.uint64)
    entries = table_kernels.sum_parts(source, out, np.zeros(items, np.int64), seen)
    return out._replace(
        item=out.item[:entries].copy(),
        total=out.total[:entries].copy(),
        distinct=out.distinct[:entries].copy(),
    )
