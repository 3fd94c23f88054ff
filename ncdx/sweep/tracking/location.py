"""Where the MLflow store and its UI are. Nothing here imports MLflow, which is slow."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

lazy import requests

from ncdx.errors import NcdxError

UI_PORT = 5000
ARTIFACTS = "mlartifacts"
"""The folder beside a SQLite store."""
VIEW = "ncdx"
"""The key of the saved view of an experiment's runs."""
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits four minutes for a dead server
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


def store_uri() -> str:
    path = Path("mlflow.db").resolve().as_posix().replace("%", "%25").replace("?", "%3F")
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{path}"


def database(uri: str) -> Path | None:
    """The file of a SQLite store."""
    found = re.match(r"sqlite(?:\+\w+)?:///(?:file:(?=.*[?&]uri=))?([^?]+)", uri)
    return Path(unquote(found[1])).resolve() if found else None


def is_server(uri: str) -> bool:
    return uri.startswith("http")


def environment() -> dict[str, str]:
    return _DEFAULTS | dict(os.environ) | {"MLFLOW_DISABLE_TELEMETRY": "true"}


def ui_command(port: int) -> list[str]:
    store = ["--backend-store-uri", store_uri(), "--no-serve-artifacts"]
    root = ["--default-artifact-root", Path(ARTIFACTS).resolve().as_uri()]
    address = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    return [sys.executable, "-m", "mlflow", "server", *store, *root, *address]


def run_link(uri: str, experiment: str, run: str, port: int = UI_PORT) -> str:
    return _page(uri, f"experiments/{experiment}/runs/{run}", port)


def list_link(uri: str, experiment: str | None, has_view: bool, port: int = UI_PORT) -> str:
    """An experiment's runs, or with none, the list of experiments."""
    page = _page(uri, f"experiments/{experiment}/runs" if experiment else "experiments", port)
    return f"{page}&viewStateShareKey={VIEW}" if has_view else page


def _page(uri: str, route: str, port: int) -> str:
    server = without_password(uri).rstrip("/") if is_server(uri) else f"http://127.0.0.1:{port}"
    return f"{server}/#/{route}?workflowType=machine_learning"


def probe(uri: str) -> None:
    """Any answer will do. MLflow's own client would wait minutes on a silent server."""
    try:
        requests.get(f"{uri.rstrip('/')}/health", timeout=4)
    except requests.exceptions.SSLError:
        pass  # MLflow may have been given certificates of its own
    except requests.RequestException:
        raise NcdxError(
            f"the MLflow server {without_password(uri)} (MLFLOW_TRACKING_URI) does not answer"
        ) from None


def without_password(uri: str) -> str:
    password = urlsplit(uri).password
    return uri.replace(f":{password}@", "@") if password else uri
