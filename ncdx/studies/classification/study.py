"""The error rate of a classifier, by cross-validation or on a held-out split."""

from dataclasses import dataclass

from ncdx.data.indexed import IndexedDataset
from ncdx.engines.runtime import Runtime
from ncdx.studies.job import Job, Outcome, Study

from . import evaluation


@dataclass(frozen=True)
class Classification(Study):
    """Error rates, with intervals and McNemar's test between the jobs of a sweep."""

    name = "classification"

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        return evaluation.planned(job, indexed)

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        return evaluation.pairs(job, indexed)

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        found = evaluation.evaluate(job, indexed, runtime)
        return Outcome(
            found.space,
            found.metrics,
            found.columns,
            found.tested,
            found.nearest,
            found.matrix,
            found.matrix_items,
            found.confusion,
            found.settled,
            found.curves,
            found.notices,
        )
