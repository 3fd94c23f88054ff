"""How well a query's nearest items share its label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx.digests import digest
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array, param
from ncdx.reporting.scores import Headline
from ncdx.studies.job import Job, Outcome, Study, matrix_file, settled_by
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.engines.runtime import Runtime
lazy from ncdx.reporting.ranked_section import curve_chart, ranked_section
lazy from ncdx.reporting.ranking import standings
lazy from ncdx.reporting.results import Result
lazy from ncdx.reporting.summary import Section
lazy from ncdx.statistics.error_rates import rate

_MAP = Headline("map", "mAP", per_item="average_precision")
_TENTHS = np.arange(11)


@dataclass(frozen=True)
class Retrieval(Study):
    """Precision at k and mean average precision. Each item queries all outside its own group."""

    name = "retrieval"
    headline = _MAP
    k: tuple[int, ...] = param((1, 5, 10), "the depths at which to take precision", 1)

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        indexed.require_classes()
        if not len(_queries(indexed)):
            raise NcdxError("no class has two distinct items, so there is nothing to retrieve")
        others = len(indexed.data) - np.bincount(indexed.units).max()
        if max(self.k, default=0) > others:
            raise Incompatible(f"study.k is {max(self.k)}, but a query has only {others} others")
        return super().plan(job, indexed)

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        space, queries = job.space(indexed, runtime), _queries(indexed)
        matrix, units = space.matrix(), indexed.units[queries]
        ranks = [_ranks_of_relevant(indexed, query, matrix[query]) for query in queries]
        precisions = [np.arange(1, len(each) + 1) / each for each in ranks]
        averages = np.array([each.mean() for each in precisions])
        at_depths = {
            f"precision_at_{k}": [float(np.sum(each <= k) / k) for each in ranks] for k in self.k
        }
        overall = rate(averages, units)
        metrics = {"map": overall.value, "map_low": overall.low, "map_high": overall.high}
        columns = {
            "item": [indexed.data.names[at] for at in queries],
            "average_precision": averages.tolist(),
            **at_depths,
            "unit": units.tolist(),
        }
        curve = np.mean([_interpolated(each) for each in precisions], axis=0)
        return Outcome(
            metrics | {name: float(np.mean(values)) for name, values in at_depths.items()},
            columns,
            np.argsort(queries),
            {"precision_recall": {"x": (_TENTHS / 10).tolist(), "y": curve.tolist()}},
            settled=settled_by(space),
            split_digest=_split_digest(units),
            files=matrix_file(indexed, matrix),
        )

    @classmethod
    def summarise(cls, results: Sequence[Result]) -> Section:
        found = standings(results, _MAP)
        depths = (key for each in results for key in each.metrics if key.startswith("precision_at"))
        extras = {key: key.replace("_", " ") for key in depths}
        section = ranked_section(found, cls.name, "Mean average precision", extras)
        note = "The best precision at each recall or beyond, as a mean over the queries."
        shown = "precision_recall", "Precision against recall", ("recall", "precision"), note
        for standing in found:
            section.figures += curve_chart(standing, "precision_recall", *shown)
        return section


def _queries(indexed: IndexedDataset) -> Array:
    """The items, in content order, whose class has a member in another group."""
    labels = indexed.labels
    spread = np.bincount(np.unique(np.column_stack([labels, indexed.units]), axis=0)[:, 0])
    queries: Array = indexed.order[spread[labels[indexed.order]] > 1]
    return queries


def _ranks_of_relevant(indexed: IndexedDataset, query: int, distances: Array) -> Array:
    others = indexed.order[indexed.units[indexed.order] != indexed.units[query]]
    nearest_first = others[np.argsort(distances[others], kind="stable")]
    return 1 + np.flatnonzero(indexed.labels[nearest_first] == indexed.labels[query])


def _interpolated(precisions: Array) -> Array:
    """At each tenth of recall, from the precision at each relevant item."""
    best_from_here = np.maximum.accumulate(precisions[::-1])[::-1]
    needed = np.maximum(1, -(-_TENTHS * len(precisions) // 10))
    at_tenths: Array = best_from_here[needed - 1]
    return at_tenths


def _split_digest(units: Array) -> str:
    """Empty where no items are grouped, as it always was in format 1."""
    return "" if len(np.unique(units)) == len(units) else digest(units.astype(np.int64))
