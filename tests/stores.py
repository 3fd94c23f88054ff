"""An empty MLflow store, which takes seconds to create and no time to copy."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory


def blank_store(folder="."):
    file = Path(folder, "mlflow.db")
    file.write_bytes(_blank())
    return file


@cache
def _blank():
    from mlflow import MlflowClient

    with TemporaryDirectory() as folder:
        MlflowClient(f"sqlite:///{folder}/mlflow.db")
        return Path(folder, "mlflow.db").read_bytes()
