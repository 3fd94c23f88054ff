"""Error rates and their comparison. Items of one group stand or fall together throughout."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln, stdtrit

from ncdx.interfaces import Array

from .variance import MUTUAL_SHARE, unit_totals, variance_of_total

_Z = NormalDist().inv_cdf(0.975)


class Rate(NamedTuple):
    value: float
    standard_error: float
    low: float
    high: float


def wilson(share: float, count: float) -> tuple[float, float]:
    """The 95% Wilson score interval."""
    middle = share + _Z**2 / (2 * count)
    spread = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = np.clip(np.array([middle - spread, middle + spread]) / (1 + _Z**2 / count), 0, 1)
    return float(min(low, share)), float(max(high, share))


def rate(values: Array, groups: Array, crossed: bool = False) -> Rate:
    """The mean of values in [0, 1], such as mistakes, with a 95% interval.

    `values` may have a row for each repeat. `crossed` says that the items also train each other.
    It is Wilson's interval, for as many independent items as would give the same variance.
    """
    totals, sizes = unit_totals(values, groups), np.unique(groups, return_counts=True)[1]
    items, units, mean = len(groups), len(sizes), float(np.mean(values))
    binomial = items * mean * (1 - mean)
    deviations = totals - mean * sizes
    unbiased = units / max(1, units - 1)
    error = math.sqrt(variance_of_total(deviations, crossed).total * unbiased) / items
    if not binomial:
        # With no mistake (or no success) to compare, the groups are all the evidence there is.
        return Rate(mean, error, *wilson(mean, units / (1 + crossed * MUTUAL_SHARE)))
    grouped = 1 < units < items
    variance = variance_of_total(deviations * math.sqrt(unbiased) ** grouped, crossed, binomial)
    freedom = variance.degrees_of_freedom(units - 1 if grouped else math.inf)
    independent = items * binomial / variance.total * (_Z / critical_t(freedom)) ** 2
    return Rate(mean, error, *wilson(mean, independent))


def critical_t(freedom: float) -> float:
    """The half-width of Student's 95% interval, in standard errors."""
    if freedom == math.inf:
        return _Z
    return float(stdtrit(freedom, 0.975))


def mcnemar(wrong_a: Array, wrong_b: Array, groups: Array) -> float:
    """The exact two-sided p-value that two classifiers err equally (Lan and Harvey, eq. 12).

    Under the null, each group's difference in mistakes is as likely to have either sign. With one
    item a group, that is McNemar's binomial test.
    """
    differences = unit_totals(wrong_a.astype(int) - wrong_b, groups)[0].astype(int)
    # The distribution of the total of the differences that favour one classifier.
    chances = np.ones(1)
    for size, count in zip(
        *np.unique(abs(differences[differences != 0]), return_counts=True), strict=True
    ):
        one_size = np.zeros(size * count + 1)
        one_size[::size] = _chances_of_heads(count)
        chances = np.convolve(chances, one_size)
    if differences.sum() == 0:
        return 1.0
    fewer = min(differences[differences > 0].sum(), -differences[differences < 0].sum())
    return float(min(1, 2 * chances[: fewer + 1].sum()))


def _chances_of_heads(tosses: int) -> Array:
    """The binomial law, without the slow import of scipy.stats."""
    log_factorials = gammaln(np.arange(tosses + 1) + 1)
    log_ways = log_factorials[-1] - log_factorials - log_factorials[::-1]
    chances: Array = np.exp(log_ways - tosses * math.log(2))
    return chances


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment for testing them all."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(scaled))
    return [float(value) for value in adjusted]


@lru_cache
def chance(items: int, classes: int, seed: int, trials: int = 100_000) -> Mapping[str, float]:
    """The error rates of guessing uniformly, simulated as by Lan and Harvey."""
    rates = np.random.default_rng(seed).binomial(items, 1 - 1 / classes, trials) / items
    return {name: float(getattr(rates, name)()) for name in ("mean", "std", "min", "max")}
