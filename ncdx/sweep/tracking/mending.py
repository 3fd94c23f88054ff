"""Two faults of a SQLite store that MLflow has no call to mend."""

import sqlite3
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

lazy from filelock import FileLock

from ncdx.errors import NcdxError

from .location import ARTIFACTS

_FILLED_BY_MIGRATIONS = {"alembic_version", "workspaces"}


def locked(file: Path | None) -> AbstractContextManager[Any]:
    """Processes that create one store at once crash."""
    return FileLock(f"{file}.lock") if file else nullcontext()


def mend(file: Path | None) -> None:
    """Call it under `locked`."""
    if not file or not file.exists():
        return
    try:
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            query = (
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            )
            tables = {name for (name,) in database.execute(query)}
            if "experiments" in tables and _has_rows(database, "experiments"):
                _follow_move(database, file.parent / ARTIFACTS)
            elif "experiments" in tables:
                _undo_interrupted_creation(database, tables)
    except sqlite3.Error as error:
        raise NcdxError(f"cannot use the MLflow store {file}: {error}") from error


def _undo_interrupted_creation(database: sqlite3.Connection, tables: set[str]) -> None:
    """MLflow cannot resume its migrations. Tables go only if none of them holds anything."""
    if not any(_has_rows(database, table) for table in tables - _FILLED_BY_MIGRATIONS):
        database.execute("BEGIN")
        for table in tables:
            database.execute(f"DROP TABLE {_quoted(table)}")


def _follow_move(database: sqlite3.Connection, root: Path) -> None:
    """MLflow keeps absolute paths to artifacts, which a renamed or copied project outdates."""
    here = root.as_uri()
    query = (
        "SELECT experiment_id, artifact_location FROM experiments "
        "WHERE artifact_location LIKE ? AND artifact_location != ?"
    )
    for experiment, old in database.execute(query, (f"file:%/{ARTIFACTS}", here)).fetchall():
        runs = database.execute("SELECT run_uuid FROM runs WHERE experiment_id = ?", (experiment,))
        moved = [(f"{here}/{run}/artifacts", run) for (run,) in runs if (root / run).is_dir()]
        database.executemany("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", moved)
        if moved or not Path(url2pathname(urlsplit(old).path)).exists():
            update = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?"
            database.execute(update, (here, experiment))


def _has_rows(database: sqlite3.Connection, table: str) -> bool:
    return bool(database.execute(f"SELECT 1 FROM {_quoted(table)} LIMIT 1").fetchall())


def _quoted(table: str) -> str:
    return '"' + table.replace('"', '""') + '"'
