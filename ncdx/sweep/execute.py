"""Run one planned job, and write its folder."""

import platform
import time
import traceback
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ncdx.data.writing import write_text
from ncdx.errors import Incompatible, NcdxError, describe
from ncdx.interfaces import Component
from ncdx.reporting.results import DataFacts, Origin, Result
from ncdx.studies.job import Job
from ncdx.studies.recording import recorded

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
    outcome.metrics = outcome.metrics | costs
    return recorded(blank, job, planned.indexed, outcome, bool(planned.settings.output.figures))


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
