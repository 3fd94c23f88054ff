"""Items with a distance between any two. Every command, study and estimator asks this."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from ncdx.engines.runtime import MATRIX_PAIRS, Runtime, free_memory, require_memory
from ncdx.engines.workers import Local
from ncdx.errors import Incompatible
from ncdx.interfaces import Array, Compressor, Dataset

from .blocks import Blocks
from .compression.formulas import weighted_sum
from .compression.measure import CompressionMeasure
from .compression.reach import check_reach
from .features import FeatureMeasure
from .nearest import Nearest
from .prepared import PreparedItems, View
from .signals import Signals, same_content

_STRIP_PAIRS = 2_000_000
_PART_STRIP_PAIRS = 100_000


class MetricSpace:
    """Distances by item number, computed when first asked for. Blocks are remembered."""

    def __init__(
        self,
        prepared: PreparedItems,
        compressor: Compressor | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        self.prepared, self.pipeline = prepared, prepared.pipeline
        self.runtime = runtime or prepared.runtime
        self._asked_for = compressor or (
            self.pipeline.compressor and self.pipeline.compressor.candidates()[0]
        )
        self._blocks, self._part_blocks = Blocks(len(self)), Blocks(len(self))

    def __len__(self) -> int:
        return len(self.prepared.items)

    @cached_property
    def compressor(self) -> Compressor:
        """With every data-dependent setting concrete."""
        if not self._asked_for:
            raise Incompatible("this needs a compressor: use metric=ncd")
        return self.prepared.settled(self._asked_for)

    def under(self, runtime: Runtime) -> MetricSpace:
        """For another job to go on with, keeping all that has been prepared and measured."""
        self.prepared.runtime = runtime
        space = MetricSpace(self.prepared, self._asked_for)
        space._blocks, space._part_blocks = self._blocks, self._part_blocks
        return space

    def matrix(self) -> Array:
        everything = np.arange(len(self))
        return self.distances(everything, everything)

    def distances(self, rows: Array, columns: Array) -> Array:
        """Treat the result as read-only: it may be the remembered block itself."""
        if not self._blocks.hold(rows, columns):
            if self._has_room_for_parts(rows, columns):
                return self._measure_with_parts(rows, columns)[0]
            self._blocks.add(rows, columns, self._compute(rows, columns))
        return self._blocks.get(rows, columns)

    @property
    def parts(self) -> int:
        """The parts that may be weighed: none if another formula, or fusion, was asked for."""
        plain = self.pipeline.distance.formula == "ncd" and not self.pipeline.fused
        if not (self._asked_for and plain and self._compression.pairing.symmetric):
            return 0
        return self.compressor.parts()

    def extended(self, more: Dataset) -> MetricSpace:
        return MetricSpace(self.prepared.extended(more), self._asked_for, self.runtime)

    def with_parts(self, parts: Sequence[int]) -> MetricSpace:
        return MetricSpace(self.prepared, self.compressor.only(parts), self.runtime)

    def part_distances(self, rows: Array, columns: Array) -> Array:
        """By part, row and column: C(xy) less the mean of C(xx) and C(yy). Read-only too."""
        if self._part_blocks.hold(rows, columns):
            return self._part_blocks.get(rows, columns)
        return self._measure_with_parts(rows, columns)[1]

    def weighted_distances(self, rows: Array, columns: Array, weights: Array) -> Array:
        """The weighted sum of `part_distances`, in the memory of one part."""
        if not self._part_blocks.hold(rows, columns):
            # A long strip of rows is asked for once, and would only take up memory.
            likely_again = len(rows) <= len(columns) or len(rows) * len(columns) <= _STRIP_PAIRS
            if not (likely_again and self._has_room_for_parts(rows, columns)):
                with self._timed():
                    sides = self._sides(rows, (0, 0), columns, (0, 0))
                    return self._compression.weighted_block(*sides, weights)
            return weighted_sum(self._measure_with_parts(rows, columns)[1], weights)
        strips = np.array_split(rows, math.ceil(len(rows) * len(columns) / _PART_STRIP_PAIRS))
        blocks = (self._part_blocks.get(strip, columns) for strip in strips if len(strip))
        return np.concatenate([weighted_sum(block, weights) for block in blocks])

    def nearest(
        self,
        rows: Array,
        columns: Array,
        k: int,
        apart: tuple[Array, Array] | None = None,
        offsets: Array | None = None,
    ) -> tuple[Array, Array]:
        """For each row, the positions in `columns` of the k nearest, and their distances.

        `apart` gives a group to each row and each column; a row is not given its own group.
        """
        groups = apart or (np.zeros(len(rows), int), np.ones(len(columns), int))
        nearest, everywhere = Nearest(k, *groups, offsets), np.arange(len(columns))
        if len(rows) * len(columns) <= MATRIX_PAIRS and not self._blocks.hold(rows, columns):
            self.distances(rows, columns)
        held = self._blocks.hold(rows, columns)
        if not held and self._asked_for and self._compression.streams and not self.pipeline.fused:
            with self._timed():
                self._compression.stream(*self._sides(rows, (0, 0), columns, (0, 0)), nearest)
            return nearest.positions, nearest.distances
        strips = math.ceil(len(rows) * len(columns) / (_STRIP_PAIRS if held else MATRIX_PAIRS))
        for strip in np.array_split(np.arange(len(rows)), min(strips, len(rows))):
            block = (self._blocks.get if held else self._compute)(rows[strip], columns)
            nearest.add(strip, everywhere, block)
        return nearest.positions, nearest.distances

    def matched(self, rows: Array, columns: Array) -> Array:
        """The distance from each row to its own column, measured even if they are the same."""
        with self._timed():
            pairs = self._view_pairs()
            each = (self._measure.matched(*self._sides(rows, x, columns, y)) for x, y in pairs)
            return self._fuse(each, len(pairs))

    def extra_sizes(self, rows: Array, sets: Sequence[Array]) -> Array:
        """The bytes that each of `rows` adds when it is coded after each set of items."""
        with self._timed():
            signals = self.prepared.signals()
            members = [signals.take(each) for each in sets]
            return self._compression.extra_sizes(signals.take(rows), members)

    def compression_rates(self) -> Array:
        """Compressed over raw size, for the items that have been a row of some block."""
        if not self._asked_for:
            return np.empty(0)
        signals, known = self.prepared.signals(), self._compression.single_sizes
        sizes = np.array([known.get(each, np.nan) for each in signals.digests.tolist()])
        rates: Array = (sizes / np.maximum(1, signals.nbytes))[np.isfinite(sizes)]
        return rates

    def check(self) -> None:
        """Refuse now if the longest pair is too long for the compressor."""
        for linearizer in range(max(1, len(self.pipeline.linearizers))):
            longest = int(self.prepared.signals((linearizer, 0)).nbytes.max())
            check_reach(self.compressor, 2 * longest)

    @cached_property
    def _compression(self) -> CompressionMeasure:
        compressor, pipeline = self.compressor, self.pipeline
        assert pipeline.combiner
        return CompressionMeasure(compressor, pipeline.combiner, pipeline.distance, self.runtime)

    @property
    def _measure(self) -> CompressionMeasure | FeatureMeasure:
        metric = self.pipeline.feature_metric
        return FeatureMeasure(metric, self.runtime) if metric else self._compression

    def _sides(
        self, rows: Array, row_view: View, columns: Array, column_view: View
    ) -> tuple[Signals, Signals]:
        """One object twice if the block is square, so that each pair is measured once."""
        xs = self.prepared.signals(row_view).take(rows)
        square = row_view == column_view and np.array_equal(rows, columns)
        return xs, xs if square else self.prepared.signals(column_view).take(columns)

    @cached_property
    def _room_for_parts(self) -> int:
        return free_memory() // 3

    def _has_room_for_parts(self, rows: Array, columns: Array) -> bool:
        needed = 4 * self.parts * len(rows) * len(columns)
        return needed > 0 and needed <= self._room_for_parts - self._part_blocks.nbytes

    def _measure_with_parts(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The distances and their parts, which come from the same sizes."""
        with self._timed():
            sides = self._sides(rows, (0, 0), columns, (0, 0))
            distances, by_part = self._compression.block_with_parts(*sides)
        if self._has_room_for_parts(rows, columns):
            self._part_blocks.add(rows, columns, by_part)
            self._blocks.add(rows, columns, distances)
        return distances, by_part

    def _view_pairs(self) -> list[tuple[View, View]]:
        """Either item may be the one that is turned, so that the distance is symmetric."""
        turns = range(1, 8 if self.pipeline.distance.symmetries else 1)
        pairs = []
        for scan in range(max(1, len(self.pipeline.linearizers))):
            pairs.append(((scan, 0), (scan, 0)))
            for turn in turns:
                pairs += [((scan, turn), (scan, 0)), ((scan, 0), (scan, turn))]
        return pairs

    def _compute(self, rows: Array, columns: Array) -> Array:
        order, pairs = self.pipeline.distance.order, self._view_pairs()
        require_memory(
            len(rows) * len(columns) * (33 if self.pipeline.fused else 9),
            f"a matrix of {len(rows):,} by {len(columns):,} distances",
            "use fewer items, or classifier=knn or ncdx search, which hold no matrix",
        )

        mirrored = np.array_equal(rows, columns) and order != "forward"

        def blocks() -> Iterator[Array]:
            block = np.empty(0)
            for x, y in pairs:
                block = (
                    block.T
                    if mirrored and y[1]
                    else self._measure.block(*self._sides(rows, x, columns, y))
                )
                yield block

        with self._timed(), self._keeping_columns(mirrored and self.pipeline.distance.symmetries):
            fused = self._fuse(blocks(), len(pairs))
            if len(pairs) > 1:
                content = self.prepared.signals().digests
                fused[same_content(content[rows], content[columns])] = 0
            return fused

    def _fuse(self, each: Iterator[Array], count: int) -> Array:
        if count == 1:
            return next(each)
        if self.pipeline.distance.fusion == "min":
            least = next(each).copy()
            for other in each:
                np.minimum(least, other, out=least)
            return least
        # In fixed point, so that the sum is the same from either item of a pair.
        mean: Array = (
            np.asarray(sum(np.rint(np.ldexp(other, 40)) for other in each)) / 2**40 / count
        )
        return mean

    @contextmanager
    def _keeping_columns(self, wanted: bool) -> Iterator[None]:
        """So that the items as they are, which meet every turn, are prepared for it only once."""
        runtime, before = self.runtime, self.runtime.kept
        if wanted and before is None and isinstance(runtime.engine, Local):
            runtime.kept = {}
        try:
            yield
        finally:
            runtime.kept = before

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.runtime.seconds += time.perf_counter() - start
