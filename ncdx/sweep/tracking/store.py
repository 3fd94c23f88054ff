"""An MLflow store, and the runs that ncdx put there."""

import heapq
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

lazy from mlflow import MlflowClient
lazy from mlflow.exceptions import MlflowException
lazy from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from ncdx.errors import NcdxError, describe, unknown

from . import location, view
from .mending import locked, mend

KIND, PARENT, STARTED = "ncdx.kind", "mlflow.parentRunId", "ncdx.started"
"""Tags. A run's kind is sweep, job or trial."""
_NOT_READ_BACK = ("distances.npz", "report.html", "reports", "tables")
_EXPERIMENTS_A_QUERY = 100


class Store:
    """It is known to be reachable."""

    def __init__(self, uri: str, must_exist: bool = False) -> None:
        os.environ.update(location.environment())
        self.uri, self._file = uri, location.database(uri)
        if must_exist and self._file and not self._file.exists():
            raise NcdxError(f"there are no runs: {self._file} does not exist")
        with self.explained():
            if location.is_server(uri):
                location.probe(uri)
            connect = MlflowClient  # imports MLflow, which is slow and sets up its own logging
            logging.getLogger("alembic").setLevel(logging.ERROR)
            with locked(self._file):
                mend(self._file)
                self.client = connect(uri)

    def experiment(self, wanted: str) -> tuple[str, str]:
        """Its id and name. A deleted experiment keeps its name, so the next is `name (2)`."""
        with self.explained(), locked(self._file):
            names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
            found = map(self._found_or_created, names)
            active = next(each for each in found if each.lifecycle_stage == "active")
            return str(active.experiment_id), active.name

    def saved_view(self, experiment: str) -> str | None:
        with self.explained():
            found: str | None = self.client.get_experiment(experiment).tags.get(view.TAG)
            return found

    def latest(self) -> Any:
        """The newest sweep or lone job, if there is any."""
        with self.explained():
            return next((run for run in self._runs() if PARENT not in run.data.tags), None)

    def find(self, reference: str) -> Any:
        """A run by its name (the newest that has it), its id, or the start of its id."""
        names, by_id = [], []
        with self.explained():
            for run in self._runs():
                if reference in (run.info.run_name, run.info.run_id):
                    return run
                names.append(run.info.run_name)
                by_id += [run] * run.info.run_id.startswith(reference)
        if not by_id:
            raise unknown("run", reference, set(names[:30]))
        if len(by_id) > 1:
            raise NcdxError(f"{len(by_id)} runs have an id that starts with '{reference}'")
        return by_id[0]

    def download(self, run: Any, scratch: Path) -> Path:
        """A run and its jobs, in a folder like the one that the sweep wrote."""
        folder = scratch / str(run.info.run_id)
        with self.explained():
            self._download(run.info.run_id, folder)
            for number, job in enumerate(reversed(self._jobs(run)), 1):
                self._download(job.info.run_id, folder / str(number))
        return folder

    def job_ids(self, run_id: str) -> set[str]:
        """Of a sweep's children."""
        with self.explained():
            return {job.info.run_id for job in self._jobs(self.client.get_run(run_id))}

    @staticmethod
    def started(run: Any) -> float:
        """When its command did, which for a lone job is before the job."""
        return float(run.data.tags.get(STARTED, run.info.start_time / 1000))

    def log_file(self, run: str, file: Path, folder: str | None = None) -> None:
        with self.explained():
            self.client.log_artifact(run, str(file), folder)

    def log_folder(self, artifact_uri: str, folder: Path) -> None:
        """As the client would, which first reads the whole run back to find that address."""
        get_artifact_repository(artifact_uri, tracking_uri=self.uri).log_artifacts(str(folder))

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except NcdxError:
            raise
        except Exception as error:
            shown = location.without_password(self.uri)
            cause = describe(error).replace(self.uri, shown)
            raise NcdxError(f"cannot use the MLflow store {shown}: {cause[:300]}") from error

    def _found_or_created(self, name: str) -> Any:
        if found := self.client.get_experiment_by_name(name):
            return found
        # Absolute, since MLflow's default follows the working directory.
        artifacts = (self._file.parent / location.ARTIFACTS).as_uri() if self._file else None
        tags = {"mlflow.experimentKind": "custom_model_development"}
        try:
            self.client.create_experiment(name, artifacts, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return self.client.get_experiment_by_name(name)

    def _jobs(self, run: Any) -> list[Any]:
        query = f"tags.`{PARENT}` = '{run.info.run_id}' AND tags.`{KIND}` = 'job'"
        return list(self._search([run.info.experiment_id], query))

    def _download(self, run: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for artifact in self.client.list_artifacts(run):
            if artifact.path not in _NOT_READ_BACK:
                self.client.download_artifacts(run, artifact.path, str(folder))

    def _runs(self) -> Iterator[Any]:
        """Of every experiment, newest first."""
        ids = [each.experiment_id for each in _all_pages(self.client.search_experiments)]
        searches = [
            self._search(ids[at : at + _EXPERIMENTS_A_QUERY], f"tags.`{KIND}` LIKE '%'")
            for at in range(0, len(ids), _EXPERIMENTS_A_QUERY)
        ]
        return iter(heapq.merge(*searches, key=lambda run: -run.info.start_time))

    def _search(self, experiments: Sequence[str], query: str) -> Iterator[Any]:
        search = partial(self.client.search_runs, list(experiments), query, max_results=200)
        return _all_pages(search)


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
