"""Run a plan: each job, then the comparison, on disk first and then in MLflow."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ncdx.errors import NcdxError
from ncdx.reporting.files import write_summary
from ncdx.reporting.results import Origin, Result
from ncdx.reporting.summary import Summary
from ncdx.studies.summarise import summarise

from .execute import execute
from .plan import Planned
from .tracking import Tracker

log = logging.getLogger(__name__)
Launch = Callable[[int, Path, Callable[[int], Result]], Iterable[Result]]
"""Calls a function with each job number below a count; it may use the run's folder."""


def in_turn(jobs: int, folder: Path, run: Callable[[int], Result]) -> Iterable[Result]:
    return map(run, range(jobs))


@dataclass
class Sweep:
    name: str
    command: str
    jobs: Sequence[Planned]
    tracker: Tracker | None
    results: list[Result] = field(default_factory=list)
    link: str | None = None
    tracking_error: str | None = None
    """Set if MLflow went away midway; the results are then only on disk."""

    def __post_init__(self) -> None:
        self.output = self.jobs[0].settings.output
        self._experiment = self.tracker.experiment(self.output.experiment) if self.tracker else ""
        self.folder = _new_folder(Path(self.output.dir).expanduser().resolve())

    def run(self, launch: Launch = in_turn) -> Summary:
        jobs, folder, parent = self.jobs, self.folder, None
        if self.tracker and len(jobs) > 1:
            parent = self.tracker.start_sweep(self._experiment, self.name, self.command)

        origin = Origin(folder.name, self.command, time.time())

        def run_job(number: int) -> Result:
            slug = re.sub(r"[^A-Za-z0-9_.]+", "-", jobs[number].name)[:80]
            return execute(jobs[number], folder / f"{number + 1}-{slug}", origin)

        try:
            for result in launch(len(jobs), folder, run_job):
                self._record(result, parent)
            summary = summarise(self.results)
            files = write_summary(summary, folder, self.output.figures)
        except BaseException:
            if parent:
                self._track(lambda tracker: tracker.end_sweep(parent, "stopped", {}, [], []))
            raise
        if parent:
            status = "failed" if any(result.status == "failed" for result in self.results) else "ok"
            self._track(
                lambda tracker: tracker.end_sweep(
                    parent, status, summary.metrics, summary.tables, files
                )
            )
        elif run := self.results[0].mlflow_run_id:
            for file in files:
                self._track(lambda tracker, file=file: tracker.log_file(run, file))  # type: ignore[misc]
        if self.tracker and (top := parent or self.results[0].mlflow_run_id):
            self.link = self.tracker.link((self._experiment, top))
        return summary

    def _record(self, result: Result, parent: str | None) -> None:
        self.results.append(result)
        result.mlflow_parent_id = parent
        place = f"[{len(self.results)}/{len(self.jobs)}] {result.name}"
        if result.status == "ok":
            log.info("%s: done in %.1f s", place, result.metrics["seconds"])
        elif len(self.jobs) > 1:
            log.info("%s: %s: %s", place, result.status, result.reason)
        if result.status != "skipped":
            self._track(lambda tracker: tracker.log_job(self._experiment, result))

    def _track(self, action: Callable[[Tracker], None]) -> None:
        try:
            if self.tracker:
                action(self.tracker)
        except NcdxError as error:
            self.tracker, self.tracking_error = None, f"{error}; the results are in {self.folder}"


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
