"""Key points: blobs in scale space, described alike however they are turned or mirrored."""

from functools import cache, lru_cache

import numpy as np

from ncdx.filters import resized
from ncdx.interfaces import DESCRIPTOR_LENGTH, Array

from .pictures import fitted, side_of

_SIDE = 112
_FINEST, _LEVELS, _STEP = 1.15, 9, 2 ** (1 / 3)
_MOST, _CELLS = 80, 5
_FAINTEST = 0.1  # in grey levels
_RINGS, _SPOKES, _RADIUS = 7, 24, 5.0
_HARMONICS = 9


def key_points(picture: Array) -> tuple[Array, Array, Array, Array]:
    """Places, axes, mirroring and descriptors, as `Sketch` defines them."""
    shape = fitted(picture.shape, _SIDE)
    plane = resized(picture, shape) - np.float32(128)
    levels = _blurs(shape[0]) @ plane @ _blurs(shape[1]).transpose(0, 2, 1)
    level, row, column = _blobs(levels[1:] - levels[:-1])
    radii = _RADIUS * _FINEST * _STEP**level
    places = column + 1j * row
    patches = _polar_patches(levels, np.rint(level).astype(int) - 1, places, radii)
    directions, mirrored, descriptors = _described(patches)
    centre, unit = complex(shape[1] - 1, shape[0] - 1) / 2, side_of(shape)
    return (
        ((places - centre) / unit).astype(np.complex64),
        (directions * radii / unit).astype(np.complex64),
        mirrored,
        descriptors,
    )


@lru_cache(maxsize=64)
def _blurs(length: int) -> Array:
    """A Gaussian blur for each level, as a matrix: one product is faster than any filter here."""
    sigmas = _FINEST * _STEP ** np.arange(_LEVELS)
    spread = np.arange(length) / sigmas[:, None]
    by_gap = np.where(spread < 5, np.exp(-(spread**2) / 2), 0).astype(np.float32)
    weights = by_gap[:, np.abs(np.arange(length)[:, None] - np.arange(length))]
    return np.ascontiguousarray(weights / weights.sum(axis=2, keepdims=True))


def _blobs(differences: Array) -> Array:
    """The level, row and column of the strongest extremes, between the samples."""
    strength = np.abs(differences)
    highest = np.maximum(np.maximum(strength[:-2], strength[2:]), strength[1:-1])
    highest = np.maximum(np.maximum(highest[:, :-2], highest[:, 2:]), highest[:, 1:-1])
    highest = np.maximum(np.maximum(highest[..., :-2], highest[..., 2:]), highest[..., 1:-1])
    is_peak = strength[1:-1, 1:-1, 1:-1] >= np.maximum(highest, _FAINTEST)
    peaks = np.array(np.unravel_index(np.flatnonzero(is_peak), is_peak.shape)) + 1
    flat, at = strength.ravel(), np.ravel_multi_index(tuple(peaks), strength.shape)
    strides = np.array(strength.strides)[:, None] // strength.itemsize
    before, after = flat[at - strides], flat[at + strides]
    bends = np.maximum(2 * flat[at] - before - after, 1e-6)
    down = int(strides[1, 0])
    twist = (
        flat[at + down + 1] + flat[at - down - 1] - flat[at + down - 1] - flat[at - down + 1]
    ) / 4
    roundness = (bends[1] * bends[2] - twist**2) / (bends[1] + bends[2]) ** 2
    kept = np.flatnonzero(roundness > 0.06)  # a point on a straight edge could slide along it
    worth = (flat[at] * np.sqrt(np.abs(roundness)) * _STEP ** peaks[0])[kept]
    chosen = kept[_spread(peaks[1:, kept], worth, strength.shape[1:])]
    located: Array = (peaks + (after - before) / (2 * bends))[:, chosen]
    return located


def _spread(positions: Array, worth: Array, shape: tuple[int, ...]) -> Array:
    """The best of each part of the picture in turn, so that a caption cannot take them all."""
    row, column = positions * _CELLS // np.array(shape)[:, None]
    cells = row * _CELLS + column
    order = np.lexsort((-worth, cells))
    rank = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.lexsort((-worth[order], rank))[:_MOST]]


@cache
def _disc() -> Array:
    rings = (np.arange(_RINGS) + 0.7) / _RINGS
    return np.outer(rings, np.exp(2j * np.pi * np.arange(_SPOKES) / _SPOKES))


def _polar_patches(levels: Array, level: Array, places: Array, radii: Array) -> Array:
    _, height, width = levels.shape
    spots = (places[:, None] + radii[:, None] * _disc().ravel()).astype(np.complex64)
    x, y = np.clip(spots.real, 0, width - 1.001), np.clip(spots.imag, 0, height - 1.001)
    left, top = np.floor(x), np.floor(y)
    at = (top * width + left).astype(np.intp) + np.maximum(level, 0)[:, None] * height * width
    corners = [levels.take(at + offset) for offset in (0, 1, width, width + 1)]
    upper = corners[0] + (x - left) * (corners[1] - corners[0])
    lower = corners[2] + (x - left) * (corners[3] - corners[2])
    patches: Array = upper + (y - top) * (lower - upper)
    return patches


@cache
def _basis() -> tuple[Array, Array]:
    """Circular harmonics that whiten a patch of a typical photo, strongest first, and their orders.

    They are the principal components of a field whose differences grow with distance.
    """
    disc = _disc()
    window = np.sqrt(np.abs(disc[:, 0])) * np.exp(-(np.abs(disc[:, 0]) ** 2))
    covariance = -np.hypot(np.abs(disc[:, None, :1] - disc), 0.1)
    by_harmonic = np.fft.fft(covariance).real
    centring = np.eye(_RINGS) - window**2 / np.sum(window**2)
    found = []
    for order in range(_HARMONICS):
        weighting = window[:, None] * (centring if order == 0 else np.eye(_RINGS))
        variances, vectors = np.linalg.eigh(weighting @ by_harmonic[..., order] @ weighting.T)
        wave = np.exp(-2j * np.pi * order * np.arange(_SPOKES) / _SPOKES)
        for variance, radial in zip(variances, vectors.T @ weighting, strict=True):
            if variance > 1e-9:
                signed = radial * np.sign(radial[-1]) / variance**0.4
                found.append((variance, order, np.outer(signed, wave).ravel()))
    found.sort(key=lambda each: -each[0])
    _, orders, functions = zip(*found[:DESCRIPTOR_LENGTH], strict=True)
    return np.array(functions, np.complex64).T, np.array(orders)


def _described(patches: Array) -> tuple[Array, Array, Array]:
    functions, orders = _basis()
    coefficients = patches @ functions
    slope, bend = np.argmax(orders == 1), np.argmax(orders == 2)
    angles = -np.angle(coefficients[:, slope])
    upright = coefficients * np.exp(1j * angles[:, None] * orders)
    mirrored = upright[:, bend].imag < 0
    upright[mirrored] = upright[mirrored].conj()
    # Left out: what turning and mirroring have fixed, and all but one sign of the blob itself.
    informative = np.stack([np.ones(len(orders), bool), orders > 0], axis=1)
    informative[slope] = informative[bend, 1] = False
    informative[np.flatnonzero(orders == 0)[1], 0] = False
    parts = np.stack([upright.real, upright.imag], axis=2)[:, informative][:, :DESCRIPTOR_LENGTH]
    lengths = np.linalg.norm(parts, axis=1, keepdims=True) + 1e-9
    descriptors = np.clip(np.rint(parts * (256 / lengths)), -127, 127).astype(np.int8)
    return np.exp(1j * angles), mirrored, descriptors
