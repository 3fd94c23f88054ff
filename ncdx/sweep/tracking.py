"""The one module that imports MLflow."""

import json
import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ncdx.digests import digest
from ncdx.errors import NcdxError, describe, unknown
from ncdx.reporting.results import Result
from ncdx.tables import Table

UI_PORT = 5000
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits four minutes for a dead server
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
_STATUS = {"ok": "FINISHED", "failed": "FAILED", "stopped": "KILLED"}
_SQLITE = "sqlite:///"


def store_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _SQLITE + quote(
        str(Path("mlflow.db").resolve())
    )


def database(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(_SQLITE))).resolve() if uri.startswith(_SQLITE) else None


def environment() -> dict[str, str]:
    return _DEFAULTS | dict(os.environ) | {"MLFLOW_DISABLE_TELEMETRY": "true"}


def ui_command(port: int) -> list[str]:
    store = ["--backend-store-uri", store_uri(), "--no-serve-artifacts"]
    root = ["--default-artifact-root", Path("mlartifacts").resolve().as_uri()]
    return [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        *store,
        *root,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]


def _key(name: str) -> str:
    """MLflow takes few characters in a key, and rejects a whole batch for one bad key."""
    kind, slash, rest = name.partition("/")
    key = kind + slash + re.sub(r"[^A-Za-z0-9 _.:-]|\.(?=\.|$)|^\.", "_", rest.replace("=", ":"))
    key = re.sub(r"[^A-Za-z0-9 _.:/-]", "_", key)
    return (
        key
        if key == name.replace("=", ":") and len(key) <= 250
        else f"{key[:240]} {digest(name)[:6]}"
    )


class Tracker:
    """An MLflow store, known to be reachable."""

    def __init__(self, must_exist: bool = False) -> None:
        os.environ.update(environment())
        self.uri, self._file = store_uri(), database(store_uri())
        if must_exist and self._file and not self._file.exists():
            raise NcdxError(f"there are no runs: {self._file} does not exist")
        with self._explained():
            if self.uri.startswith("http"):
                self._probe()
            from mlflow import MlflowClient

            logging.getLogger("alembic").setLevel(logging.ERROR)
            with self._lock():
                self._client = MlflowClient(self.uri)

    def experiment(self, name: str) -> str:
        """The experiment's id. It is created, or restored, if need be."""
        from mlflow.exceptions import MlflowException

        with self._explained(), self._lock():
            if not self._client.get_experiment_by_name(name):
                # Absolute, since MLflow's default follows the working directory.
                artifacts = (self._file.parent / "mlartifacts").as_uri() if self._file else None
                try:
                    self._client.create_experiment(
                        name, artifacts, {"mlflow.experimentKind": "custom_model_development"}
                    )
                except MlflowException as error:
                    if error.error_code != "RESOURCE_ALREADY_EXISTS":
                        raise
            found: Any = self._client.get_experiment_by_name(name)
            if found.lifecycle_stage == "deleted":
                self._client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)

    def start_sweep(self, experiment: str, name: str, command: str) -> str:
        with self._explained():
            tags = {"ncdx.kind": "sweep", "ncdx.command": command[:5000]}
            return str(
                self._client.create_run(experiment, tags=tags, run_name=name[:250]).info.run_id
            )

    def log_job(self, experiment: str, result: Result) -> None:
        from mlflow.entities import Dataset, DatasetInput

        tags = {"ncdx.kind": "job", "ncdx.command": result.command[:5000]}
        tags |= {f"version.{name}": version for name, version in result.versions.items()}
        tags |= {"mlflow.parentRunId": result.mlflow_parent_id} if result.mlflow_parent_id else {}
        tags |= {"mlflow.note.content": result.reason[:5000]} if result.reason else {}
        with self._explained():
            run = self._client.create_run(
                experiment, int(result.started * 1000), tags, result.name[:250]
            ).info.run_id
            result.mlflow_run_id = run
            result.save()
            source = result.params.get("dataset.path", result.params["dataset"])
            data = Dataset(source[-400:], result.data_digest, "local", json.dumps({"uri": source}))
            self._client.log_inputs(run, [DatasetInput(data, [])])
            series: dict[str, Any] = {
                name: result.curves[name]
                for name in ("fold_error_rate", "error_by_k")
                if name in result.curves
            }
            self._log(
                run, result.params | {"data_digest": result.data_digest}, result.metrics, series
            )
            self._client.log_artifacts(run, str(result.folder))
            self._client.set_terminated(run, _STATUS[result.status])

    def end_sweep(
        self,
        run: str,
        status: str,
        metrics: Mapping[str, float],
        tables: Sequence[Table],
        files: Sequence[Path],
    ) -> None:
        with self._explained():
            self._log(run, {}, metrics, {})
            for name, table in {table.name: table for table in tables}.items():
                columns = {
                    title: [row[at] for row in table.rows] for at, title in enumerate(table.header)
                }
                with warnings.catch_warnings(action="ignore"):  # MLflow's own use of pandas
                    self._client.log_table(run, columns, f"tables/{name}.json")
            if tables:  # the first thing that the link shows
                self._client.set_tag(run, "mlflow.note.content", tables[0].markdown()[:5000])
            for file in files:
                self.log_file(run, file)
            self._client.set_terminated(run, _STATUS[status])

    def log_file(self, run: str, file: Path) -> None:
        with self._explained():
            self._client.log_artifact(run, str(file))

    def link(self, place: tuple[str, str] | None, port: int = UI_PORT) -> str:
        """The UI's page for a run, given with its experiment as by `latest`."""
        server = (
            _without_password(self.uri).rstrip("/")
            if self.uri.startswith("http")
            else f"http://127.0.0.1:{port}"
        )
        page = "experiments/{}/runs/{}".format(*place) if place else "experiments"
        return f"{server}/#/{page}?workflowType=machine_learning"

    def latest(self) -> tuple[str, str] | None:
        """The experiment and the id of the newest sweep or lone job."""
        tops = (run for run in self._runs() if "mlflow.parentRunId" not in run.data.tags)
        return next(((run.info.experiment_id, run.info.run_id) for run in tops), None)

    def results(self, reference: str, scratch: Path) -> list[Result]:
        """The jobs of a run, given by its id, the start of its id, or its name (the newest)."""
        with self._explained():
            runs = self._runs()
            named = [run for run in runs if run.info.run_name == reference][:1]
            found = named or [run for run in runs if run.info.run_id.startswith(reference)]
            if not found:
                raise unknown("run", reference, {run.info.run_name for run in runs[:30]})
            if len(found) > 1:
                raise NcdxError(f"{len(found)} runs have an id that starts with '{reference}'")
            children = [
                run
                for run in runs
                if run.data.tags.get("mlflow.parentRunId") == found[0].info.run_id
            ]
            jobs = [
                run for run in reversed(children or found) if run.data.tags["ncdx.kind"] == "job"
            ]
            return [self._download(run.info.run_id, scratch) for run in jobs]

    def _download(self, run: str, scratch: Path) -> Result:
        (scratch / run).mkdir(exist_ok=True)
        for artifact in self._client.list_artifacts(run):
            if artifact.path != "distances.npz":
                self._client.download_artifacts(run, artifact.path, str(scratch / run))
        return Result.load(scratch / run)

    def _runs(self) -> list[Any]:
        """Newest first."""
        with self._explained():
            experiments = [each.experiment_id for each in self._client.search_experiments()]
            return list(
                self._client.search_runs(
                    experiments, "tags.`ncdx.kind` LIKE '%'", max_results=50_000
                )
            )

    def _log(
        self,
        run: str,
        params: Mapping[str, str],
        metrics: Mapping[str, float],
        series: Mapping[str, Any],
    ) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        points = [Metric(_key(name), value, now, 0) for name, value in metrics.items()]
        for name, curve in series.items():
            points += [
                Metric(name, y, now, int(x)) for x, y in zip(curve["x"], curve["y"], strict=True)
            ]
        self._client.log_batch(
            run, points, [Param(_key(name), value[:6000]) for name, value in params.items()]
        )

    def _probe(self) -> None:
        """Any answer will do. MLflow's own client would wait minutes on a silent server."""
        import requests

        try:
            requests.get(f"{self.uri.rstrip('/')}/health", timeout=4)
        except requests.exceptions.SSLError:
            pass  # MLflow may have been given certificates of its own
        except requests.RequestException:
            raise NcdxError(
                f"the MLflow server {_without_password(self.uri)} (MLFLOW_TRACKING_URI) does not "
                "answer"
            ) from None

    def _lock(self) -> AbstractContextManager[Any]:
        """Processes that create one store at once crash."""
        from filelock import FileLock

        return FileLock(f"{self._file}.lock") if self._file else nullcontext()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except NcdxError:
            raise
        except Exception as error:
            cause = describe(error).replace(self.uri, _without_password(self.uri))
            raise NcdxError(
                f"cannot use the MLflow store {_without_password(self.uri)}: {cause[:300]}"
            ) from error


def _without_password(uri: str) -> str:
    password = urlsplit(uri).password
    return uri.replace(f":{password}@", "@") if password else uri
