"""The code lengths of a quantised picture, alone and given a reference that is laid over it.

Pixels go in raster order. Each one's distribution depends only on the pixels before it, the
reference, and a header of whole numbers, which is paid for. So an arithmetic coder can use it.
"""

from typing import NamedTuple

import numpy as np

from ncdx.filters import likeness, softened
from ncdx.interfaces import Array

_BEFORE = ((0, -1), (-1, 0), (-1, -1), (-1, 1), (0, -2), (-2, 0))
_NEARNESS = np.array([0.26, 0.26, 0.14, 0.14, 0.1, 0.1])
_WEIGHT_UNIT = 32
_MOST_BLURS = 12
_KNOTS = np.linspace(0, 255, 9)
_FINEST_STEP, _COARSEST_STEP = 2, 10


class Forecast(NamedTuple):
    """Student's t with two degrees of freedom for each pixel, in steps of the quantiser."""

    centre: Array
    scale: Array

    def chance(self, symbols: Array) -> Array:
        gap = np.abs(symbols - self.centre).astype(float)
        low, high = (gap - 0.5) / self.scale, (gap + 0.5) / self.scale
        mass: Array = (high / np.sqrt(2 + high * high) - low / np.sqrt(2 + low * low)) / 2
        return np.maximum(mass, 1e-15)


class Alone(NamedTuple):
    """A picture, with its code when there is no reference."""

    plane: Array
    step: int
    symbols: Array
    weights: Array
    chances: Array
    bits: float


class Header(NamedTuple):
    """How to forecast from a reference."""

    tones: Array
    """What to add to the reference's grey levels at each knot, in halves."""
    weights: Array
    doubt: int
    """The least scale of a forecast is 2 ** (-doubt / 2)."""


def integer_bits(*numbers: Array | int) -> float:
    """The length of signed exponential Golomb codes."""
    values = np.concatenate([np.ravel(each) for each in numbers])
    return float(np.sum(2 * np.floor(np.log2(2 * np.abs(values) + 1)) + 1))


def coded_alone(plane: Array) -> Alone:
    """The step follows the contrast, so that a dim copy has about as many bits as a bright one."""
    roughness = np.abs(plane - _before(plane, plane[0, 0])[:2].mean(axis=0)).mean()
    step = int(np.clip(np.rint(0.8 * roughness), _FINEST_STEP, _COARSEST_STEP))
    exact = (plane - np.rint(plane[0, 0])) / np.float32(step)
    symbols = np.rint(exact)
    earlier = _before(symbols)
    sample = _sample(np.arange(plane.size))
    clues = (earlier[1:] - earlier[0]).reshape(len(earlier) - 1, -1)[:, sample]
    weights = _fitted(clues, (exact - earlier[0]).take(sample), np.float32(1))
    chances = own_forecast(symbols, weights).chance(symbols)
    header = integer_bits(np.array(plane.shape), step, round(plane[0, 0]), weights)
    return Alone(plane, step, symbols, weights, chances, header - float(np.log2(chances).sum()))


def own_forecast(symbols: Array, weights: Array) -> Forecast:
    earlier = _before(symbols)
    centre = earlier[0] + _weighted(weights / _WEIGHT_UNIT, earlier[1:] - earlier[0])
    surprise = _weighted(_NEARNESS, _before(np.abs(symbols - centre)))
    return Forecast(centre, 0.06 + 0.72 * surprise)


def blurred_like(plane: Array, reference: Array) -> tuple[Array, int]:
    """The reference, blurred for as long as that brings its detail nearer, and how many times."""
    wanted, best, passes = plane - softened(plane), -1.0, -1
    kept = reference
    while passes < _MOST_BLURS:
        softer = softened(reference)
        fit = likeness(reference - softer, wanted)
        if fit <= best:
            break
        kept, best, passes, reference = reference, fit, passes + 1, softer
    return kept, max(passes, 0)


def coded_given(picture: Alone, reference: Array) -> tuple[Array, float]:
    """Each pixel's bits, and the header's. The reference is NaN where it has nothing to say."""
    header = fitted_header(picture, reference)
    forecast = referred_forecast(picture, reference, header)
    chances = forecast.chance(picture.symbols)
    trust = trust_in(chances, picture.chances, reference)
    spent = -np.log2(trust * chances + (1 - trust) * picture.chances)
    return spent, integer_bits(np.diff(header.tones, prepend=0), header.weights, header.doubt)


def trust_in(referred: Array, own: Array, reference: Array) -> Array:
    """The weight of the reference's forecast: how much better it did on the pixels just before."""
    inside = np.isfinite(reference)
    lead = np.where(inside, np.clip(np.log(referred / own), -3, 3), 0).astype(np.float32)
    nearby = _weighted(_NEARNESS, _before(lead))
    wider = _weighted(_NEARNESS, _before(nearby))
    trust: Array = inside / (1 + np.exp(-np.clip(1 + 2 * nearby + 4 * wider, -8, 8)))
    return trust


def fitted_header(picture: Alone, reference: Array) -> Header:
    sample = _sample(np.flatnonzero(np.isfinite(reference)))
    worth = _resemblance(picture.plane, reference).take(sample) ** 4 + 1e-3
    tones = _tone_curve(reference.take(sample), picture.plane.take(sample), worth)
    toned, clues = _clues(picture, reference, tones)
    wanted = (_in_steps(picture, picture.plane) - toned).take(sample)
    clues = clues.reshape(len(clues), -1)[:, sample]
    weights = _fitted(clues, wanted, worth)
    misses = np.abs(wanted - _weighted(weights / _WEIGHT_UNIT, clues))
    typical = np.partition(misses, len(misses) // 2)[len(misses) // 2]
    return Header(tones, weights, round(-2 * np.log2(0.7 * typical + 0.002)))


def referred_forecast(picture: Alone, reference: Array, header: Header) -> Forecast:
    toned, clues = _clues(picture, reference, header.tones)
    centre = toned + _weighted(header.weights / _WEIGHT_UNIT, clues)
    # A miss within half a step may be the quantiser's alone.
    misses = np.maximum(np.abs(picture.symbols - centre) - 0.5, 0) * np.isfinite(reference)
    surprise = _weighted(_NEARNESS, _before(misses))
    return Forecast(centre, 2 ** (-header.doubt / 2) + 1.1 * surprise)


def _in_steps(picture: Alone, levels: Array) -> Array:
    steps: Array = (levels - np.rint(picture.plane[0, 0])) / np.float32(picture.step)
    return steps


def _clues(picture: Alone, reference: Array, tones: Array) -> tuple[Array, Array]:
    """The reference in the picture's tones, and what tells how the picture departs from it.

    These are the departures just before, and the reference's curvature, which undoes a blur.
    """
    levels = reference + np.interp(reference, _KNOTS, tones / 2).astype(np.float32)
    toned = _in_steps(picture, levels)
    around = np.pad(toned, 1, mode="edge")
    curvatures = [
        around[1:-1, :-2] + around[1:-1, 2:] - 2 * toned,
        around[:-2, 1:-1] + around[2:, 1:-1] - 2 * toned,
        around[:-2, :-2] + around[2:, 2:] + around[:-2, 2:] + around[2:, :-2] - 4 * toned,
    ]
    clues = np.concatenate([_before(picture.symbols - toned), curvatures])
    clues[np.isnan(clues)] = 0
    return np.where(np.isnan(toned), np.float32(0), toned), clues


def _sample(positions: Array) -> Array:
    return positions[:: len(positions) // 2500 + 1]


def _resemblance(plane: Array, reference: Array) -> Array:
    """Near 1 where the two have the same detail, and 0 under a caption. It only guides the fit."""
    ours, theirs = (each - softened(softened(each)) for each in (plane, reference))
    theirs[np.isnan(theirs)] = 0
    shared, own, other = (softened(softened(each)) for each in (ours * theirs, ours**2, theirs**2))
    resemblance: Array = np.maximum(0, 2 * shared + 0.02) / (own + other + 0.04)
    return resemblance


def _tone_curve(reference: Array, picture: Array, worth: Array) -> Array:
    """A broken line through the knots, little moved by pixels that differ altogether."""
    change = picture - reference
    hats = np.maximum(0, 1 - np.abs(np.clip(reference, 0, 255) - _KNOTS[:, None]) / _KNOTS[1])
    slopes, bends = (np.diff(np.eye(len(_KNOTS)), order, axis=0) for order in (1, 2))
    stiffness = 0.01 * slopes.T @ slopes + 0.5 * bends.T @ bends
    weights = worth
    for _ in range(3):
        weighted = hats * (weights / weights.mean())
        tones = np.linalg.solve(weighted @ hats.T + stiffness, weighted @ change)
        weights = worth / (4 + (change - tones @ hats) ** 2)
    return _whole(2 * tones)


def _fitted(clues: Array, wanted: Array, worth: Array | np.float32) -> Array:
    """Whole-number weights by least squares, reweighted so that large misses count for less."""
    misses = wanted
    for _ in range(3):
        usual = np.sum(worth * np.abs(misses)) / np.sum(worth * np.ones_like(misses))
        weighted = clues * (worth / (0.1 + usual + np.abs(misses)) ** 2)
        normal = (weighted @ clues.T).astype(float)
        damping = np.diag(1e-4 * normal.diagonal() + 0.1)
        weights = np.linalg.solve(normal + damping, weighted @ wanted)
        misses = wanted - weights.astype(np.float32) @ clues
    return _whole(weights * _WEIGHT_UNIT)


def _whole(values: Array) -> Array:
    rounded: Array = np.rint(values).astype(int)
    return rounded


def _before(plane: Array, outside: float = 0) -> Array:
    """A layer for each of a pixel's nearest predecessors."""
    height, width = plane.shape
    padded = np.full((height + 2, width + 3), outside, np.float32)
    padded[2:, 2:-1] = plane
    # Past the sides, the end of the row above stands in; above the top, the pixel to the left.
    padded[3:, :2] = plane[:-1, :1]
    padded[2:, -1] = plane[:, -1]
    layers = np.stack(
        [padded[2 + dy : 2 + dy + height, 2 + dx : 2 + dx + width] for dy, dx in _BEFORE]
    )
    layers[1:, 0] = layers[0, 0]
    layers[-1, 1:2] = layers[1, 1:2]
    return layers


def _weighted(weights: Array, layers: Array) -> Array:
    total: Array = weights.astype(np.float32) @ layers.reshape(len(layers), -1)
    return total.reshape(layers.shape[1:])
