"""Check every job against its data before any runs, and drop repeats."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ncdx.config.settings import Settings
from ncdx.data import sources
from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Dataset, DataSource
from ncdx.reporting.names import job_names
from ncdx.studies.job import Job

from . import keys

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """Some of a dataset's items, by number, with a split of their own or none."""

    rows: tuple[int, ...]
    splits: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    def of(self, data: Dataset) -> Dataset:
        notices = [*data.notices, *self.notices]
        return replace(data.take(self.rows), splits=list(self.splits) or None, notices=notices)


class LoadedData:
    """A dataset that travels to a launcher's worker without its items, and is read again there."""

    def __init__(self, source: DataSource, preprocess: Preprocess, part: Part | None) -> None:
        self._origin = source, preprocess, part
        self._indexed: IndexedDataset | None = self._load()
        self.digest = self._indexed.digest()

    @property
    def indexed(self) -> IndexedDataset:
        if self._indexed is None:
            self._indexed = self._load()
            if self._indexed.digest() != self.digest:
                raise NcdxError("the data has changed since the sweep was planned")
        return self._indexed

    def _load(self) -> IndexedDataset:
        source, preprocess, part = self._origin
        data = sources.load(source, preprocess)
        return IndexedDataset(part.of(data) if part else data)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_indexed": None}


@dataclass(frozen=True)
class Planned:
    name: str
    settings: Settings
    data: LoadedData
    skipped: str | None = None
    """The reason, if the job is impossible."""
    own_command: str | None = None
    """For a job that its keys alone would not repeat."""

    @property
    def job(self) -> Job:
        return self.settings.job

    @property
    def indexed(self) -> IndexedDataset:
        return self.data.indexed

    @property
    def command(self) -> str:
        return self.own_command or keys.command(self.job)


class Planner:
    """It reads each dataset once. With `part`, jobs see only that of it."""

    def __init__(self, part: Part | None = None) -> None:
        self._part = part
        self._datasets: dict[tuple[DataSource, Preprocess], LoadedData] = {}
        self._checked: set[tuple[LoadedData, Pipeline, bool]] = set()

    def plan(self, asked: Sequence[Settings]) -> list[Planned]:
        """Each distinct job, under a name that says what differs."""
        planned: dict[Job, Planned] = {}
        for each in map(self.plan_one, asked):
            planned.setdefault(each.job, each)
        names = job_names(
            [keys.job_settings(job) for job in planned],
            [keys.job_settings(job, changed_only=True) for job in planned],
        )
        named = zip(planned.values(), names, strict=True)
        return [replace(each, name=name) for each, name in named]

    def plan_one(self, settings: Settings) -> Planned:
        job, data, skipped = settings.job, self._data(settings.job), None
        try:
            job = job.study.plan(job, data.indexed)
            self._check_longest(job, data)
        except Incompatible as reason:
            skipped, job = str(reason), replace(job, pipeline=_as_far_as_known(job, data))
        return Planned("", replace(settings, job=job), data, skipped)

    def _data(self, job: Job) -> LoadedData:
        key = job.source, replace(job.preprocess, steps=())
        if key not in self._datasets:
            self._datasets[key] = LoadedData(job.source, job.preprocess, self._part)
            for notice in self._datasets[key].indexed.notices():
                log.warning("%s", notice)
        return self._datasets[key]

    def _check_longest(self, job: Job, loaded: LoadedData) -> None:
        """The longest item alone shows missing masks, and a window that is too short."""
        # In a holdout it may never meet its equal, so that is checked as the job runs.
        meets_its_equal = not job.cv or job.cv.crossed
        if (loaded, job.pipeline, meets_its_equal) in self._checked:
            return
        data = loaded.indexed.data
        longest = data.take([max(range(len(data)), key=lambda at: data.items[at].nbytes)])
        prepared = PreparedItems(job.pipeline, longest, Runtime())
        if job.pipeline.compressor and not job.pipeline.tree and meets_its_equal:
            MetricSpace(prepared).check()
        self._checked.add((loaded, job.pipeline, meets_its_equal))


def _as_far_as_known(job: Job, loaded: LoadedData) -> Pipeline:
    """A skipped job's pipeline, so that it is named as its peers are, and skipped only once."""
    try:
        needs = job.classifier.needs if job.classifier else "distances"
        return job.pipeline.resolved(loaded.indexed.data.kind, needs)
    except Incompatible:
        if job.pipeline.feature_metric:
            return Pipeline(metric=job.pipeline.metric, steps=job.pipeline.steps)
        return replace(job.pipeline, linearizers=()) if job.pipeline.tree else job.pipeline
