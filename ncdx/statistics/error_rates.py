"""Error rates and their comparison. Items of one group stand or fall together throughout."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ncdx.interfaces import Array

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 4000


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


def rate(values: Array, groups: Array) -> Rate:
    """The mean of values in [0, 1], such as mistakes, with a 95% interval.

    It is Wilson's interval, widened where groups have several items to cover a bootstrap that
    resamples whole groups.
    """
    numbers = np.unique(groups, return_inverse=True)[1]
    sizes, totals = np.bincount(numbers), np.bincount(numbers, values)
    count, mean = len(sizes), float(totals.sum() / len(values))
    spread = np.sqrt(np.sum((totals - mean * sizes) ** 2) * count / max(1, count - 1))
    # With no mistake (or no success) to resample, the groups are all the evidence there is.
    low, high = wilson(mean, count if mean in (0, 1) else len(values))
    if count < len(values):
        kinds, often = np.unique(np.column_stack([totals, sizes]), axis=0, return_counts=True)
        drawn = np.random.default_rng(0).multinomial(count, often / count, _RESAMPLES) @ kinds
        bounds = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
        low, high = min(low, float(bounds[0])), max(high, float(bounds[1]))
    return Rate(mean, float(spread / len(values)), low, high)


def mcnemar(wrong_a: Array, wrong_b: Array, groups: Array) -> float:
    """The exact two-sided p-value that two classifiers err equally (Lan and Harvey, eq. 12).

    Under the null, each group's difference in mistakes is as likely to have either sign. With one
    item a group, that is McNemar's binomial test.
    """
    from scipy.stats import binom

    numbers = np.unique(groups, return_inverse=True)[1]
    differences = np.bincount(numbers, wrong_a.astype(int) - wrong_b).astype(int)
    # The distribution of the total of the differences that favour one classifier.
    chances = np.ones(1)
    for size, count in zip(
        *np.unique(abs(differences[differences != 0]), return_counts=True), strict=True
    ):
        one_size = np.zeros(size * count + 1)
        one_size[::size] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = np.convolve(chances, one_size)
    if differences.sum() == 0:
        return 1.0
    fewer = min(differences[differences > 0].sum(), -differences[differences < 0].sum())
    return float(min(1, 2 * chances[: fewer + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment for testing them all."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(scaled))
    return [float(value) for value in adjusted]


def chance(items: int, classes: int, seed: int, trials: int = 100_000) -> dict[str, float]:
    """The error rates of guessing uniformly, simulated as by Lan and Harvey."""
    rates = np.random.default_rng(seed).binomial(items, 1 - 1 / classes, trials) / items
    return {name: float(getattr(rates, name)()) for name in ("mean", "std", "min", "max")}
