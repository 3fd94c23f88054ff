"""What counts cost, as tables of fixed-point bits."""

from functools import lru_cache

import numpy as np

from ncdx.interfaces import Array

from .base import UNITS_PER_BIT
from .layers import Costs


def fixed_log2(values: Array) -> Array:
    units: Array = np.rint(np.log2(values) * UNITS_PER_BIT).astype(np.int64)
    return units


def cost_tables(discount: float, largest: int) -> Costs:
    """Tables that reach the count `largest`. A discount of 1/2 is escape method D."""
    return _tables(discount, 1 << max(12, largest.bit_length()))


@lru_cache(maxsize=8)
def _tables(discount: float, length: int) -> Costs:
    earlier = np.arange(1.0, length - 1)

    def log_products(factors: Array) -> Array:
        return np.concatenate([[0, 0], np.cumsum(fixed_log2(factors))])

    return Costs(
        context=log_products(earlier),
        escapes=log_products(earlier * discount),
        symbol=log_products(earlier - discount),
    )


def level_costs(order: int, alphabet: int, discount: float, largest: int) -> Costs:
    """At order 0, each escape also pays to name its symbol at the uniform order -1."""
    costs = cost_tables(discount, largest)
    if order:
        return costs
    escapes = costs.escapes[: alphabet + 1]
    naming = np.arange(len(escapes)) * fixed_log2(np.array(float(alphabet)))
    return costs._replace(escapes=escapes - naming)
