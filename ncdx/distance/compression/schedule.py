"""Cut the pairs into tiles, and keep the workers busy while memory stays bounded."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ncdx.digests import digest
from ncdx.distance.signals import Signals
from ncdx.engines.runtime import Runtime, total_memory
from ncdx.engines.workers import Local, Parallelism, Workers
from ncdx.interfaces import Array

from . import tiles
from .stored_batches import StoredBatches
from .tiles import Pairing, Sizes

_MOST_ITEMS = 768  # a larger tile shares more work among its pairs, up to about this
_PLAIN_TILE_BYTES = 8_000_000  # about a second of compressing pair by pair
_BAND_BATCHES = 4
_GROWTH = 100  # the most memory that a byte of a batch takes, once prepared
_KEPT_BYTES = 1_000_000_000


@dataclass(frozen=True)
class PairBlock:
    """The pairs of `rows` and `columns`. If those are one object, a tile may stand for two."""

    pairing: Pairing
    rows: Signals
    columns: Signals
    runtime: Runtime
    single_sizes: dict[bytes, float] = field(default_factory=dict)
    """Filled in by digest, as a matrix is."""

    @property
    def mirrored(self) -> bool:
        return self.rows is self.columns and self.pairing.reversible

    @cached_property
    def stored(self) -> StoredBatches | None:
        """Only threads of this process can share the cache's files."""
        runtime, compressor = self.runtime, self.pairing.compressor
        in_threads = isinstance(runtime.engine, Local) and compressor.releases_gil
        if runtime.stores_batches and runtime.cache and in_threads and self.pairing.batch_bytes:
            return StoredBatches(runtime.cache, compressor)
        return None

    @cached_property
    def _pair_bytes(self) -> float:
        return float(self.rows.nbytes.mean() + self.columns.nbytes.mean()) + 1

    @cached_property
    def _batch_bytes(self) -> float:
        """What the compressor asks for, as far as all the batches in use fit in memory."""
        if not self.pairing.batch_bytes:
            return np.inf
        in_use = _BAND_BATCHES + self.runtime.engine.threads + 1
        return min(self.pairing.batch_bytes, total_memory() / (in_use * _GROWTH))

    def cut(self, signals: Signals, runs: Sequence[Array]) -> list[Array]:
        """Split each run of positions into batches."""
        threads, pairs = self.runtime.engine.threads, len(self.rows) * len(self.columns)
        if self.pairing.batch_bytes:
            most = max(
                32, math.ceil(max(len(self.rows), len(self.columns)) / max(threads, 1) ** 0.75)
            )
        else:
            most = int(
                min(_PLAIN_TILE_BYTES / self._pair_bytes, max(16, pairs / 24 / threads)) ** 0.5
            )
        batches: list[Array] = []
        for run in runs:
            if self.stored and signals is self.columns:
                known, run = self.stored.cut(signals, run)
                batches += known
            if not len(run):
                continue
            weight = np.maximum(
                1 / np.clip(most, 1, _MOST_ITEMS),
                self._counted_bytes(signals, run) / self._batch_bytes,
            )
            before = np.cumsum(weight) - weight
            number = (before * math.ceil(weight.sum() - 1e-9) / weight.sum() + 1e-9).astype(int)
            batches += np.split(run, np.flatnonzero(np.diff(number)) + 1)
        return batches

    def compute(
        self,
        row_batches: Sequence[Array],
        column_batches: Sequence[Array],
        wanted: Callable[[int, int], bool],
    ) -> Iterator[tuple[int, int, Sizes]]:
        """The wanted tiles, as they finish. When mirrored, only those on or above the diagonal."""
        todo = {
            (i, j): len(row_batches[i]) * len(column_batches[j])
            for i in range(len(row_batches))
            for j in range(i if self.mirrored else 0, len(column_batches))
            if wanted(i, j)
        }
        if not todo:
            return
        pairs = sum(todo.values())
        with (
            self.runtime.engine.start(self._parallelism(pairs)) as workers,
            self.runtime.bar(pairs, self.pairing.compressor.name, "pairs") as bar,
        ):
            batches = _Batches(self, workers, row_batches, column_batches)
            running: dict[Any, tuple[int, int]] = {}
            waiting = self._tasks(batches, self._bands(row_batches), todo)
            while True:
                for place, xs, ys in waiting:
                    running[workers.submit(tiles.tile, self.pairing, xs, ys)] = place
                    if len(running) >= 2 * workers.count - 1:
                        break
                if not running:
                    return
                for future in workers.first_done(running):
                    place = running.pop(future)
                    yield *place, future.result()
                    self.runtime.computed_pairs += todo[place]
                    bar.update(todo[place])

    def _counted_bytes(self, signals: Signals, positions: Array) -> Array:
        return self.pairing.compressor.counted_bytes(signals.nbytes[positions])

    def _parallelism(self, pairs: int) -> Parallelism:
        return parallelism(self.pairing, pairs, self._pair_bytes)

    def _bands(self, row_batches: Sequence[Array]) -> list[Array]:
        """The row batches that are held at once, while the column batches pass by."""
        nbytes = np.array([self._counted_bytes(self.rows, batch).sum() for batch in row_batches])
        number = (np.cumsum(nbytes) - nbytes) // (self._batch_bytes * _BAND_BATCHES)
        return np.split(np.arange(len(nbytes)), np.flatnonzero(np.diff(number)) + 1)

    def _tasks(
        self, batches: _Batches, bands: list[Array], todo: dict[tuple[int, int], int]
    ) -> Iterator[tuple[tuple[int, int], Any, Any]]:
        for band in bands:
            rows_of: dict[int, list[int]] = {}
            for i, j in sorted(todo, key=lambda place: place[1]):
                if band[0] <= i <= band[-1]:
                    rows_of.setdefault(j, []).append(i)
            held = {i: batches.prepare(0, i) for i in sorted(set().union(*rows_of.values()))}
            upcoming, ready = deque(rows_of), deque[tuple[int, Any]]()
            while upcoming or ready:
                # Preparing ahead keeps workers from waiting on it.
                while upcoming and len(ready) <= batches.workers.count:
                    j = upcoming.popleft()
                    ready.append(
                        (j, held[j] if self.mirrored and j in held else batches.prepare(1, j))
                    )
                j, ys = ready.popleft()
                for i in rows_of[j]:
                    yield (i, j), held[i], None if self.mirrored and i == j else ys


def parallelism(pairing: Pairing, pairs: int, pair_bytes: float) -> Parallelism:
    # Threads spend short calls handing the GIL to and fro.
    long_calls = pair_bytes > 8000 or pairing.batch_bytes
    if pairs == 1:
        return "none"
    if pairing.compressor.releases_gil and long_calls:
        return "threads"
    return "processes" if pairs * (pair_bytes + 300) > 4_000_000 else "none"


class _Batches:
    """Sends each batch to the workers once, and prepares it on demand."""

    def __init__(
        self, block: PairBlock, workers: Workers, rows: Sequence[Array], columns: Sequence[Array]
    ) -> None:
        self.block, self.workers = block, workers
        self.sides = [(block.rows, rows), (block.columns, columns)]
        self.shared: dict[str, Any] = {}

    def prepare(self, side: int, number: int) -> Any:
        signals, batches = self.sides[side]
        name = digest(signals.digests[batches[number]])
        # Only the columns are kept: they are the stored set that later queries meet again.
        kept = self.block.runtime.kept if signals is self.block.columns else None
        key = f"{self.block.pairing}{name}"
        if kept is not None and key in kept:
            return kept[key]
        if self.block.stored and signals is self.block.columns:
            return self.workers.submit(self.block.stored.prepare, signals.take(batches[number]))
        if name not in self.shared:
            self.shared[name] = self.workers.share(signals.take(batches[number]).items)
        prepared = self.workers.submit(tiles.prepare, self.block.pairing, self.shared[name])
        if kept is not None:
            prepared.add_done_callback(lambda future: _keep(kept, key, future))
        return prepared


def _keep(kept: dict[str, Any], key: str, future: Any) -> None:
    if future.cancelled() or future.exception():
        return
    if sum(batch.nbytes for batch in [*kept.values(), future.result()]) < _KEPT_BYTES:
        kept[key] = future.result()
