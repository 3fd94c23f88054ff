"""How much a total over test items would vary with other items and other training sets."""

import math
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array

MUTUAL_SHARE = 2 / math.pi
"""The covariance between the items of a cross-validation, as a share of their own variance.

Each of two items is tested with the other's label in the training set, so their results go
together. For a linear rule on two classes of random labels, a result is the sign of a normal sum
over the other items, and this is the share of its variance that single items explain. Nearest
neighbours come close, since about six in ten are mutual.
"""


@dataclass(frozen=True)
class Variance:
    of_items: float
    """From which items there are."""
    of_draws: float
    """From which of them were drawn for training, over and above that."""
    repeats: int

    @property
    def total(self) -> float:
        return self.of_items + self.of_draws

    def degrees_of_freedom(self, of_items: float = math.inf) -> float:
        """Satterthwaite's."""
        doubt = self.of_items**2 / of_items + self.of_draws**2 / max(1, self.repeats - 1)
        return self.total**2 / doubt if doubt else math.inf


def unit_totals(values: Array, units: Array) -> Array:
    """A row for each repeat, and a column for each unit."""
    numbers = np.unique(units, return_inverse=True)[1]
    return np.array([np.bincount(numbers, repeat) for repeat in np.atleast_2d(values)])


def variance_of_total(deviations: Array, crossed: bool, least: float = 0) -> Variance:
    """Of the mean over repeats of the sum over units, from each one's deviation from its mean.

    `crossed` says that the test items also train each other. `least` is a floor on the variance
    that one repeat would have if they did not.
    """
    repeats = len(deviations)
    averaged = float(np.sum(deviations.mean(axis=0) ** 2))
    single = float(np.sum(deviations**2)) / repeats
    shortfall = max(0, least - single)
    if crossed:
        # Repeats average out the luck of the folds, but not what the items do to each other.
        return Variance(averaged + shortfall + MUTUAL_SHARE * (single + shortfall), 0, repeats)
    if repeats == 1:
        return Variance(averaged + shortfall, 0, repeats)
    # What a draw does to each unit separately is in `averaged` already.
    shared = deviations.sum(axis=1).var(ddof=1) - deviations.var(axis=0, ddof=1).sum()
    return Variance(averaged + shortfall, max(0, float(shared)) / repeats, repeats)
