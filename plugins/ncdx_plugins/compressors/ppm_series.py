"""PPM for measurements in a row: coarse levels and slopes, in the context of their place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal, param
from ncdx.ranges import common_range, rounded_outward

from .counting.base import CountingCompressor, Samples

_SLOPE_STEPS = np.array([-1 / 4, -1 / 16, -1 / 64, 1 / 64, 1 / 16, 1 / 4])
"""The borders between slopes, as shares of the window."""


class SeriesModel(NamedTuple):
    levels: int
    """How many; 0 codes slopes instead."""
    reach: int
    """Values are averaged, and slopes taken, over one in this many of the series' length."""
    cells: int
    """Of the position grid. Two grids, half a cell apart, are used."""
    history: int = 0
    """How many earlier symbols, each a reach apart, are contexts too."""


# Saved models depend on these, so they are part of the model format.
MODELS = (
    SeriesModel(levels=0, reach=16, cells=4, history=1),
    SeriesModel(levels=0, reach=64, cells=64),
    SeriesModel(levels=0, reach=1024, cells=8),
    SeriesModel(levels=0, reach=1024, cells=16),
    SeriesModel(levels=3, reach=1024, cells=32),
    SeriesModel(levels=3, reach=1024, cells=1024),
    SeriesModel(levels=8, reach=16, cells=1, history=2),
    SeriesModel(levels=8, reach=16, cells=4, history=1),
)


@dataclass(frozen=True)
class PpmSeries(CountingCompressor):
    """For time series, spectra and flattened images. The size is that of quantised forms."""

    name = "ppm_series"
    takes = ("series",)
    window: tuple[int, ...] | Literal["auto"] = param(
        "auto", "[lowest, span] of the symbols that the levels divide", 0, 1 << 17
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window != "auto" and (len(self.window) != 2 or not self.window[1]):
            raise NcdxError("compressor.window must be auto or [lowest, span]")

    def settle(self, signals: Sequence[Signal]) -> Self:
        return replace(self, window=self._window(signals))

    def batch_bytes(self) -> int:
        return 1_000_000

    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        low, span = self._window(signals)
        lengths = np.array([len(signal) for signal in signals])
        values = np.concatenate(signals).astype(np.int64) - low
        row = _Row(np.clip(values, 0, span - 1), lengths)
        owner = np.repeat(owners, lengths)
        for model in MODELS:
            symbols, alphabet = row.symbols(model, span)
            earlier = [
                row.earlier(symbols, model.reach, steps + 1) for steps in range(model.history)
            ]
            for shift in (0, 1) if model.cells > 1 else (0,):
                place = [row.cells(model.cells, shift)] if model.cells > 1 else []
                yield Samples(owner, symbols, [*place, *earlier], alphabet)

    def _window(self, signals: Sequence[Signal]) -> tuple[int, ...]:
        if self.window != "auto":
            return self.window
        low, high = rounded_outward(*common_range(signals))
        return int(low), int(high - low) + 1


class _Row:
    """Many series end to end, so that NumPy works on all at once. The sums are exact."""

    def __init__(self, values: Array, lengths: Array) -> None:
        self.length = np.repeat(lengths, lengths)
        self.start = np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.place = np.arange(len(values)) - self.start
        self.sums = np.concatenate([[0], np.cumsum(values)])

    def symbols(self, model: SeriesModel, span: int) -> tuple[Array, int]:
        """With the size of their alphabet."""
        width = self._width(model.reach)
        if model.levels:
            means = self._means(self.place - width // 2, width)
            return (means * model.levels / span).astype(np.uint8), model.levels
        rise = self._means(self.place, width) - self._means(self.place - width, width)
        return np.digitize(rise, _SLOPE_STEPS * span).astype(np.uint8), len(_SLOPE_STEPS) + 1

    def earlier(self, symbols: Array, reach: int, steps: int) -> Array:
        """0 is before the start."""
        place = self.place - steps * self._width(reach)
        return np.where(place < 0, 0, symbols[self.start + place.clip(0)] + 1)

    def cells(self, count: int, shift: int) -> Array:
        cells: Array = ((2 * self.place + 1) * count + shift * self.length) // (2 * self.length)
        return cells

    def _width(self, reach: int) -> Array:
        width: Array = np.maximum(1, (self.length + reach // 2) // reach)
        return width

    def _means(self, first: Array, width: Array) -> Array:
        first = self.start + np.clip(first, 0, self.length - width)
        means: Array = (self.sums[first + width] - self.sums[first]) / width
        return means
