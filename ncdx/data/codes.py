"""Near neighbours among 64-bit codes, in time that grows as n log n."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ncdx.interfaces import Array

CODE = np.dtype([("code", "u8"), ("doubtful", "u1", 4)])
"""The signs of a vector, first entry highest, and which of the leading bits were nearly a toss."""
_LEADING = 16
_WINDOW = 12
_CHUNK = 2048
_FLIPS = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(np.uint64)


def sign_codes(vectors: Array) -> Array:
    codes = np.zeros(len(vectors), CODE)
    codes["code"] = np.packbits(vectors > 0).view(">u8")
    sureness = np.abs(vectors[:, :_LEADING].astype(np.float32))
    codes["doubtful"] = np.argsort(sureness, axis=1, kind="stable")[:, :4]
    return codes


def spectrum_codes(squares: Array) -> Array:
    """A code for each of a stack of small square images: the signs of its slowest cosines."""
    waves, side = np.arange(9), squares.shape[1]
    basis = np.cos(np.outer(waves, np.arange(side) + 0.5) * np.pi / side)
    spectra = (basis @ squares @ basis.T).reshape(len(squares), -1)
    # The first three are alike in most photos, which have their sky at the top.
    slowest = np.argsort(np.hypot(waves[:, None], waves), axis=None, kind="stable")[3:67]
    return sign_codes(spectra[:, slowest].round(2))


def near_codes(
    asked: Array, asked_groups: Array, known: Array, known_groups: Array, radius: int, most: int
) -> Iterator[tuple[Array, Array]]:
    """In chunks, positions in `asked` and in `known`: up to `most` each, from other groups.

    The known codes are sorted. Each asked one looks around the places where it would stand with
    any of its doubtful bits flipped.
    """
    order = _worth_sorting(asked, known["code"])
    order = order[np.argsort(known["code"][order], kind="stable")]
    if not len(order):
        return
    codes, groups = known["code"][order], known_groups[order]
    windows = sliding_window_view(codes, min(max(_WINDOW, 2 * most), len(codes)))
    width = windows.shape[1]
    in_turn = np.argsort(asked["code"], kind="stable")  # so that memory is read nearly in order
    for start in range(0, len(asked), _CHUNK):
        chunk = in_turn[start : start + _CHUNK]
        own = asked[chunk]
        firsts = np.clip(np.searchsorted(codes, _probes(own)) - width // 2, 0, len(windows) - 1)
        differing = np.bitwise_count(windows[firsts] ^ own["code"][:, None, None])
        hits = np.flatnonzero(differing <= radius)
        probe, offset = np.divmod(hits, width)
        row, column = probe // len(_FLIPS), firsts.take(probe) + offset
        ranked = (row * 65 + differing.take(hits)) * len(codes) + column
        ranked = distinct(ranked[groups[column] != asked_groups[chunk[row]]])
        row, column = ranked // (65 * len(codes)), ranked % len(codes)
        kept = ranks_within(row) < most
        yield chunk[row[kept]], order[column[kept]]


def distinct(values: Array) -> Array:
    """Sorted. On whole numbers `np.unique` hashes first, which is many times slower."""
    values = np.sort(values)
    return np.compress(ranks_within(values) == 0, values)


def ranks_within(runs: Array) -> Array:
    """Each entry's place in its run of equal values."""
    positions, starts = np.arange(len(runs)), np.ones(len(runs), bool)
    starts[1:] = runs[1:] != runs[:-1]
    ranks: Array = positions - np.maximum.accumulate(positions * starts)
    return ranks


def _probes(codes: Array) -> Array:
    bits = np.uint64(1) << (63 - codes["doubtful"]).astype(np.uint64)
    probes: Array = codes["code"][:, None] ^ (bits @ _FLIPS.T)
    return probes


def _worth_sorting(asked: Array, known: Array) -> Array:
    """For one query against many photos, sorting them all would be most of the work."""
    if len(known) < 1000 * len(asked):
        return np.arange(len(known))
    shift, wanted = np.uint64(64 - _LEADING), np.zeros(1 << _LEADING, bool)
    wanted[_probes(asked) >> shift] = True
    return np.flatnonzero(wanted[(known >> shift).view(np.int64)])
