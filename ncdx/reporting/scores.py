"""How a study's jobs are scored, so that they can be ranked and tested."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, ClassVar, Self

import numpy as np

lazy from ncdx.statistics.paired import compare_scores

from .results import Result


@dataclass(frozen=True)
class Headline:
    """The metric by which a study's jobs are ranked.

    Metrics of the same name that end in `_low` and `_high` are its 95% interval.
    """

    metric: str
    title: str
    higher_is_better: bool = True
    per_item: str | None = None
    """The column whose mean it is. Given that, every two jobs get a paired test."""
    percent: bool = False
    """Whether it is a share, which a sentence or a paper's table gives in per cent."""
    decimals: int = 3
    """For a sentence or a paper's table, before any per cent."""

    def loss(self, value: float) -> float:
        return -value if self.higher_is_better else value

    def number(self, value: float) -> str:
        if self.percent:
            return f"{100 * value:.{max(0, self.decimals - 2)}f}"
        return f"{value:.{self.decimals}f}"


class Score:
    """One method's headline on one set of items, over the seeds that it ran with."""

    test_name: ClassVar[str] = "pairwise"
    test_title: ClassVar[str] = "Paired tests, two-sided"
    test_columns: ClassVar[tuple[tuple[str, str], ...]] = ()
    """The keys and headings of whatever else `against` gives."""

    def __init__(self, results: Sequence[Result], headline: Headline) -> None:
        self.results, self.headline = results, headline
        values = [result.metrics[headline.metric] for result in results]
        self.value = fmean(values)
        self.deviation = stdev(values) if len(values) > 1 else None
        low, high = (self.mean(f"{headline.metric}_{end}") for end in ("low", "high"))
        self.ends = None if low is None or high is None else (low, high)
        if headline.per_item:
            columns = [result.columns[headline.per_item] for result in results]
            self._per_item = np.array(columns, float).mean(axis=0)

    @classmethod
    def tested_items(cls, result: Result) -> str:
        """Jobs on one dataset are ranked together only if this is equal."""
        return str(len(result.columns.get("item", ())))

    def mean(self, metric: str) -> float | None:
        values = [each.metrics[metric] for each in self.results if metric in each.metrics]
        return fmean(values) if len(values) == len(self.results) else None

    def against(self, other: Self) -> dict[str, Any] | None:
        """`difference`, `low`, `high` and `p_value`, or None if there is no test."""
        if not self.headline.per_item:
            return None
        units = self.results[0].columns.get("unit")
        test = compare_scores(self._per_item, other._per_item, np.array(units) if units else None)
        return asdict(test)
