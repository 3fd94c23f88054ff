"""Feed tiles to a search for the nearest, so that no matrix is held."""

import time

import numpy as np

from ncdx.digests import digest
from ncdx.distance.nearest import Nearest

from .schedule import PairBlock
from .tiles import TileValues

CHECKPOINT_SECONDS = 5.0


def stream(pairs: PairBlock, distances: TileValues, settings: str, nearest: Nearest) -> None:
    """Feed `nearest` every tile. Its state is what is cached, so that a stopped run resumes."""
    rows, columns, cache = pairs.rows, pairs.columns, pairs.runtime.cache
    row_batches = pairs.cut(rows, [np.arange(len(rows))])
    column_batches = (
        row_batches if pairs.mirrored else pairs.cut(columns, [np.arange(len(columns))])
    )
    done = np.zeros((len(row_batches), len(column_batches)), bool)
    family = digest("nearest", pairs.pairing.family())
    layout = str(
        (settings, nearest.k, pairs.mirrored, list(map(len, row_batches + column_batches)))
    )
    offsets = "" if nearest.offsets is None else nearest.offsets
    key = digest(
        layout, rows.digests, columns.digests, nearest.row_groups, nearest.column_groups, offsets
    )
    if cache and (stored := cache.get(family, key)):
        done, nearest.positions, nearest.distances = stored
    saved = time.monotonic()
    for i, j, sizes in pairs.compute(row_batches, column_batches, lambda i, j: not done[i, j]):
        sides = [(row_batches[i], column_batches[j], sizes)]
        if pairs.mirrored and i != j:
            sides.append((column_batches[j], row_batches[i], sizes.transposed()))
        for at_rows, at_columns, side in sides:
            block = distances(side, rows.digests[at_rows], columns.digests[at_columns])
            nearest.add(at_rows, at_columns, block)
        done[i, j] = True
        if cache and time.monotonic() - saved > CHECKPOINT_SECONDS:
            cache.put(family, key, [done, nearest.positions, nearest.distances])
            saved = time.monotonic()
    if cache:
        cache.put(family, key, [done, nearest.positions, nearest.distances])
