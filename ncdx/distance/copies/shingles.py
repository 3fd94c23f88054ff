"""A sample of a string's substrings, from which its possible copies and excerpts are found."""

import math
from collections.abc import Sequence

import numpy as np

from ncdx.data.codes import distinct, ranks_within
from ncdx.interfaces import Array

_LENGTH = 24
_CHUNK = 1 << 18
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_LEAST_SHARE = 0.05


def shingles(data: bytes) -> Array:
    """Hashes of the substrings whose first eight bytes hash low.

    The choice depends on content and not on position, so an excerpt has the hashes of its part.
    """
    count = len(data) - _LENGTH + 1
    if count < 1:
        return np.zeros(0, np.uint64)
    words = np.ndarray(len(data) - 7, "<u8", data, strides=1)
    cutoff, found = np.uint64(int(_rate(len(data)) * 2**64)), []
    for start in range(0, count, _CHUNK):
        anchors = ~words[start : min(count, start + _CHUNK)] * _MIXERS[0]
        chosen = start + np.flatnonzero(anchors < cutoff)
        mixed = words[chosen[:, None] + np.arange(0, _LENGTH, 8)] * _MIXERS
        found.append(distinct((mixed ^ mixed >> np.uint64(29)) @ _MIXERS))
    return distinct(np.concatenate(found))


def proposals(
    hashes: Sequence[Array], lengths: Array, groups: Array, asked: Array, most: int
) -> Array:
    """Rows of one of `asked` and a string of another group that shares much, best first."""
    counts = np.array([len(each) for each in hashes])
    pairs, shared = np.unique(_sharing(hashes, counts, groups, asked, most), return_counts=True)
    rows, columns = np.divmod(pairs, len(hashes))
    # Of the shorter string's hashes, only some would have been kept by the longer one.
    rates = np.array([_rate(length) for length in lengths])
    comparable = np.minimum(rates[rows], rates[columns]) * np.minimum(
        counts[rows] / rates[rows], counts[columns] / rates[columns]
    )
    share = shared / np.maximum(1, comparable)
    order = np.lexsort((-share, rows))
    kept = order[(ranks_within(rows[order]) < most) & (share[order] >= _LEAST_SHARE)]
    kept = kept[np.argsort(-share[kept], kind="stable")]
    return np.stack([rows[kept], columns[kept]], axis=1)


def _rate(length: int) -> float:
    return min(0.25, 4 / math.sqrt(max(1, length)))


def _sharing(
    hashes: Sequence[Array], counts: Array, groups: Array, asked: Array, most: int
) -> Array:
    """A number for a pair, each time that it shares a hash. A common hash pairs only a few."""
    values = np.concatenate(hashes)
    order = np.argsort(values, kind="stable")
    values, owners = values[order], np.repeat(np.arange(len(hashes)), counts)[order]
    is_asked, pairs = np.isin(np.arange(len(hashes)), asked), []
    for gap in range(1, most + 1):
        at = np.flatnonzero(values[gap:] == values[:-gap])
        for ours, theirs in ((owners[at], owners[at + gap]), (owners[at + gap], owners[at])):
            wanted = is_asked[ours] & (groups[ours] != groups[theirs])
            pairs.append(ours[wanted] * len(hashes) + theirs[wanted])
        if not len(at):
            break
    return np.concatenate(pairs)
