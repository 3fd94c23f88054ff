"""Check every job against its data before any runs, drop repeats, and name what is left."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ncdx.config.expand import Request
from ncdx.config.settings import Settings
from ncdx.data import sources
from ncdx.data.indexed import IndexedDataset
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible
from ncdx.interfaces import Component, Dataset
from ncdx.reporting.names import job_names
from ncdx.studies.job import Job

from .keys import job_settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Planned:
    name: str
    settings: Settings
    indexed: IndexedDataset
    skipped: str | None = None
    """The reason, if the job is impossible."""

    @property
    def job(self) -> Job:
        return self.settings.job


def plan(requests: Sequence[Request]) -> list[Planned]:
    datasets: dict[tuple[Component, Component], IndexedDataset] = {}
    planned: dict[Job, Planned] = {}
    for request in requests:
        job, skipped = request.settings.job, None
        key = job.source, replace(job.preprocess, steps=())
        if key not in datasets:
            datasets[key] = IndexedDataset(sources.load(job.source, job.preprocess))
            for notice in datasets[key].notices():
                log.warning("%s", notice)
        try:
            job = job.study.plan(job, datasets[key])
            _check_longest(job, datasets[key].data)
        except Incompatible as reason:
            skipped = str(reason)
            if job.pipeline.tree:  # so that it is skipped once, and not once for each scan
                job = replace(job, pipeline=replace(job.pipeline, linearizers=()))
        planned.setdefault(
            job, Planned("", replace(request.settings, job=job), datasets[key], skipped)
        )
    names = job_names(
        [job_settings(job) for job in planned],
        [job_settings(job, changed_only=True) for job in planned],
    )
    return [replace(each, name=name) for each, name in zip(planned.values(), names, strict=True)]


def _check_longest(job: Job, data: Dataset) -> None:
    """The longest item alone shows missing masks, and a window that is too short."""
    longest = data.take([max(range(len(data)), key=lambda at: data.items[at].nbytes)])
    prepared = PreparedItems(job.pipeline, longest, Runtime())
    # In a holdout it may never meet its equal, so that is checked as the job runs.
    if job.pipeline.compressor and not job.pipeline.tree and (not job.cv or job.cv.crossed):
        MetricSpace(prepared).check()
