"""About a kilobyte for each image, from which its possible copies are found."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ncdx.data.codes import CODE, near_codes, ranks_within, sign_codes, spectrum_codes
from ncdx.filters import resized
from ncdx.interfaces import Array, Sketch

_POINTS = 64
KEY = np.dtype(
    [
        ("frames", CODE, 8),  # the whole picture, in each turn and reflection
        ("points", CODE, _POINTS),
        ("poses", "f2", (_POINTS, 4)),  # place and axis; the axis is 0 where there is no point
        ("mirrored", "?", _POINTS),
        ("look", "u1", 64),
    ],
)
_FRAME_RADIUS, _POINT_RADIUS = 12, 16
_LEAST_SUPPORT = 2.0


def image_key(sketch: Sketch) -> Array:
    key, count = np.zeros((), KEY), min(_POINTS, len(sketch.places))
    frame = resized(sketch.picture, (32, 32))
    turns = [np.rot90(side, quarters) for side in (frame, frame.T) for quarters in range(4)]
    key["frames"] = spectrum_codes(np.stack(turns))
    key["points"][:count] = sign_codes(sketch.descriptors[:count])
    poses = np.stack([sketch.places, sketch.axes], axis=1).astype(np.complex64)
    key["poses"][:count] = poses[:count].view(np.float32)
    key["mirrored"][:count] = sketch.mirrored[:count]
    key["look"] = _look(sketch.picture)
    return key


def proposals(
    asked: Array, asked_groups: Array, known: Array, known_groups: Array, most: int
) -> Array:
    """Rows of a position in `asked` and one in `known`, of different groups, best first."""
    sides = asked, asked_groups, known, known_groups
    votes = [_frame_votes(*sides, max(1, most // 2)), _point_votes(*sides, max(3, most - 1))]
    pairs, numbers = np.unique(np.concatenate([pair for pair, _ in votes]), return_inverse=True)
    support = np.bincount(numbers, np.concatenate([weight for _, weight in votes]))
    rows, columns = np.divmod(pairs, len(known))
    order = np.lexsort((-support, rows))
    kept = order[(ranks_within(rows[order]) < most) & (support[order] >= _LEAST_SUPPORT)]
    kept = kept[np.argsort(-support[kept], kind="stable")]
    return np.stack([rows[kept], columns[kept]], axis=1)


def look_gaps(key: Array, known: Array) -> Array:
    """From 0 to 1: how unlike each known image is in tone and texture, as a Hellinger distance."""
    gaps = known["look"].astype(np.float32) - key["look"]
    distances: Array = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / 5) / 255
    return distances


def _look(picture: Array) -> Array:
    """The roots of the shares of 16 tones, and of 24 kinds of slope at two scales."""
    shares = [np.bincount(picture.ravel() >> 4, minlength=16) / picture.size / 2]
    for reduction in (1, 3):
        plane = np.asarray(Image.fromarray(picture).reduce(reduction), np.float32)
        across, down = np.diff(plane, axis=1)[:-1], np.diff(plane, axis=0)[:, :-1]
        directions = np.rint(np.arctan2(down, across) * (6 / np.pi)).astype(np.int8) % 6
        steepness = np.abs(across) + np.abs(down)
        kinds = directions + sum(np.uint8(6) * (steepness > least) for least in (4, 14, 40))
        shares.append(np.bincount(kinds.ravel(), minlength=24) / max(1, kinds.size))
    look: Array = np.rint(255 * np.sqrt(np.concatenate(shares)))
    return look


def _joined(chunks: Sequence[Sequence[Array]], parts: int) -> list[Array]:
    return [
        np.concatenate([chunk[at] for chunk in chunks] or [np.zeros(0, int)]) for at in range(parts)
    ]


def _frame_votes(
    asked: Array, asked_groups: Array, known: Array, known_groups: Array, most: int
) -> tuple[Array, Array]:
    """Pairs, each as one number, and their weights."""
    turns, upright = asked["frames"].ravel(), known["frames"][:, 0]
    found = near_codes(turns, asked_groups.repeat(8), upright, known_groups, _FRAME_RADIUS, most)
    rows, columns = _joined(list(found), 2)
    differing = np.bitwise_count(turns["code"][rows] ^ upright["code"][columns])
    return rows // 8 * len(known) + columns, _LEAST_SUPPORT + 2.0 * (_FRAME_RADIUS - differing)


def _point_votes(
    asked: Array, asked_groups: Array, known: Array, known_groups: Array, most: int
) -> tuple[Array, Array]:
    """A vote for every two matches of points that imply the same way of laying a pair together."""
    ours, theirs = (np.flatnonzero(keys["poses"][..., 2:].view("u4")) for keys in (asked, known))
    matches = near_codes(
        asked["points"].ravel()[ours],
        asked_groups[ours // _POINTS],
        known["points"].ravel()[theirs],
        known_groups[theirs // _POINTS],
        _POINT_RADIUS,
        most,
    )
    placed = [_placed(asked, ours[rows], known, theirs[columns]) for rows, columns in matches]
    pairs, flipped, starts, ends, turns = _joined(placed, 5)
    order = np.lexsort((flipped, pairs))
    pairs, flipped, starts, ends, turns = (
        each[order] for each in (pairs, flipped, starts, ends, turns)
    )
    voted, weights = [], []
    for gap in (1, 2, 3):
        one = np.flatnonzero((pairs[gap:] == pairs[:-gap]) & (flipped[gap:] == flipped[:-gap]))
        other = one + gap
        reach = (turns[one] + turns[other]) / 2 * (starts[other] - starts[one])
        agree = np.abs(ends[other] - ends[one] - reach) < 0.01 + 0.15 * np.abs(reach)
        agree &= (np.abs(turns[one] / turns[other] - 1) < 0.3) & (np.abs(reach) > 0.05)
        voted.append(pairs[one[agree]])
        weights.append(np.full(agree.sum(), 1.0))
    return np.concatenate(voted), np.concatenate(weights)


def _placed(asked: Array, ours: Array, known: Array, theirs: Array) -> list[Array]:
    """The matches that would leave the two pictures mostly over each other, and how."""
    our_at, their_at = np.divmod(ours, _POINTS), np.divmod(theirs, _POINTS)
    flipped = asked["mirrored"][our_at] != known["mirrored"][their_at]
    our_poses = asked["poses"][our_at].astype(np.float32).view(np.complex64)
    starts, our_axes = np.where(flipped[:, None], our_poses.conj(), our_poses).T
    ends, their_axes = known["poses"][their_at].astype(np.float32).view(np.complex64).T
    turns = their_axes / our_axes
    zooms = np.abs(turns)
    kept = (zooms > 0.45) & (zooms < 2.2) & (np.abs(ends - turns * starts) < 0.4 * np.sqrt(zooms))
    pairs = our_at[0] * len(known) + their_at[0]
    return [each[kept] for each in (pairs, flipped, starts, ends, turns)]
