"""Run planned jobs, then compare them: on disk first, and in MLflow as they come."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ncdx.config.composer import Composer
from ncdx.config.expand import Request
from ncdx.config.settings import Output, Settings
from ncdx.errors import NcdxError
from ncdx.reporting.files import write_summary
from ncdx.reporting.results import Result
from ncdx.reporting.summary import Summary
from ncdx.studies.summarise import summarise

from . import record, repeating
from .execute import execute
from .plan import Planned
from .tracking.background import Tracker
from .tracking.location import run_link
from .tracking.writer import Ending

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Invocation:
    """What a sweep needs from whoever starts it."""

    name: str
    command: str
    composer: Composer
    tracker: Tracker


@dataclass(frozen=True)
class Finished:
    summary: Summary
    folder: Path
    link: str | None
    tracking_error: str | None
    """Set if MLflow went away midway; the results are then only on disk."""
    trials: Sequence[Result]

    def problems(self) -> list[str]:
        """Each failure; and if no job finished, each skip too."""
        results = self.summary.results
        any_done = any(result.status == "ok" for result in results)
        bad = [result for result in results if result.status == "failed" or not any_done]
        causes = [f"{result.name} {result.status}: {result.reason}" for result in bad]
        return causes + ([self.tracking_error] if self.tracking_error else [])


class Sweep:
    """A context in which jobs run. Left without `finish`, it is marked as stopped."""

    def __init__(self, invocation: Invocation, request: Request, expected_jobs: int) -> None:
        self._composer, self._request = invocation.composer, request
        self._output, self._expected = request.settings.output, expected_jobs
        self._tracker = invocation.tracker if self._output.mlflow else None
        if self._tracker:
            self._tracker.open(self._output.experiment)
        else:
            invocation.tracker.close()
        self.folder = self._new_folder(invocation.command)
        self._record = record.SweepRecord(
            invocation.name, invocation.command, time.time(), self.folder.name, folder=self.folder
        )
        self._saved = repeating.SavedSweep.starting(self.folder, request)
        self._results: list[Result] = []
        self._trials: list[Result] = []
        self._main_metrics: dict[str, None] = {}

    def __enter__(self) -> Self:
        files = [self._record.save(), *self._saved.plugin_files]
        record.remember(self.folder)
        if self._tracker:
            self._tracker.start(self._record, files, is_parent=self._expected > 1)
        return self

    def __exit__(self, *_: object) -> None:
        if self._tracker and not self._record.finished:
            self._tracker.end(Ending("stopped", []))

    def run(self, jobs: Sequence[Planned]) -> None:
        self._record.jobs += [job.name for job in jobs]
        self._keep([] if self._trials else jobs)  # a search's own job follows from its trials
        for planned, result in zip(jobs, self._run(jobs, self.folder, "job"), strict=True):
            self._results.append(result)
            if headline := planned.job.study.ranked_by(result.metrics):
                self._main_metrics[headline.metric] = None

    def run_trials(self, jobs: Sequence[Planned], asked: Sequence[Settings]) -> list[Result]:
        """Jobs of a search, which only choose the one that is reported. `asked` is for a repeat."""
        self._saved.is_search = True
        self._keep([_as_asked(job, each) for job, each in zip(jobs, asked, strict=True)])
        results = list(self._run(jobs, self.folder / record.TRIALS, "trial"))
        self._trials += results
        return results

    def finish(self, more_files: Sequence[Path] = ()) -> Finished:
        summary = summarise(self._results)
        files = write_summary(summary, self.folder, self._output.figures)
        self._record.finished = True
        files += [self._record.save(), self._saved.file, *self._saved.plugin_files, *more_files]
        if not self._tracker:
            return Finished(summary, self.folder, None, None, self._trials)
        status = "failed" if any(each.status == "failed" for each in self._results) else "ok"
        said = summary.headlines, summary.metrics, summary.tables
        ending = Ending(status, files, *said, list(self._main_metrics))
        place, error = self._tracker.end(ending), self._tracker.error
        address = run_link(self._tracker.uri, *place) if place else None
        lost = f"{error}; the results are in {self.folder}" if error else None
        return Finished(summary, self.folder, address, lost, self._trials)

    def _new_folder(self, command: str) -> Path:
        how, parent = self._request.launching, Path(self._output.dir).expanduser().resolve()
        several = self._expected > 1 or how.multirun or self._composer.flags.multirun
        named = (how.sweep_folder or how.folder) if several else (how.folder or how.sweep_folder)
        if not named:
            return record.new_folder(parent)
        folder = Path(named).expanduser().resolve()
        if self._output.dir != Output().dir and not folder.is_relative_to(parent):
            raise NcdxError(f"output.dir is {self._output.dir}, but Hydra's folder is {named}")
        return record.named_folder(folder, command)

    def _keep(self, jobs: Sequence[Planned]) -> None:
        """Before they run, so that a sweep that is killed still says what it was."""
        self._saved.add(jobs)
        files = [self._record.save(), self._saved.file]
        if self._tracker:
            self._tracker.files(files)

    def _run(self, jobs: Sequence[Planned], parent: Path, kind: str) -> Iterator[Result]:
        first = len(self._trials) + len(self._results)
        for number, result in enumerate(self._launch(jobs, parent, first), first + 1):
            place = f"[{number}/{self._expected}] {result.name}"
            if result.status == "ok":
                log.info("%s: done in %.1f s", place, result.metrics["seconds"])
            elif self._expected > 1:
                log.info("%s: %s: %s", place, result.status, result.reason)
            if self._tracker:
                self._tracker.job(result, kind)
            yield result

    def _launch(self, jobs: Sequence[Planned], parent: Path, first: int) -> Iterator[Result]:
        origin, how = self._record.origin, self._request.launching

        def run_job(number: int) -> Result:
            job = jobs[number - first]
            slug = re.sub(r"[^A-Za-z0-9_.]+", "-", job.name)[:80].rstrip(".")
            return execute(job, parent / f"{number + 1}-{slug}", origin)

        numbers = range(first, first + len(jobs))
        if not how.launcher:
            yield from map(run_job, numbers)
            return
        size = how.batch_size or len(jobs)
        for at in range(0, len(jobs), size):
            batch = numbers[at : at + size]
            yield from self._composer.launch(how.launcher, self.folder, batch, run_job)


def _as_asked(trial: Planned, asked: Settings) -> Planned:
    """With the user's scheme, which decides what is held out, in place of the trials' own."""
    job = replace(trial.job, cv=asked.job.cv, fit_on=asked.job.fit_on)
    return replace(trial, settings=replace(trial.settings, job=job))
