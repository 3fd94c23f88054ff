import json
import logging
import os
import sys
from dataclasses import dataclass

import pytest

from ncdx.cli import main
from ncdx.data.writing import forget_outputs
from tests.helpers import QUIET, save_images, stripes

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has a working directory and a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NCDX_CACHE_DIR", str(tmp_path / ".cache"))
    monkeypatch.setenv("NCDX_PLUGINS", "")
    monkeypatch.setattr(sys, "argv", list(sys.argv))
    for name in ("MLFLOW_TRACKING_URI", "NCDX_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    yield
    forget_outputs()
    logger = logging.getLogger("ncdx")
    logger.handlers, logger.propagate = [], True


@dataclass
class Cli:
    """The command line, called in this process."""

    capsys: object
    err: str = ""

    def status(self, *arguments):
        self.capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        forget_outputs()
        self.out, self.err = self.capsys.readouterr()
        return status

    def __call__(self, *arguments):
        assert self.status(*arguments) == 0, self.err
        return self.out

    def run(self, *arguments):
        """`ncdx run --json`, without MLflow and figures."""
        return json.loads(self("run", *QUIET, *arguments, "--json"))

    def job(self, *arguments):
        (job,) = self.run(*arguments)["jobs"]
        return job

    def fails(self, *arguments):
        """The one line of an expected error."""
        assert self.status(*arguments) == 1
        last = self.err.splitlines()[-1]
        assert last.startswith("ncdx: error: ")
        assert "Traceback" not in self.err
        assert "NCDX_DEBUG" not in last, "the error was not one that ncdx expects"
        return last


@pytest.fixture
def cli(capsys):
    return Cli(capsys)


@pytest.fixture
def folder(tmp_path):
    """Three classes of twelve images."""
    return save_images(tmp_path / "data", *stripes())
