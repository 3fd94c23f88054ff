"""Run one planned job, and write its folder."""

import math
import platform
import time
import traceback
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ncdx.data.writing import write_text
from ncdx.errors import Incompatible, NcdxError, describe
from ncdx.interfaces import Component
from ncdx.reporting.results import DataFacts, Origin, Result
from ncdx.studies.job import Files, Job, Outcome, Study
from ncdx.tables import csv_text

from .keys import job_settings
from .plan import Planned


def execute(planned: Planned, folder: Path, origin: Origin | None = None) -> Result:
    """A failure is recorded in the result, so that the rest of a sweep goes on."""
    job, data = planned.job, planned.indexed.data
    folder.mkdir(parents=True, exist_ok=True)
    result = Result(
        planned.name,
        job.study.name,
        "skipped",
        job_settings(job),
        planned.command,
        planned.data.digest,
        _versions(job),
        time.time(),
        reason=planned.skipped,
        data=DataFacts(len(data), len(set(data.labels or ()))),
        origin=origin or Origin(folder.parent.name),
        folder=folder,
    )
    try:
        if not planned.skipped:
            return _run(planned, result)
    except Incompatible as reason:
        result.reason = str(reason)
    except (Exception, SystemExit) as error:
        result.status, result.reason = "failed", describe(error)
        if not isinstance(error, NcdxError):
            write_text(folder / "traceback.txt", traceback.format_exc())
    result.save()
    return result


def _run(planned: Planned, blank: Result) -> Result:
    job, runtime, start = planned.job, planned.settings.runtime(), time.perf_counter()
    try:
        outcome = job.study.run(job, planned.indexed, runtime)
    finally:
        if runtime.cache:
            runtime.cache.close()
    costs = {
        "seconds": time.perf_counter() - start,
        "distance_seconds": runtime.seconds,
        "computed_pairs": runtime.computed_pairs,
        "from_cache": bool(runtime.cache and runtime.cache.reused),
    }
    job.study.check(outcome)
    metrics = outcome.metrics | costs
    result = replace(
        blank,
        status="ok",
        settled=outcome.settled,
        metrics={key: float(value) for key, value in metrics.items() if math.isfinite(value)},
        columns={key: list(values) for key, values in outcome.columns.items()},
        curves=outcome.curves,
        details=outcome.details,
        split_digest=outcome.split_digest,
        notices=planned.indexed.notices() + outcome.notices,
    )
    files = _rows_file(job.study, outcome) | outcome.files
    if planned.settings.output.figures:
        files |= job.study.figure_files(job, planned.indexed, outcome)
    for name, content in files.items():
        if isinstance(content, str):
            write_text(result.folder / name, content)
        else:
            np.savez(result.folder / name, **content)  # type: ignore[arg-type]
    result.save()
    return result


def _rows_file(study: Study, outcome: Outcome) -> Files:
    columns = {
        key: values for key, values in outcome.columns.items() if key not in study.internal_columns
    }
    rows = list(zip(*columns.values(), strict=True))
    listed = rows if outcome.listing is None else [rows[at] for at in outcome.listing]
    return {study.rows_file: csv_text([list(columns), *listed])} if columns else {}


def _versions(job: Job) -> dict[str, str]:
    pipeline, versions = job.pipeline, dict(_libraries())
    parts = (
        *(job.study, *pipeline.steps, pipeline.metric, pipeline.compressor),
        *(*pipeline.linearizers, pipeline.tree, pipeline.combiner, job.classifier),
    )
    for part in filter(None, parts):
        versions |= part.library_versions() | {f"{part.kind}.{part.name}": _code(type(part))}
    return versions


@cache
def _libraries() -> dict[str, str]:
    names = "ncdx", "numpy", "numba", "pillow", "scikit-learn", "scipy"
    return {"python": platform.python_version()} | {name: version(name) for name in names}


def _code(component: type[Component]) -> str:
    """With its default parameters, so that only a change of code shows."""
    return component().fingerprint()
