"""Classification jobs side by side."""

from collections.abc import Sequence
from typing import Any, Self

from ncdx.reporting.across import curves_over
from ncdx.reporting.figures import Chart, Figure, Interval, Intervals, Series
from ncdx.reporting.grouping import frozen, grouped, method
from ncdx.reporting.ranked_section import curve_chart, ranked_section
from ncdx.reporting.ranking import Standing, standings
from ncdx.reporting.results import Result
from ncdx.reporting.scores import Headline, Score
from ncdx.reporting.summary import Section
from ncdx.statistics.paired import compare
from ncdx.statistics.predictions import Predictions

from .data_figures import intensities

_EXTRAS = {
    "error_rate_without_duplicates": "without duplicates",
    "majority_error_rate": "largest class",
}
_TRAINING_COUNTS = ("cv.shots", "cv.train_per_class")


class ErrorRate(Score):
    """A method's mistakes. Its seeds count as further repeats."""

    test_name = "mcnemar"
    test_title = "Paired tests, two-sided, beside McNemar's plain test of the first repeat"
    test_columns = (
        ("p_mcnemar", "p (McNemar)"),
        ("only_a", "only a wrong"),
        ("only_b", "only b wrong"),
    )

    def __init__(self, results: Sequence[Result], headline: Headline) -> None:
        super().__init__(results, headline)
        self.predictions = Predictions.pooled([Predictions.of(each.columns) for each in results])
        self.deviation = self.predictions.deviation
        if len(results) > 1:
            rate = self.predictions.rate()
            self.ends = rate.low, rate.high

    @classmethod
    def tested_items(cls, result: Result) -> str:
        return Predictions.of(result.columns).items_key

    def against(self, other: Self) -> dict[str, Any]:
        return vars(compare(self.predictions, other.predictions))


def section(results: Sequence[Result], headline: Headline) -> Section:
    found = standings(results, headline, ErrorRate)
    guessing = "majority_error_rate", "always guessing the largest class"
    whole = ranked_section(found, "ranking", "Error rates", _EXTRAS, guessing)
    whole.figures[:0] = [
        curve
        for key in _TRAINING_COUNTS
        for curve in curves_over(found, key, "training items a class")
    ]
    for standing in found:
        whole.figures += _figures(standing)
    for dataset, same in grouped(found, lambda each: each.contest.dataset).items():
        whole.figures += intensities(same[0].best.results[0], dataset, alone=len(found) == 1)
        whole.notices += _moving_items(dataset, same)
    if len(results) == 1 and results[0].details.get("plain"):
        whole.notices.append(
            "experiment=best, the recommended pipeline, usually errs less than this"
        )
    return whole


def _figures(standing: Standing) -> list[Figure]:
    """Those of curves are Lan and Harvey's Fig. 7 and 2."""
    by_k = "error_by_k", "Error against k", ("k", "error rate")
    rates = "compression_rate", "Compression rates", ("compressed size / raw size", "items")
    return [
        *_error_against_time(standing),
        *_substrings(standing),
        *curve_chart(standing, "error_by_k", *by_k, "Choosing k from this would flatter it."),
        *curve_chart(standing, "compression_rates", *rates),
    ]


def _error_against_time(standing: Standing) -> list[Figure]:
    timed = {name: score for name, score in standing.scores.items() if score.mean("seconds")}
    cached = sum(score.mean("from_cache") != 0 for score in timed.values())
    chart = Chart(
        standing.file_name("error_against_time"),
        "Error against time",
        "seconds",
        "error rate",
        [Series(name, [each.mean("seconds") or 0], [each.value]) for name, each in timed.items()],
        joined=False,
        note=f"{cached} of these may be quick for what was already in the cache." if cached else "",
        group=standing.contest.title,
    )
    return [chart] if len(timed) > 1 else []


def _substrings(standing: Standing) -> list[Figure]:
    """Lan and Harvey, Fig. 11."""

    def all_else(name: str) -> object:
        return frozen(method(standing.scores[name].results[0]) | {"tree.substring": None})

    rows = [
        Interval(name, standing.scores[name].value, standing.scores[name].ends)
        for pair in grouped(standing.contest.methods, all_else).values()
        if len({standing.scores[name].results[0].settings.get("tree.substring") for name in pair})
        > 1
        for name in pair
    ]
    name, title = standing.file_name("substrings"), "Whole strings against substrings"
    return (
        [Intervals(name, title, "error rate", rows, group=standing.contest.title)] if rows else []
    )


def _moving_items(dataset: str, found: Sequence[Standing]) -> list[str]:
    if len({ErrorRate.tested_items(each.best.results[0]) for each in found}) == 1:
        return []
    counted = any(each.contest.protocol.get("cv.train_per_class") for each in found)
    advice = "; cv=shots keeps the test items fixed" if counted else ""
    return [f"{dataset}: jobs that were tested on different items are ranked apart{advice}"]
