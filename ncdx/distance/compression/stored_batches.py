"""A model's prepared batches, kept in the cache so that a query need not prepare them again."""

from collections import defaultdict

import numpy as np

from ncdx.digests import digest
from ncdx.distance.signals import Signals
from ncdx.engines.cache import Cache
from ncdx.interfaces import Array, Batch, Compressor


class StoredBatches:
    def __init__(self, cache: Cache, compressor: Compressor) -> None:
        self.cache, self.compressor = cache, compressor
        self.family = digest("batches", compressor.fingerprint())

    def cut(self, signals: Signals, run: Array) -> tuple[list[Array], Array]:
        """The stored batches that lie within a run of positions, and the rest of the run."""
        free: defaultdict[bytes, list[int]] = defaultdict(list)
        for position, content in zip(run.tolist(), signals.digests[run].tolist(), strict=True):
            free[content].append(position)
        stored = [members for _, (members,) in self.cache.heads(self.family)]
        batches = []
        for members in sorted(stored, key=len, reverse=True):
            contents, counts = np.unique(members, return_counts=True)
            if all(
                len(free[each]) >= count
                for each, count in zip(contents.tolist(), counts, strict=True)
            ):
                batches.append(np.array([free[each].pop(0) for each in members.tolist()]))
        return batches, np.setdiff1d(run, np.concatenate([run[:0], *batches]))

    def prepare(self, signals: Signals) -> Batch:
        if arrays := self.cache.get_mapped(self.family, [signals.digests]):
            return self.compressor.unpacked(arrays)
        batch = self.compressor.prepare(signals.items)
        if arrays := self.compressor.packed(batch):
            self.cache.put_mapped(self.family, [signals.digests], arrays)
        return batch
