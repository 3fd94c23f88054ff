from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from ncdx.statistics import error_rates, means


@pytest.mark.parametrize(
    ("only_a", "only_b"), [(0, 0), (4, 4), (0, 9), (12, 3), (40, 61), (700, 800)]
)
def test_mcnemar_is_the_exact_binomial_test(only_a, only_b):
    a, b = (
        np.repeat(wrong, [only_a, only_b, 5, 5]).astype(bool)
        for wrong in ([1, 0, 1, 0], [0, 1, 1, 0])
    )
    expected = 1 if only_a == only_b else stats.binomtest(only_a, only_a + only_b).pvalue
    assert error_rates.mcnemar(a, b, np.arange(len(a))) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_with_groups_it_swaps_whole_groups(seed):
    random = np.random.default_rng(seed)
    groups, a, b = random.integers(0, 9, 80), random.random(80) < 0.4, random.random(80) < 0.2
    differences = np.bincount(groups, a.astype(int) - b)
    swapped = np.array(list(product([1, -1], repeat=len(differences)))) @ differences
    assert error_rates.mcnemar(a, b, groups) == pytest.approx(
        np.mean(abs(swapped) >= abs(differences.sum()))
    )


def test_holm():
    p_values = np.random.default_rng(0).random(9) / 5
    assert error_rates.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("wrong", [0, 7, 50])
def test_the_interval_of_independent_items_is_wilsons(wrong):
    mistakes = np.arange(50) < wrong
    rate = error_rates.rate(mistakes, np.arange(50))
    assert (rate.low, rate.high) == pytest.approx(
        stats.binomtest(wrong, 50).proportion_ci(method="wilson")
    )
    assert rate.standard_error == pytest.approx(stats.sem(mistakes))


def test_grouped_intervals_cover_the_truth():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    covered = 0
    for _ in range(150):
        rate = error_rates.rate(random.random(1200) < random.beta(0.3, 1.2, 60)[groups], groups)
        covered += rate.low <= 0.2 <= rate.high
    assert covered >= 135


def test_chance_for_400_items_is_the_papers():
    simulated = error_rates.chance(400, 2, seed=0)
    assert (round(simulated["mean"], 3), round(simulated["std"], 3)) == (0.5, 0.025)
    assert (simulated["min"], simulated["max"]) == pytest.approx((0.395, 0.610), abs=0.02)


def test_anova_equals_the_libraries():
    random = np.random.default_rng(0)
    values = random.normal(size=(4, 30)) + random.normal(size=30) + np.arange(4)[:, None] / 5
    ours, theirs = means.one_way(values), stats.f_oneway(*values)
    assert (ours.f, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    frame = pd.DataFrame(
        [(group, image, value) for (group, image), value in np.ndenumerate(values)],
        columns=list("giv"),
    )
    repeated = means.repeated_measures(values)
    assert repeated.f == pytest.approx(
        AnovaRM(frame, "v", "i", ["g"]).fit().anova_table["F Value"].item()
    )
    centring = np.eye(4) - 1 / 4
    spectrum = np.linalg.eigvalsh(centring @ np.cov(values) @ centring)
    assert repeated.sphericity == pytest.approx(spectrum.sum() ** 2 / (3 * np.sum(spectrum**2)))
    assert means.paired_p(values[0], values[1]) == pytest.approx(
        stats.ttest_rel(values[0], values[1]).pvalue
    )


@pytest.mark.parametrize(
    ("between", "within", "f", "p"),
    [
        (24.29344, 0.24547, 13063.1, 0),
        (25.1020, 0.226278, 14643.3, 0),
        (0.036090, 0.096828, 49.1997, 4.78458e-27),
        (0.002070, 0.036336, 7.51982, 6.62437e-05),
        (0.090856, 0.093547, 128.202, 4.90716e-58),
        (25.42660, 0.060978, 55040.8, 0),
        (24.561154, 0.118125, 27445.8, 0),
    ],
)
def test_mortensens_table_2_from_its_sums_of_squares(between, within, f, p):
    anova = means.Anova(between, 3, within, 396)
    assert anova.f == pytest.approx(f, rel=1e-4)
    assert anova.p == pytest.approx(p, rel=0.01, abs=1e-300)


def test_welchs_tests_equal_scipys():
    random = np.random.default_rng(0)
    samples = [random.normal(at / 2, 1 + at, 8 + 5 * at) for at in range(4)]
    two = stats.ttest_ind(*samples[:2], equal_var=False)
    four = stats.f_oneway(*samples, equal_var=False)
    assert means.welch(samples[:2]) == pytest.approx(
        {"t": two.statistic, "df": two.df, "p": two.pvalue}
    )
    assert means.welch(samples) == pytest.approx({"f": four.statistic, "p": four.pvalue})


def test_no_variance_gives_no_number():
    flat = np.array([[0.3] * 5, [0.7] * 5])
    assert (
        means.one_way(flat).f
        is means.repeated_measures(flat).p
        is means.rank_correlation(*flat)
        is None
    )
    assert means.welch(list(flat)) == {}
