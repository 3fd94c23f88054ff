"""How well a query's nearest items share its label."""

from dataclasses import dataclass

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, param
from ncdx.statistics.error_rates import rate
from ncdx.studies.job import ARTIFACT_PAIRS, Job, Outcome, Study


@dataclass(frozen=True)
class Retrieval(Study):
    """Precision at k and mean average precision. Each item queries all outside its own group."""

    name = "retrieval"
    k: tuple[int, ...] = param((1, 5, 10), "the depths at which to take precision", 1)

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        indexed.require_classes()
        if not len(_queries(indexed)):
            raise NcdxError("no class has two distinct items, so there is nothing to retrieve")
        others = len(indexed.data) - np.bincount(indexed.units).max()
        if max(self.k, default=0) > others:
            raise NcdxError(f"study.k is {max(self.k)}, but a query has only {others} other items")
        pipeline = job.pipeline.resolved(indexed.data.kind)
        return Job(self, job.source, job.preprocess, pipeline, seed=job.seed)

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        return len(indexed.data) * (len(indexed.data) - 1) // 2

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        data = indexed.data
        order = indexed.order
        labels = indexed.labels
        units = indexed.units
        space = MetricSpace(PreparedItems(job.pipeline, data, runtime))
        matrix, queries = space.matrix(), _queries(indexed)
        scores = []
        for query in queries:
            others = order[units[order] != units[query]]
            relevant = (
                labels[others[np.argsort(matrix[query, others], kind="stable")]] == labels[query]
            )
            ranks = 1 + np.flatnonzero(relevant)
            average = np.mean(np.arange(1, len(ranks) + 1) / ranks)
            scores.append([average, *(relevant[:k].mean() for k in self.k)])
        by_name = dict(
            zip(
                ["average_precision", *(f"precision_at_{k}" for k in self.k)],
                np.transpose(scores),
                strict=True,
            )
        )
        overall = rate(by_name["average_precision"], units[queries])
        metrics = {"map": overall.value, "map_low": overall.low, "map_high": overall.high}
        metrics |= {name: float(values.mean()) for name, values in list(by_name.items())[1:]}
        columns = {
            "item": [data.names[at] for at in queries],
            **{name: list(map(float, values)) for name, values in by_name.items()},
        }
        return Outcome(
            space,
            metrics,
            columns,
            queries,
            matrix=matrix if matrix.size <= ARTIFACT_PAIRS else None,
        )


def _queries(indexed: IndexedDataset) -> Array:
    """The items, in content order, whose class has a member in another group."""
    labels = indexed.labels
    spread = np.bincount(np.unique(np.column_stack([labels, indexed.units]), axis=0)[:, 0])
    queries: Array = indexed.order[spread[labels[indexed.order]] > 1]
    return queries
