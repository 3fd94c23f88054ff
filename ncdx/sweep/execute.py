"""Run one planned job, and write its folder."""

import logging
import math
import platform
import time
import traceback
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ncdx.data.writing import write_text
from ncdx.digests import digest
from ncdx.errors import Incompatible, NcdxError, describe
from ncdx.reporting.results import Result
from ncdx.studies.job import Job, Outcome
from ncdx.tables import csv_text

from .keys import command, flat_params
from .plan import Planned

log = logging.getLogger(__name__)


def execute(planned: Planned, folder: Path) -> Result:
    """A failure is recorded in the result, so that the rest of a sweep goes on."""
    job = planned.job
    result = Result(
        planned.name,
        job.study.name,
        "skipped",
        flat_params(job),
        command(job),
        planned.indexed.digest(),
        _versions(job),
        time.time(),
        reason=planned.skipped,
        takes_strings=not job.pipeline.compressor or job.pipeline.compressor.dimensions == 1,
        folder=folder,
    )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if not planned.skipped:
            _run(planned, result)
            result.status = "ok"
    except Incompatible as reason:
        result.reason = str(reason)
    except (Exception, SystemExit) as error:
        result.status, result.reason = "failed", describe(error)
        if not isinstance(error, NcdxError):
            write_text(folder / "traceback.txt", traceback.format_exc())
    result.save()
    return result


def _run(planned: Planned, result: Result) -> None:
    job, runtime, start = planned.job, planned.settings.runtime(), time.perf_counter()
    try:
        outcome = job.study.run(job, planned.indexed, runtime)
        costs = {
            "seconds": time.perf_counter() - start,
            "distance_seconds": runtime.seconds,
            "computed_pairs": runtime.computed_pairs,
        }
        result.metrics = {
            key: float(value)
            for key, value in (outcome.metrics | costs).items()
            if math.isfinite(value)
        }
        result.columns = outcome.columns
        result.curves = outcome.curves
        result.notices = planned.indexed.notices() + outcome.notices
        result.params |= _settled(job, outcome)
        if job.cv:
            folds = job.cv.assign(planned.indexed, job.seed)[planned.indexed.order]
            result.split_digest = digest(
                folds.astype(np.int64), np.array(outcome.columns["unit"], np.int64)
            )
        _write_tables(result, planned, outcome)
        if planned.settings.output.figures:
            from ncdx.studies.classification.figures import draw_job

            draw_job(job, planned.indexed, outcome, result.folder)
    finally:
        if runtime.cache:
            runtime.cache.close()


def _settled(job: Job, outcome: Outcome) -> dict[str, str]:
    """The compressor's settings as they were used, in place of `auto`."""
    if not job.pipeline.compressor:
        return {}
    used = flat_params(job.with_compressor(outcome.space.compressor))
    return {
        key: value for key, value in used.items() if key.startswith("compressor.")
    } | outcome.settled


def _write_tables(result: Result, planned: Planned, outcome: Outcome) -> None:
    columns = {key: values for key, values in result.columns.items() if key != "unit"}
    file = "predictions.csv" if "predicted" in columns else "per_item.csv"
    values, in_file_order = list(zip(*columns.values(), strict=True)), np.argsort(outcome.tested)
    write_text(
        result.folder / file, csv_text([list(columns), *(values[at] for at in in_file_order)])
    )
    if outcome.confusion is not None:
        classes = planned.indexed.classes
        rows = [
            [label, *counts]
            for label, counts in zip(classes, outcome.confusion.tolist(), strict=True)
        ]
        write_text(
            result.folder / "confusion.csv", csv_text([["label \\ predicted", *classes], *rows])
        )
    if outcome.matrix is not None:
        names = np.array(planned.indexed.data.names)
        at_rows, at_columns = outcome.matrix_items or (slice(None), slice(None))
        np.savez(
            result.folder / "distances.npz",
            distances=outcome.matrix,
            rows=names[at_rows],
            columns=names[at_columns],
        )


def _versions(job: Job) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    versions |= {
        name: version(name) for name in ("ncdx", "numpy", "numba", "pillow", "scikit-learn")
    }
    for part in (
        job.pipeline.compressor,
        *job.pipeline.linearizers,
        job.pipeline.tree,
        job.pipeline.combiner,
        job.classifier,
    ):
        if part:
            versions |= part.library_versions() | {f"{part.kind}.{part.name}": part.fingerprint()}
    return versions
