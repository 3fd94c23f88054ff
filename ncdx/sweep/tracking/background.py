"""Write to MLflow beside the jobs: importing it takes longer than many a sweep."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ncdx.errors import NcdxError, describe
from ncdx.reporting.results import Result
from ncdx.sweep.record import SweepRecord

from . import location
from .mending import locked, mend
from .writer import Ending, Writer

log = logging.getLogger(__name__)
_writers: dict[str, Writer] = {}
"""In the worker, by tracker. One that has failed is dropped, and its later calls do nothing."""


class Tracker:
    """A queue of calls to a `Writer`. A failure never stops the jobs: it ends up in `error`."""

    def __init__(self, own_process: bool = False) -> None:
        """A process is quicker than a thread, but is only safe to start from the command line."""
        self.uri, self._id = location.store_uri(), uuid.uuid4().hex
        self.error: str | None = None
        self._calls: list[Future[Any]] = []
        self._jobs: list[tuple[Result, Future[Any]]] = []
        others = set(multiprocessing.active_children())
        is_loaded = "mlflow" in sys.modules
        self._worker = (
            _started_process() if own_process and not is_loaded else ThreadPoolExecutor(1)
        )
        self._processes = set(multiprocessing.active_children()) - others

    def open(self, experiment: str) -> None:
        """Raises if the store cannot be used, as far as that can be known without delay."""
        file, self._experiment = location.database(self.uri), experiment
        with locked(file):
            mend(file)
        self._opened = self._worker.submit(_open, self._id, self.uri, experiment)
        self._calls.append(self._opened)
        if not file:
            self._opened.result()

    def start(self, record: SweepRecord, files: Sequence[Path], is_parent: bool) -> None:
        self._call("start", replace(record), files, is_parent)

    def files(self, files: Sequence[Path]) -> None:
        self._call("files", files)

    def job(self, result: Result, kind: str) -> None:
        self._jobs.append((result, self._call("job", replace(result), kind)))

    def _wait(self) -> None:
        """Until all is written. Each result then has its run's id."""
        for call in self._calls:
            if failure := call.exception():
                self.error = self.error or describe(failure)
        for result, call in self._jobs:
            if not call.exception() and call.result():
                result.mlflow_run_id, result.mlflow_parent_id = call.result()

    def end(self, ending: Ending) -> tuple[str, str] | None:
        """The ids of the experiment and of the run to link to, unless something failed."""
        ended = self._call("end", ending)
        self._wait()
        if self.error:
            return None
        if (name := self._opened.result()) != self._experiment:
            log.warning(
                "the MLflow experiment '%s' was deleted, so this run is in '%s'",
                self._experiment,
                name,
            )
        place: tuple[str, str] | None = ended.result()
        return place

    def close(self) -> None:
        for process in self._processes:  # it may be loading MLflow for nothing
            process.kill()
        self._worker.shutdown(cancel_futures=True)
        _writers.pop(self._id, None)

    def _call(self, method: str, *arguments: Any) -> Future[Any]:
        try:
            call = self._worker.submit(_call, self._id, method, *arguments)
        except RuntimeError as error:  # the worker was killed
            call = Future()
            call.set_exception(NcdxError(f"logging to MLflow stopped: {error}"))
        self._calls.append(call)
        return call


def _started_process() -> Executor:
    """It ignores Ctrl-C from its first instant, so that it can mark the sweep as stopped."""
    can_fork = sys.platform == "linux" and threading.active_count() == 1  # it spares the imports
    worker = ProcessPoolExecutor(1, multiprocessing.get_context("fork" if can_fork else "spawn"))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        worker.submit(_prepare_process)
    finally:
        signal.signal(signal.SIGINT, handler)
    return worker


def _prepare_process() -> None:
    def leave_with_the_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not inherit it
    threading.Thread(target=leave_with_the_parent, daemon=True).start()
    os.dup2(2, 1)  # standard output is for the result alone
    os.environ.update(location.environment())
    gc.set_threshold(200_000)
    # MLflow works without pandas, but spends a sixth of its import on it if it can.
    pandas = sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    try:
        import_module("mlflow")
    finally:
        if not pandas:
            del sys.modules["pandas"]


def _open(tracker: str, uri: str, experiment: str) -> str:
    _writers[tracker] = Writer(uri, experiment)
    return _writers[tracker].experiment_name


def _call(tracker: str, method: str, *arguments: Any) -> Any:
    if writer := _writers.pop(tracker, None):
        returned = getattr(writer, method)(*arguments)
        _writers[tracker] = writer
        return returned
    return None
