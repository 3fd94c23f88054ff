"""From what a study found to a job's result and files."""

import math
from dataclasses import replace

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.reporting.results import Result
from ncdx.tables import csv_text

from .job import Files, Job, Outcome, Study


def recorded(
    blank: Result, job: Job, indexed: IndexedDataset, outcome: Outcome, figures: bool
) -> Result:
    """`blank` with the outcome in it, saved in its folder beside the study's files."""
    result = replace(
        blank,
        status="ok",
        settled=outcome.settled,
        metrics={key: float(each) for key, each in outcome.metrics.items() if math.isfinite(each)},
        columns={
            key: values.tolist() if isinstance(values, np.ndarray) else list(values)
            for key, values in outcome.columns.items()
        },
        curves=outcome.curves,
        details=outcome.details,
        split_digest=outcome.split_digest,
        notices=indexed.notices() + outcome.notices,
    )
    _check(job.study, result)
    files = _rows_file(job.study, result, outcome) | outcome.files
    if figures:
        files |= job.study.figure_files(job, indexed, outcome)
    for name, content in files.items():
        if isinstance(content, str):
            write_text(result.folder / name, content, durable=False)  # they replace nothing
        else:
            np.savez(result.folder / name, **content)  # type: ignore[arg-type]
    result.save()
    return result


def _check(study: Study, result: Result) -> None:
    """Fail the one job now, rather than the whole sweep's summary later."""
    headline = study.ranked_by(result.metrics)
    if headline and headline.metric not in result.metrics:
        raise NcdxError(f"study={study.name} gave no number for {headline.metric}")
    if headline and headline.per_item not in (None, *result.columns):
        raise NcdxError(f"study={study.name} gave no column {headline.per_item}")
    if len({len(column) for column in result.columns.values()}) > 1:
        raise NcdxError(f"study={study.name} gave columns of different lengths")


def _rows_file(study: Study, result: Result, outcome: Outcome) -> Files:
    header = [key for key in result.columns if key not in study.internal_columns]
    rows = list(zip(*(result.columns[key] for key in header), strict=True))
    listed = rows if outcome.listing is None else [rows[at] for at in outcome.listing]
    return {study.rows_file: csv_text([header, *listed])} if header else {}
