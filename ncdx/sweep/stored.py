"""Find stored results, in output folders or in MLflow."""

import logging
import os
import time
from collections.abc import Sequence
from pathlib import Path

from ncdx.data.names import natural
from ncdx.data.sources import existing
from ncdx.errors import NcdxError
from ncdx.reporting.results import FILE, Result

from . import record
from .record import SweepRecord
from .tracking.location import database, store_uri
from .tracking.store import Store

log = logging.getLogger(__name__)


def stored_results(references: Sequence[str], scratch: Path) -> list[Result]:
    """Each reference is a folder, a run's id or a run's name. With none: the newest run.

    A job that its sweep never reached is there too, as stopped.
    """
    found: dict[object, Result] = {}
    for reference in references or [""]:
        folder = stored_folder(reference, scratch) if references else _newest(scratch)
        results = _results_in(folder)
        if not any(result.status == "ok" for result in results):
            raise NcdxError(f"{reference or 'the newest run'}: no finished job is stored there")
        found |= {(result.started, result.name, result.command): result for result in results}
    return list(found.values())


def stored_folder(reference: str, scratch: Path) -> Path:
    """The folder itself, or a copy of the run in MLflow."""
    if Path(reference).is_dir() or (os.sep in reference and "=" not in reference):
        return existing(reference)
    store = Store(store_uri(), must_exist=True)
    return store.download(store.find(reference), scratch)


def publish(results: Sequence[Result], file: Path) -> None:
    """Log a report to its runs. Only one on a whole sweep takes the place of the sweep's own."""
    logged = [result for result in results if result.mlflow_run_id]
    runs = {str(result.mlflow_parent_id or result.mlflow_run_id) for result in logged}
    try:
        store = Store(store_uri(), must_exist=True) if runs else None
        for run in runs:
            assert store
            is_its_own = len({result.origin for result in results}) == len(runs) == 1 and (
                store.job_ids(run) <= {result.mlflow_run_id for result in logged}
            )
            store.log_file(run, file, None if is_its_own else time.strftime("reports/%F_%H-%M-%S"))
    except NcdxError as error:
        log.warning("the report is not in MLflow: %s", error)


def _newest(scratch: Path) -> Path:
    local, file = record.newest(), database(store_uri())
    if local and file and not file.exists():
        return local.folder
    try:
        store = Store(store_uri(), must_exist=True)
        run = store.latest()
    except NcdxError as error:
        if not local:
            raise
        log.warning("only the runs on disk were searched: %s", error)
        return local.folder
    if local and (not run or store.started(run) <= local.started):
        return local.folder
    if not run:
        raise NcdxError("there are no runs in the MLflow store")
    return store.download(run, scratch)


def _results_in(folder: Path) -> list[Result]:
    records = [SweepRecord.load(file.parent) for file in sorted(folder.rglob(record.FILE))]
    trials = {each.folder / record.TRIALS for each in records}
    files = sorted(folder.rglob(FILE), key=lambda file: natural(str(file)))
    results = [Result.load(file.parent) for file in files if file.parent.parent not in trials]
    for sweep in records:
        done = {result.name for result in results if result.origin == sweep.origin}
        missing = [] if sweep.finished else [name for name in sweep.jobs if name not in done]
        results += [Result.unfinished(name, sweep.origin) for name in missing]
    return results
