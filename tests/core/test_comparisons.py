"""Intervals and tests under folds, repeats, draws and several datasets."""

import json
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from ncdx.statistics import paired
from ncdx.statistics.folds import deal
from ncdx.statistics.predictions import Predictions
from ncdx.statistics.ranks import rank_methods
from tests.helpers import ROOT


def run(wrong, crossed, units=None):
    wrong = np.atleast_2d(wrong)
    return Predictions(wrong, np.arange(wrong.shape[1]) if units is None else units, crossed, "")


def covers(predictions, truth):
    rate = predictions.rate()
    return rate.low <= truth <= rate.high


@pytest.mark.parametrize("repeats", [1, 4])
def test_cross_validation_on_random_labels_is_calibrated(repeats):
    random, items = np.random.default_rng(0), np.arange(100)
    # Points in close pairs, as the photos of one face are, and the same points scattered.
    points = random.normal(size=(50, 3)).repeat(2, axis=0) + random.normal(0, 0.3, (100, 3))
    matrices = [cdist(each, each) for each in (points, random.permutation(points))]
    found = []
    for trial in range(600):
        labels = random.permutation(items) % 2
        splits = np.array([deal(labels, items, 10, (trial, each)) for each in range(repeats)])
        apart = splits[:, :, None] != splits[:, None]
        a, b = (
            run(labels[np.where(apart, matrix, np.inf).argmin(axis=2)] != labels, crossed=True)
            for matrix in matrices
        )
        test = paired.compare(a, b)
        plain = covers(run(a.wrong[0], crossed=False), 0.5)
        found.append([covers(a, 0.5), test.p_value < 0.05, plain, test.p_mcnemar < 0.05])
    coverage, alarms, plain_coverage, plain_alarms = np.mean(found, axis=0)
    assert plain_coverage < 0.93 <= coverage <= 0.98
    assert 0.01 < alarms <= 0.06 < plain_alarms


def test_the_luck_of_a_few_draws_counts():
    random, found = np.random.default_rng(0), []
    for _ in range(400):
        # Each draw moves every item's chance of a mistake together.
        a, b = (
            run(random.random((5, 400)) < random.uniform(0.2, 0.6, (5, 1)), crossed=False)
            for _ in range(2)
        )
        found.append([covers(a, 0.4), paired.compare(a, b).p_value < 0.05])
    coverage, alarms = np.mean(found, axis=0)
    assert 0.92 <= coverage <= 0.98
    assert alarms <= 0.07


def test_few_groups_get_students_interval():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(6), 50)
    trials = [random.random(300) < random.uniform(0.1, 0.5, 6)[groups] for _ in range(400)]
    assert np.mean([covers(run(wrong, False, groups), 0.3) for wrong in trials]) >= 0.93


def disagreeing(only_a, only_b, items=200):
    at = np.arange(items)
    return at < only_a, (at >= only_a) & (at < only_a + only_b)


def test_on_one_held_out_split_the_test_is_mcnemars():
    test = paired.compare(*(run(wrong, crossed=False) for wrong in disagreeing(14, 4)))
    assert test.p_value == test.p_mcnemar == pytest.approx(stats.binomtest(4, 18).pvalue)
    assert (test.only_a, test.only_b, test.difference) == (14, 4, 0.05)
    assert 0 < test.low < 0.05 < test.high


@pytest.mark.parametrize(("only_a", "only_b", "real"), [(14, 4, 0), (12, 0, 1), (40, 12, 1)])
def test_under_folds_the_test_is_stricter_but_finds_a_real_difference(only_a, only_b, real):
    a, b = (run(wrong, crossed=True) for wrong in disagreeing(only_a, only_b))
    test, reverse = paired.compare(a, b), paired.compare(b, a)
    assert test.p_mcnemar < test.p_value == reverse.p_value
    assert (test.p_value < 0.05) == (test.low > 0) == (reverse.high < 0) == real
    assert paired.compare(a, a).p_value == 1


@pytest.mark.parametrize("crossed", [False, True])
def test_seeds_that_change_nothing_add_no_evidence(crossed):
    a, b = (run(wrong, crossed) for wrong in disagreeing(14, 4))
    many_a, many_b = (Predictions.pooled([each] * 10) for each in (a, b))
    assert many_a.rate() == pytest.approx(a.rate())
    assert (a.deviation, many_a.deviation) == (None, pytest.approx(0))
    assert paired.compare(many_a, many_b) == paired.compare(a, many_b) == paired.compare(a, b)


def test_results_of_format_1_are_compared():
    files = sorted((ROOT / "tests/fixtures/results-1").glob("*/result.json"))[:2]
    stored = [json.loads(file.read_text()) for file in files]
    a, b = (Predictions.of(each["columns"]) for each in stored)
    assert a.rate().value == stored[0]["metrics"]["error_rate"]
    test = paired.compare(a, b)
    assert test.p_mcnemar == pytest.approx(
        stats.binomtest(test.only_a, test.only_a + test.only_b).pvalue
    )
    assert test.p_mcnemar < test.p_value < 0.01
    fewer = Predictions.of({name: column[1:] for name, column in stored[1]["columns"].items()})
    for refused in (lambda: paired.compare(a, fewer), lambda: Predictions.pooled([a, fewer])):
        with pytest.raises(ValueError, match="same test items"):
            refused()


def test_jobs_that_found_different_copies_are_compared_on_the_larger_units():
    wrong_a, wrong_b = disagreeing(6, 0, items=8)
    a, b = (
        Predictions.of({"label": [0] * 8, "predicted": wrong, "fold": range(8), "unit": units})
        for wrong, units in (
            (wrong_a, [0, 0, 1, 2, 3, 4, 5, 6]),
            (wrong_b, [0, 1, 1, 2, 3, 4, 5, 6]),
        )
    )
    assert paired.compare(a, b).p_mcnemar == pytest.approx(2 * 0.5**4)


def average_precisions(points, labels):
    distances = cdist(points, points) + np.diag(np.full(len(points), np.inf))
    relevant = labels[np.argsort(distances)[:, :-1]] == labels[:, None]
    precisions = relevant.cumsum(axis=1) / np.arange(1, len(labels))
    return (precisions * relevant).sum(axis=1) / relevant.sum(axis=1)


def test_retrieval_raises_few_false_alarms_and_finds_a_real_difference():
    random, labels = np.random.default_rng(0), np.arange(60) % 6

    def scores(noise):
        return average_precisions(np.eye(6)[labels] + random.normal(0, noise, (60, 6)), labels)

    equals = [(scores(1), scores(1)) for _ in range(300)]
    alarms = np.mean([paired.compare_scores(*pair).p_value < 0.05 for pair in equals])
    assert alarms <= 0.06 < np.mean([stats.ttest_rel(*pair).pvalue < 0.05 for pair in equals])
    test = paired.compare_scores(scores(0.3), scores(1))
    assert test.p_value < 1e-6
    assert 0 < test.low < test.difference < test.high
    a, b = equals[0]
    copied = paired.compare_scores(a.repeat(3), b.repeat(3), np.arange(180) // 3)
    assert copied.p_value == pytest.approx(paired.compare_scores(a, b).p_value)
    assert paired.compare_scores(a, a).p_value == 1


def test_ranks_over_many_datasets_are_scipys():
    errors = np.random.default_rng(0).random((4, 14)) + np.array([[0.0], [0.1], [0.5], [1.2]])
    ranking = rank_methods(errors)
    assert ranking.mean_ranks == pytest.approx(errors.argsort(axis=0).argsort(axis=0).mean(1) + 1)
    assert ranking.friedman_p == pytest.approx(stats.friedmanchisquare(*errors).pvalue)
    # Nemenyi's q for four methods is 2.569.
    assert ranking.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    for pair in ranking.pairs:
        assert pair.p_value == pytest.approx(stats.wilcoxon(errors[pair.a], errors[pair.b]).pvalue)
        assert pair.wins == 14 - pair.losses == np.sum(errors[pair.a] < errors[pair.b])
    least = min(ranking.pairs, key=lambda pair: pair.p_value)
    assert least.p_holm == pytest.approx(6 * least.p_value) == ranking.least_p


def test_friedmans_test_is_exact_on_a_few_datasets():
    errors = np.array([[0.1, 0.2, 0.1], [0.2, 0.1, 0.3], [0.3, 0.4, 0.3]])
    ranks = stats.rankdata(errors, axis=0)
    spreads = [np.var(np.sum(each, axis=0)) for each in product(*map(permutations, ranks.T))]
    ranking = rank_methods(errors)
    exact = np.mean(np.array(spreads) >= np.var(ranks.sum(axis=1)) - 1e-9)
    assert ranking.friedman_p == pytest.approx(exact)
    assert (ranking.cliques, ranking.least_p) == ([(0, 1, 2)], 0.75)


def test_cliques_are_the_longest_runs_that_cannot_be_told_apart():
    wobble = np.array([0.1, -0.1] * 5)
    errors = np.array([np.full(10, 0.9), np.full(10, 0.22), 0.21 + wobble, np.full(10, 0.2)])
    errors[2, :2] = 0.205
    ranking = rank_methods(errors)
    assert ranking.cliques == [(3, 2), (2, 1)]


def test_methods_that_always_tie_do_not_differ():
    ranking = rank_methods(np.array([[0.1 + 0.2, 0.5], [0.3, 0.5]]))
    assert (ranking.mean_ranks, ranking.friedman_p) == ([1.5, 1.5], 1)
    assert (ranking.pairs[0].p_holm, ranking.cliques) == (1, [(0, 1)])
