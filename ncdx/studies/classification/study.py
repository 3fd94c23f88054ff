"""The error rate of a classifier, by cross-validation or on a held-out split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ncdx.distance.pipeline import Pipeline
from ncdx.reporting.scores import Headline
from ncdx.studies.job import Files, Job, Outcome, Study, matrix_file, settled_by
from ncdx.tables import Table, csv_text
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.data.sources import Files as OwnFiles
lazy from ncdx.engines.runtime import Runtime
lazy from ncdx.reporting.figures import Figure
lazy from ncdx.reporting.results import Result
lazy from ncdx.reporting.summary import Section

lazy from . import data_figures, evaluation, figures, summary

_ERROR_RATE = Headline("error_rate", "error rate", higher_is_better=False, percent=True)


@dataclass(frozen=True)
class Classification(Study):
    """Error rates, with intervals and paired tests between the jobs of a sweep."""

    name = "classification"
    headline = _ERROR_RATE
    rows_file = "predictions.csv"

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        return evaluation.planned(job, indexed)

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        return evaluation.pairs(job, indexed)

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        found = evaluation.evaluate(job, indexed, runtime)
        counts = zip(indexed.classes, found.confusion.tolist(), strict=True)
        confusion = [["label \\ predicted", *indexed.classes], *([a, *row] for a, row in counts)]
        files = matrix_file(indexed, found.matrix, found.matrix_items)
        return Outcome(
            found.metrics,
            found.columns,
            np.lexsort([found.tested, np.array(found.columns["repeat"])]),
            found.curves,
            figures.details(indexed, found) | {"plain": _is_plain(job, indexed)},
            found.notices,
            settled_by(found.space) | found.settled,
            found.split_digest,
            files | {"confusion.csv": csv_text(confusion)},
        )

    def figure_files(self, job: Job, indexed: IndexedDataset, outcome: Outcome) -> Files:
        if indexed.data.kind != "image":
            return {}
        return figures.files(indexed, outcome) | data_figures.files(job, indexed)

    @classmethod
    def summarise(cls, results: Sequence[Result]) -> Section:
        return summary.section(results, _ERROR_RATE)

    @classmethod
    def job_figures(cls, result: Result) -> Sequence[Figure | Table]:
        return [*figures.of_job(result), *data_figures.trees(result)]

    @classmethod
    def brief(cls, result: Result) -> dict[str, Any]:
        return super().brief(result) | {"predictions": str(result.folder / cls.rows_file)}


def _is_plain(job: Job, indexed: IndexedDataset) -> bool:
    """Whether it is the default distance and a vote of neighbours, on a user's own images."""
    assert job.classifier
    return (
        isinstance(job.source, OwnFiles)
        and indexed.data.kind == "image"
        and job.classifier.needs == "neighbours"
        and job.pipeline == Pipeline().resolved("image")
    )
