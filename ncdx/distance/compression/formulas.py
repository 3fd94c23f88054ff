"""From compressed sizes to a distance. All the formulas use the same sizes."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ncdx.interfaces import Array

Formula = Literal["ncd", "cdm", "clm", "ck1", "conditional"]
Order = Literal["mean", "min", "forward"]


def _share(part: Array, whole: Array) -> Array:
    """0 where there is no whole, as between two empty items."""
    share: Array = part / np.where(whole > 0, whole, np.inf)
    return share


def ncd(joint: Array, x: Array, y: Array) -> Array:
    """Li et al.'s normalised compression distance."""
    return _share(joint - np.minimum(x, y), np.maximum(x, y))


def cdm(joint: Array, x: Array, y: Array) -> Array:
    """Keogh et al.'s compression-based dissimilarity measure."""
    return _share(joint, x + y)


def clm(joint: Array, x: Array, y: Array) -> Array:
    """The Chen-Li metric: the share of the joint size that the two do not have in common."""
    common = x + y - joint
    return _share(joint - common, joint)


def ck1(joint: Array, x_twice: Array, y_twice: Array) -> Array:
    """Campana and Keogh's measure. It takes C(xx) and C(yy) in place of C(x) and C(y)."""
    doubled = x_twice + y_twice
    return _share(2 * joint - doubled, doubled)


def conditional(joint: Array, x: Array, y: Array) -> Array:
    """The share of the shorter item's bits that the other fails to save."""
    return _share(joint - np.maximum(x, y), np.minimum(x, y))


def weighted_sum(by_part: Array, weights: Array) -> Array:
    """Part by part, so that a pair's sum is the same in a block of any shape."""
    total = np.zeros(by_part.shape[1:])
    for part in np.flatnonzero(weights):
        total += by_part[part] * np.float32(weights[part])
    return total


FORMULAS: dict[str, Callable[[Array, Array, Array], Array]] = {
    formula.__name__: formula for formula in (ncd, cdm, clm, ck1, conditional)
}
ON_DOUBLED_SIZES = ("ck1",)
