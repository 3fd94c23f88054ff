"""Methods compared over several datasets, by their ranks (Demšar, 2006)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
lazy from scipy import stats

from ncdx.interfaces import Array

from .error_rates import holm

_DECIMALS = 12
"""Scores are rounded, so that the order of a sum breaks no tie."""
_EXACT_DATASETS = 12
_SHUFFLES = 20_000


@dataclass(frozen=True)
class RankedPair:
    """Wilcoxon's signed-rank test of two methods, given by their rows."""

    a: int
    b: int
    wins: int
    """On how many datasets `a` is the better."""
    losses: int
    p_value: float
    p_holm: float


@dataclass(frozen=True)
class Ranking:
    mean_ranks: list[float]
    """1 is the best. Tied methods share their ranks."""
    friedman_p: float
    critical_difference: float
    """Nemenyi's, between mean ranks, at 5%."""
    pairs: list[RankedPair]
    cliques: list[tuple[int, ...]]
    """The longest runs of methods, best first, of which no pair differs: a diagram's bars."""
    least_p: float
    """The least `p_holm` that so few datasets could give."""


def rank_methods(errors: Array) -> Ranking:
    """`errors` has a row for each method and a column for each dataset; lower is better."""
    errors = np.round(np.asarray(errors, float), _DECIMALS)
    methods, datasets = errors.shape
    if min(methods, datasets) < 2 or not np.isfinite(errors).all():
        raise ValueError("ranking needs a full table of at least two methods and two datasets")
    ranks = stats.rankdata(errors, axis=0)
    mean_ranks, pairs = ranks.mean(axis=1), _pairs(errors)
    widest_gap = stats.studentized_range.ppf(0.95, methods, np.inf)
    return Ranking(
        mean_ranks.tolist(),
        _friedman(ranks),
        float(widest_gap * math.sqrt(methods * (methods + 1) / (12 * datasets))),
        pairs,
        _cliques(np.argsort(mean_ranks, kind="stable").tolist(), pairs),
        min(1.0, len(pairs) * 0.5 ** (datasets - 1)),
    )


def _friedman(ranks: Array) -> float:
    """By shuffling each dataset's ranks where there are too few for the chi-squared law."""
    methods, datasets = ranks.shape
    if not np.ptp(ranks):
        return 1.0
    if methods > 2 and datasets > _EXACT_DATASETS:
        return float(stats.friedmanchisquare(*ranks).pvalue)

    def spread(*rows: Array, axis: int) -> Array:
        return np.asarray(sum(row.sum(axis=axis) ** 2 for row in rows))

    test = stats.permutation_test(
        ranks,
        spread,
        permutation_type="samples",
        alternative="greater",
        n_resamples=_SHUFFLES,
        rng=0,
    )
    return float(test.pvalue)


def _pairs(errors: Array) -> list[RankedPair]:
    rows = list(combinations(range(len(errors)), 2))
    gaps = [np.round(errors[a] - errors[b], _DECIMALS) for a, b in rows]
    p_values = [_wilcoxon(each) for each in gaps]
    return [
        RankedPair(a, b, int(np.sum(each < 0)), int(np.sum(each > 0)), p_value, adjusted)
        for (a, b), each, p_value, adjusted in zip(
            rows, gaps, p_values, holm(p_values), strict=True
        )
    ]


def _wilcoxon(gaps: Array) -> float:
    return float(stats.wilcoxon(gaps[gaps != 0]).pvalue) if np.count_nonzero(gaps) > 1 else 1.0


def _cliques(best_first: list[int], pairs: list[RankedPair]) -> list[tuple[int, ...]]:
    differing = [{pair.a, pair.b} for pair in pairs if pair.p_holm < 0.05]
    cliques, reached = [], 0
    for start in range(len(best_first)):
        end = start + 1
        while end < len(best_first):
            run = set(best_first[start : end + 1])
            if any(pair <= run for pair in differing):
                break
            end += 1
        if end > max(reached, start + 1):
            cliques.append(tuple(best_first[start:end]))
            reached = end
    return cliques
