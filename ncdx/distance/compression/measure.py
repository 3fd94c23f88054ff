"""Compression distances between signals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ncdx.digests import digest
from ncdx.distance.nearest import Nearest
from ncdx.distance.pipeline import Distance
from ncdx.distance.signals import Signals, same_content
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import Array, Batch, Combiner, Compressor

from . import tiles
from .formulas import FORMULAS, ON_DOUBLED_SIZES, weighted_sum
from .matrix import block_of
from .reach import check_reach
from .schedule import PairBlock, parallelism
from .streaming import stream
from .tiles import Pairing, Sizes


class CompressionMeasure:
    """Applies one formula to the sizes of one compressor, which are cached whatever the formula."""

    def __init__(
        self, compressor: Compressor, combiner: Combiner, settings: Distance, runtime: Runtime
    ) -> None:
        self.compressor, self.settings, self.runtime = compressor, settings, runtime
        self.pairing = Pairing(compressor, combiner)
        self.single_sizes: dict[bytes, float] = {}
        """By digest, of the signals that have been a row of some block."""
        self._formula = FORMULAS[settings.formula]
        self._on_doubled_sizes = settings.formula in ON_DOUBLED_SIZES

    @property
    def streams(self) -> bool:
        """Whether a tile's distances follow from that tile alone."""
        return not self._on_doubled_sizes

    def block(self, xs: Signals, ys: Signals) -> Array:
        """Give one object as both to have each pair compressed once."""
        pairs = self._pairs(xs, ys)
        if not self._on_doubled_sizes:
            return block_of(pairs, self._tile_distances)
        joint = block_of(pairs, lambda sizes, *_: sizes.joint(self.settings.order))
        x_twice = joint.diagonal() if xs is ys else self._doubled_sizes(xs)
        y_twice = x_twice if xs is ys else self._doubled_sizes(ys)
        distances = self._formula(joint, x_twice[:, None], y_twice)
        distances[same_content(xs.digests, ys.digests)] = 0
        return distances

    def block_with_parts(self, xs: Signals, ys: Signals) -> tuple[Array, Array]:
        """The distances, and from the same tiles each part's own."""
        by_part = np.empty((self.compressor.parts(), len(xs), len(ys)), np.float32)
        return block_of(self._pairs(xs, ys, by_part=True), self._tile_distances, by_part), by_part

    def weighted_block(self, xs: Signals, ys: Signals, weights: Array) -> Array:
        pairs = self._pairs(xs, ys, by_part=True)
        return block_of(pairs, lambda sizes, *_: weighted_sum(sizes.by_part, weights))

    def stream(self, xs: Signals, ys: Signals, nearest: Nearest) -> None:
        stream(self._pairs(xs, ys), self._tile_distances, repr(self.settings), nearest)

    def matched(self, xs: Signals, ys: Signals) -> Array:
        """The distance from each x to its own y, measured even if they are the same."""
        sizes = self._matched_sizes(xs, ys)
        joint = sizes.joint(self.settings.order)
        if self._on_doubled_sizes:
            return self._formula(joint, self._doubled_sizes(xs), self._doubled_sizes(ys))
        return self._formula(joint, sizes.rows, sizes.columns)

    def extra_sizes(self, queries: Signals, sets: Sequence[Signals]) -> Array:
        """The bytes that each query adds when it is coded after each set."""
        compressor, set_bytes = self.compressor, [each.nbytes.sum() for each in sets]
        check_reach(compressor, max(set_bytes) + queries.nbytes.max())
        block = PairBlock(self.pairing.one_way(), queries, queries, self.runtime)
        how = parallelism(block.pairing, len(queries) * len(sets), float(np.mean(set_bytes)))
        with self.runtime.engine.start(how) as workers:
            models = [workers.submit(compressor.pool, [each.items]) for each in sets]
            extra = []
            for batch in block.cut(queries, [np.arange(len(queries))]):
                prepared = workers.submit(compressor.prepare, queries.take(batch).items)
                running = [
                    workers.submit(_extra_size, compressor, model, prepared) for model in models
                ]
                extra.append(np.column_stack([future.result() for future in running]))
        return np.concatenate(extra)

    def _pairs(self, xs: Signals, ys: Signals, by_part: bool = False) -> PairBlock:
        check_reach(self.compressor, int(xs.nbytes.max() + ys.nbytes.max()))
        one_way = self.settings.order == "forward" and xs is not ys
        pairing = replace(self.pairing, both_orders=not one_way, by_part=by_part)
        return PairBlock(pairing, xs, ys, self.runtime, self.single_sizes)

    def _tile_distances(self, sizes: Sizes, row_digests: Array, column_digests: Array) -> Array:
        joint = sizes.joint(self.settings.order)
        distances = self._formula(joint, sizes.rows[:, None], sizes.columns)
        distances[same_content(row_digests, column_digests)] = 0
        return distances

    def _doubled_sizes(self, signals: Signals) -> Array:
        return self._matched_sizes(signals, signals).forward

    def _matched_sizes(self, xs: Signals, ys: Signals) -> Sizes:
        joined = xs.nbytes + ys.nbytes
        check_reach(self.compressor, int(joined.max()))

        def compute() -> Array:
            how = parallelism(self.pairing, len(xs), joined.mean())
            with self.runtime.engine.start(how) as workers:
                chunks = np.array_split(np.arange(len(xs)), min(len(xs), 4 * workers.count))
                running = [
                    workers.submit(
                        tiles.matched, self.pairing, xs.take(at).items, ys.take(at).items
                    )
                    for at in chunks
                ]
                return np.hstack([future.result() for future in running])

        if not self.runtime.cache:
            return Sizes(*compute())
        family, key = digest("matched", self.pairing.family()), digest(xs.digests, ys.digests)
        return Sizes(*self.runtime.cache.remember(family, key, compute))


def _extra_size(compressor: Compressor, model: Batch, queries: Batch) -> Array:
    extra: Array = compressor.joint_sizes(model, queries)[0] - model.sizes[0]
    return extra
