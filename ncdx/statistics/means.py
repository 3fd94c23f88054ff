"""Tests on means. A statistic that does not exist, for want of variance, is None."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import fdtrc, stdtrit
lazy from scipy.stats import spearmanr

from ncdx.interfaces import Array

_NO_VARIANCE = 1e-24


@dataclass(frozen=True)
class Anova:
    between: float
    """The sum of squares between the groups."""
    between_df: int
    within: float
    within_df: int
    sphericity: float = 1.0
    """Greenhouse and Geisser's factor on both degrees of freedom."""

    @property
    def f(self) -> float | None:
        if self.within < _NO_VARIANCE:
            return None
        return (self.between / self.between_df) / (self.within / self.within_df)

    @property
    def p(self) -> float | None:
        if self.f is None:
            return None
        return float(
            fdtrc(self.between_df * self.sphericity, self.within_df * self.sphericity, self.f)
        )


def one_way(values: Array) -> Anova:
    """`values` has a row for each group."""
    groups, size = values.shape
    means = values.mean(axis=1, keepdims=True)
    between = size * np.sum((means - values.mean()) ** 2)
    return Anova(
        float(between), groups - 1, float(np.sum((values - means) ** 2)), groups * (size - 1)
    )


def repeated_measures(values: Array) -> Anova:
    """As `one_way`, where each column is the same subject in every group."""
    groups, size = values.shape
    residuals = values - values.mean(axis=1, keepdims=True) - values.mean(axis=0) + values.mean()
    within, scatter = float(np.sum(residuals**2)), residuals @ residuals.T
    sphericity = within**2 / ((groups - 1) * np.sum(scatter**2)) if within >= _NO_VARIANCE else 1
    return Anova(
        one_way(values).between, groups - 1, within, (groups - 1) * (size - 1), float(sphericity)
    )


def paired_p(a: Array, b: Array) -> float | None:
    """The two-sided paired t-test, which is the repeated-measures test of two groups."""
    return repeated_measures(np.stack([a, b])).p


def mean_interval(values: Array) -> tuple[float, float] | None:
    """Student's 95% interval."""
    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def welch(samples: Sequence[Array]) -> dict[str, float]:
    """Welch's t-test for two samples, and his ANOVA for more; empty if one has no variance."""
    # Not scipy.stats: every run on images comes here, and many are shorter than its import.
    if any(len(sample) < 2 for sample in samples):
        return {}
    sizes, means, variances = np.array(
        [(len(sample), sample.mean(), sample.var(ddof=1)) for sample in samples]
    ).T
    if variances.min() < 1e-12:
        return {}
    count, weights = len(samples), sizes / variances
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (count - 1)
    doubt = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)) / (count**2 - 1)
    f, freedom = float(between / (1 + 2 * (count - 2) * doubt)), float(1 / (3 * doubt))
    p = float(fdtrc(count - 1, freedom, f))
    if count == 2:
        return {"t": float(np.sign(means[0] - means[1]) * f**0.5), "df": freedom, "p": p}
    return {"f": f, "p": p}


def rank_correlation(a: Array, b: Array) -> float | None:
    return float(spearmanr(a, b).statistic) if np.ptp(a) and np.ptp(b) else None
