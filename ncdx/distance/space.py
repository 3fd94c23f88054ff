"""Items with a distance between any two. Every command, study and estimator asks this."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from ncdx.digests import digest
from ncdx.distance.compression.matrix import distance_matrix
from ncdx.distance.compression.reach import check_reach
from ncdx.distance.compression.schedule import PairBlock, Signals, parallelism
from ncdx.distance.compression.streaming import stream
from ncdx.distance.compression.tiles import Pairing
from ncdx.engines.runtime import MATRIX_PAIRS, Runtime, require_memory
from ncdx.interfaces import Array, Batch, Compressor

from .compression import tiles
from .nearest import Nearest
from .prepared import PreparedItems, View

_STRIP_PAIRS = 2_000_000


class MetricSpace:
    """Distances by item number, computed when first asked for. Blocks are remembered."""

    def __init__(
        self,
        prepared: PreparedItems,
        compressor: Compressor | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        self.prepared, self.pipeline, self.runtime = (
            prepared,
            prepared.pipeline,
            runtime or prepared.runtime,
        )
        self._asked_for = compressor or (
            self.pipeline.compressor and self.pipeline.compressor.candidates()[0]
        )
        self._blocks: list[tuple[Array, Array, Array]] = []
        self._single_sizes: dict[bytes, float] = {}

    def __len__(self) -> int:
        return len(self.prepared.items)

    @cached_property
    def compressor(self) -> Compressor:
        """With every data-dependent setting concrete."""
        assert self._asked_for, "this method was resolved for a classifier that needs no distances"
        return self.prepared.settled(self._asked_for)

    def matrix(self) -> Array:
        everything = np.arange(len(self))
        return self.distances(everything, everything)

    def distances(self, rows: Array, columns: Array) -> Array:
        """Treat the result as read-only: it may be the remembered block itself."""
        block = self._remembered(rows, columns)
        if block is None:
            block = self._compute(rows, columns)
            places = np.full((2, len(self)), -1)
            places[0, rows], places[1, columns] = np.arange(len(rows)), np.arange(len(columns))
            self._blocks.append((places[0], places[1], block))
        return block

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
        if len(rows) * len(columns) <= MATRIX_PAIRS and not self._holder(rows, columns):
            self.distances(rows, columns)
        if self._holder(rows, columns) or self.pipeline.fused:
            strips = -(
                -len(rows)
                * len(columns)
                // (_STRIP_PAIRS if self._holder(rows, columns) else MATRIX_PAIRS)
            )
            for strip in np.array_split(np.arange(len(rows)), min(strips, len(rows))):
                block = self._remembered(rows[strip], columns)
                nearest.add(
                    strip,
                    everywhere,
                    self._compute(rows[strip], columns) if block is None else block,
                )
        else:
            with self._timed():
                stream(
                    self._grid(rows, (0, 0), columns, (0, 0)), self.pipeline.distance.order, nearest
                )
        return nearest.positions, nearest.distances

    def matched(self, rows: Array, columns: Array) -> Array:
        """The distance from each row to its own column, measured even if they are the same."""
        with self._timed():
            pairs = self._view_pairs()
            each = [self._matched(self._take(rows, x), self._take(columns, y)) for x, y in pairs]
            return self._fuse(iter(each), len(pairs))

    def extra_sizes(self, rows: Array, sets: Sequence[Array]) -> Array:
        """The bytes that each of `rows` adds when it is coded after each set of items."""
        with self._timed():
            queries, members = self._take(rows, (0, 0)), [self._take(each, (0, 0)) for each in sets]
            check_reach(
                self.compressor, max(each.nbytes.sum() for each in members) + queries.nbytes.max()
            )
            block = PairBlock(self._pairing.one_way(), queries, queries, self.runtime)
            pair_bytes = float(np.mean([each.nbytes.sum() for each in members]))
            with self.runtime.engine.start(
                parallelism(block.pairing, len(rows) * len(sets), pair_bytes)
            ) as workers:
                models = [workers.submit(self.compressor.pool, [each.items]) for each in members]
                extra = []
                for batch in block.cut(queries, [np.arange(len(rows))]):
                    prepared = workers.submit(self.compressor.prepare, queries.take(batch).items)
                    running = [
                        workers.submit(_extra_size, self.compressor, model, prepared)
                        for model in models
                    ]
                    extra.append(np.column_stack([future.result() for future in running]))
            return np.concatenate(extra)

    def compression_rates(self) -> Array:
        """Compressed over raw size, for the items that have been a row of some block."""
        signals = self.prepared.signals()
        sizes = np.array(
            [self._single_sizes.get(each, np.nan) for each in signals.digests.tolist()]
        )
        rates: Array = (sizes / np.maximum(1, signals.nbytes))[np.isfinite(sizes)]
        return rates

    def check(self) -> None:
        """Refuse now if the longest pair is too long for the compressor."""
        for linearizer in range(max(1, len(self.pipeline.linearizers))):
            check_reach(
                self.compressor, 2 * int(self.prepared.signals((linearizer, 0)).nbytes.max())
            )

    @cached_property
    def _pairing(self) -> Pairing:
        assert self.pipeline.combiner
        return Pairing(self.compressor, self.pipeline.combiner)

    def _take(self, numbers: Array, view: View) -> Signals:
        return self.prepared.signals(view).take(numbers)

    def _grid(self, rows: Array, row_view: View, columns: Array, column_view: View) -> PairBlock:
        xs = self._take(rows, row_view)
        square = row_view == column_view and np.array_equal(rows, columns)
        ys = xs if square else self._take(columns, column_view)
        check_reach(self.compressor, int(xs.nbytes.max() + ys.nbytes.max()))
        one_way = self.pipeline.distance.order == "forward" and not square
        return PairBlock(
            self._pairing.one_way() if one_way else self._pairing,
            xs,
            ys,
            self.runtime,
            self._single_sizes,
        )

    def _view_pairs(self) -> list[tuple[View, View]]:
        """Either item may be the one that is turned, so that the distance is symmetric."""
        turns = range(1, 8 if self.pipeline.distance.symmetries else 1)
        pairs = []
        for scan in range(max(1, len(self.pipeline.linearizers))):
            pairs.append(((scan, 0), (scan, 0)))
            for turn in turns:
                pairs += [((scan, 0), (scan, turn)), ((scan, turn), (scan, 0))]
        return pairs

    def _compute(self, rows: Array, columns: Array) -> Array:
        order, pairs = self.pipeline.distance.order, self._view_pairs()
        require_memory(
            len(rows) * len(columns) * (33 if self.pipeline.fused else 9),
            f"a matrix of {len(rows):,} by {len(columns):,} distances",
            "use fewer items, or classifier=knn or ncdx search, which hold no matrix",
        )

        def blocks() -> Iterator[Array]:
            mirrored, block = np.array_equal(rows, columns) and order != "forward", np.empty(0)
            for x, y in pairs:
                block = (
                    block.T
                    if mirrored and x[1]
                    else distance_matrix(self._grid(rows, x, columns, y), order)
                )
                yield block

        with self._timed():
            fused = self._fuse(blocks(), len(pairs))
            if len(pairs) > 1:
                content = self.prepared.signals().digests
                fused[content[rows, None] == content[columns]] = 0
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

    def _matched(self, xs: Signals, ys: Signals) -> Array:
        order, joined = self.pipeline.distance.order, xs.nbytes + ys.nbytes
        check_reach(self.compressor, int(joined.max()))

        def compute() -> Array:
            with self.runtime.engine.start(
                parallelism(self._pairing, len(xs), joined.mean())
            ) as workers:
                chunks = np.array_split(np.arange(len(xs)), min(len(xs), 4 * workers.count))
                running = [
                    workers.submit(
                        tiles.matched, self._pairing, order, xs.take(at).items, ys.take(at).items
                    )
                    for at in chunks
                ]
                return np.concatenate([future.result() for future in running])

        if not self.runtime.cache:
            return compute()
        family = digest("matched", self._pairing.family())
        return self.runtime.cache.remember(family, digest(order, xs.digests, ys.digests), compute)

    def _holder(self, rows: Array, columns: Array) -> tuple[Array, Array, Array] | None:
        for row_places, column_places, block in self._blocks:
            if row_places[rows].min() >= 0 and column_places[columns].min() >= 0:
                return row_places[rows], column_places[columns], block
        return None

    def _remembered(self, rows: Array, columns: Array) -> Array | None:
        holder = self._holder(rows, columns)
        if holder is None:
            return None
        at_rows, at_columns, block = holder
        whole = all(
            np.array_equal(at, np.arange(side))
            for at, side in zip(holder, block.shape, strict=False)
        )
        return block if whole else block[np.ix_(at_rows, at_columns)]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.runtime.seconds += time.perf_counter() - start


def _extra_size(compressor: Compressor, model: Batch, queries: Batch) -> Array:
    extra: Array = compressor.joint_sizes(model, queries)[0] - model.sizes[0]
    return extra
