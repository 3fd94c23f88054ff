"""A block of distances: from the cache where it can be, computed and cached where not."""

from collections.abc import Iterator

import numpy as np

from ncdx.engines.cache import Cache
from ncdx.engines.runtime import MATRIX_PAIRS
from ncdx.interfaces import Array

from .schedule import PairBlock
from .tiles import Sizes, TileValues

_MOST_RUNS = 64


def block_of(pairs: PairBlock, values: TileValues, by_part: Array | None = None) -> Array:
    """`by_part`, if given, is filled with the tiles' own."""
    rows, columns, family = pairs.rows, pairs.columns, pairs.pairing.family()
    matrix = np.empty((len(rows), len(columns)))
    missing = np.ones(matrix.shape, bool)
    numbers = matrix.size * (1 + pairs.pairing.by_part * pairs.pairing.compressor.parts() / 2)
    cache = pairs.runtime.cache if numbers <= MATRIX_PAIRS else None

    def paste(at_rows: Array, at_columns: Array, sizes: Sizes, known: Array | None = None) -> Array:
        digests = rows.digests[at_rows], columns.digests[at_columns]
        place = _place(at_rows, at_columns)
        matrix[place] = pasted = values(sizes, *digests) if known is None else known
        if by_part is not None:
            by_part[:, *place] = sizes.by_part
        pairs.single_sizes.update(zip(digests[0].tolist(), sizes.rows.tolist(), strict=True))
        return pasted

    for found in _cached(cache, family, pairs) if cache else ():
        paste(*found)
        missing[_place(*found[:2])] = False
    if not missing.any():
        return matrix
    row_batches = pairs.cut(rows, _runs(missing))
    column_batches = row_batches if pairs.mirrored else pairs.cut(columns, _runs(missing.T))

    def wanted(i: int, j: int) -> bool:
        return not cache or bool(missing[_place(row_batches[i], column_batches[j])].any())

    for i, j, sizes in pairs.compute(row_batches, column_batches, wanted):
        at_rows, at_columns = row_batches[i], column_batches[j]
        if cache:
            cache.put(family, [rows.digests[at_rows], columns.digests[at_columns]], sizes)
        pasted = paste(at_rows, at_columns, sizes)
        if pairs.mirrored and i != j:
            across = pasted.T if pairs.pairing.symmetric else None
            paste(at_columns, at_rows, sizes.transposed(), across)
    return matrix


def _place(rows: Array, columns: Array) -> tuple[slice | Array, ...]:
    """An index of these rows and columns: slices if it can be, since they are far quicker."""
    if all((np.diff(each) == 1).all() for each in (rows, columns)):
        return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    return np.ix_(rows, columns)


def _runs(missing: Array) -> list[Array]:
    """Gather the rows that miss the same columns, so that tiles hold little that is known."""
    if missing.all():
        return [np.arange(len(missing))]
    runs: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(np.packbits(missing, axis=1)):
        if pattern.any():
            runs.setdefault(pattern.tobytes(), []).append(row)
    gathered = [np.array(run) for run in runs.values()]
    return gathered if len(gathered) <= _MOST_RUNS else [np.concatenate(gathered)]


def _cached(cache: Cache, family: str, pairs: PairBlock) -> Iterator[tuple[Array, Array, Sizes]]:
    """The parts of stored tiles that belong in this block, whatever block they were made for."""
    in_rows, in_columns = _Finder(pairs.rows.digests), _Finder(pairs.columns.digests)
    for key, (first, second) in cache.heads(family):
        stored = None
        for flipped in (False, True) if pairs.pairing.reversible else (False,):
            at_rows, from_rows = in_rows.find(second if flipped else first)
            at_columns, from_columns = in_columns.find(first if flipped else second)
            if len(at_rows) and len(at_columns) and (stored := stored or cache.get(family, key)):
                sizes = Sizes(*stored).transposed() if flipped else Sizes(*stored)
                yield at_rows, at_columns, sizes.take(from_rows, from_columns)


class _Finder:
    def __init__(self, digests: Array) -> None:
        self.places: dict[bytes, list[int]] = {}
        for at, digest in enumerate(digests.tolist()):
            self.places.setdefault(digest, []).append(at)

    def find(self, stored: Array) -> tuple[Array, Array]:
        """Matching positions: among our digests, and among the stored ones."""
        sources = {digest: source for source, digest in enumerate(stored.tolist())}
        pairs = [
            (at, source) for digest, source in sources.items() for at in self.places.get(digest, ())
        ]
        found = np.array(pairs, int).reshape(-1, 2)
        return found[:, 0], found[:, 1]
