"""Whether two methods differ, on the same test items."""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import betainc, stdtr

from ncdx.interfaces import Array

from .error_rates import critical_t, mcnemar
from .predictions import Predictions, shared_units
from .variance import Variance, unit_totals, variance_of_total

_QUERY_AND_TARGET = 4
"""An item moves the mean as a query, and up to as much again as the others' target. Twice the
effect is four times the variance."""


@dataclass(frozen=True)
class Difference:
    difference: float
    """The first less the second, with its 95% interval."""
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Comparison(Difference):
    p_mcnemar: float
    """The plain test, which takes the items as independent. It is of the first repeat."""
    only_a: int
    """How many items only the first method gets wrong, in the first repeat."""
    only_b: int


def compare(a: Predictions, b: Predictions) -> Comparison:
    """Error rates, over as many repeats as both have."""
    units, repeats = shared_units([a, b]), min(len(a.wrong), len(b.wrong))
    differences = a.wrong[:repeats].astype(int) - b.wrong[:repeats]
    totals = unit_totals(differences, units)
    # About zero, as under the null.
    variance = variance_of_total(totals, a.crossed)
    plain = mcnemar(a.wrong[0], b.wrong[0], units)
    one_split = not a.crossed and bool((differences == differences[0]).all())
    p_value = plain if one_split else _sign_test(totals.mean(axis=0), variance)
    mean = float(differences.mean())
    half = _half_width(mean, p_value, variance, len(units))
    only_a, only_b = (int(np.sum(differences[0] == sign)) for sign in (1, -1))
    low, high = max(-1, mean - half), min(1, mean + half)
    return Comparison(mean, low, high, p_value, plain, only_a, only_b)


def compare_scores(a: Array, b: Array, units: Array | None = None) -> Difference:
    """Mean scores of queries that are also each other's targets, such as average precisions."""
    differences = np.asarray(a, float) - np.asarray(b, float)
    units = np.arange(len(differences)) if units is None else np.asarray(units)
    mean, count = float(differences.mean()), len(np.unique(units))
    deviations = unit_totals(differences - mean, units)
    variance = _QUERY_AND_TARGET * float(np.sum(deviations**2)) * count / max(1, count - 1)
    if count < 2 or not differences.any():
        return Difference(mean, mean, mean, 1.0)
    error = math.sqrt(variance) / len(differences)
    half = critical_t(count - 1) * error
    # However alike the differences are, they could all have one sign by chance.
    p_value = max(2 * stdtr(count - 1, -abs(mean) / error) if error else 0, 0.5 ** (count - 1))
    return Difference(mean, mean - half, mean + half, float(p_value))


def _sign_test(differences: Array, variance: Variance) -> float:
    """McNemar's test, on as many independent disagreements as would give that variance."""
    total, disagreement = abs(differences.sum()), abs(differences).sum()
    if total < 1e-9:
        return 1.0
    step = variance.total / disagreement
    more, fewer = (disagreement + total) / 2 / step, (disagreement - total) / 2 / step
    p_value = 2 * betainc(more, fewer + 1, 0.5)
    if variance.of_draws:  # which a few repeats tell only roughly
        score = total / math.sqrt(variance.total)
        p_value = max(p_value, 2 * stdtr(variance.degrees_of_freedom(), -score))
    return float(min(1, p_value))


def _half_width(mean: float, p_value: float, variance: Variance, items: int) -> float:
    """Of the interval, which holds zero whenever the test finds no difference."""
    # Two methods that always agreed may still differ on about one item.
    half = critical_t(variance.degrees_of_freedom()) * math.sqrt(max(1, variance.total)) / items
    return max(half, abs(mean)) if p_value >= 0.05 else half
