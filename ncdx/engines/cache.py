"""A disposable store of arrays that outlives a run, and that several runs can share."""

import io
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
lazy from filelock import FileLock

from ncdx.digests import digest
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import Array, Component, param

from .mapped import map_arrays, write_arrays

log = logging.getLogger(__name__)
_LARGEST_ENTRY = 500_000_000
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (
        family TEXT, key TEXT, bytes INTEGER, stored REAL, checksum TEXT, head BLOB, body BLOB,
        PRIMARY KEY (family, key));
    CREATE INDEX IF NOT EXISTS by_age ON entries (stored, bytes);
"""


@dataclass(frozen=True)
class CacheSettings(Component):
    """Where joint sizes and slow representations are kept between runs."""

    kind = name = "cache"
    enabled: bool = param(True, "reuse earlier work, and resume after an interruption")
    max_gb: float = param(4.0, "the cap; past it the oldest entries go", 0)

    def open(self) -> Cache | None:
        return Cache(default_folder(), int(self.max_gb * 1e9)) if self.enabled else None


def default_folder() -> Path:
    return Path(
        os.environ.get("NCDX_CACHE_DIR") or platformdirs.user_cache_dir("ncdx")
    ).expanduser()


class Cache:
    """Entries in families. Each has a small head, to tell if it is wanted, and a checked body."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.path = folder / "cache.sqlite"
        self.max_bytes = max_bytes
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._room = 0
        self.reused = 0
        """How many entries it has read that were there before it was opened."""
        self._own: set[tuple[str, str]] = set()

    def heads(self, family: str) -> Iterator[tuple[str, list[Array]]]:
        for key, head in self._run("SELECT key, head FROM entries WHERE family = ?", family):
            # A head is its own checksum's input, so a damaged one is never parsed.
            if isinstance(head, bytes) and digest(head) == key:
                yield key, _unpack(head)

    def keys(self, family: str) -> set[str]:
        return {key for (key,) in self._run("SELECT key FROM entries WHERE family = ?", family)}

    def get(self, family: str, key: str) -> list[Array] | None:
        query = "SELECT checksum, body FROM entries WHERE family = ? AND key = ?"
        for checksum, body in self._run(query, family, key):
            if isinstance(body, bytes) and digest(family, key, body) == checksum:
                self.reused += (family, key) not in self._own
                return _unpack(body)
        return None

    def put(
        self, family: str, key: str | Sequence[Array], arrays: Sequence[Array], file_bytes: int = 0
    ) -> None:
        """Store `arrays` under a key, or under a head that `heads` will list."""
        head, body = b"" if isinstance(key, str) else _pack(key), _pack(arrays)
        name, size = (
            key if isinstance(key, str) else digest(head),
            len(head) + len(body) + file_bytes,
        )
        if size > min(self.max_bytes, _LARGEST_ENTRY):
            return
        row = family, name, size, time.time(), digest(family, name, body), head, body
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        self._own.add((family, name))
        self._room -= size
        if self._room < 0:
            self._evict()

    def get_mapped(self, family: str, head: Sequence[Array]) -> list[Array] | None:
        key = digest(_pack(head))
        found = self.get(family, key)
        return map_arrays(self._file(family, key), *found) if found else None

    def put_mapped(self, family: str, head: Sequence[Array], arrays: Sequence[Array]) -> None:
        """As `put`, for large 1-D arrays. They get a file of their own, which is quick to open."""
        file_bytes = sum(array.nbytes for array in arrays)
        if file_bytes <= min(self.max_bytes, _LARGEST_ENTRY):
            path = self._file(family, digest(_pack(head)))
            path.parent.mkdir(parents=True, exist_ok=True)
            self.put(family, head, write_arrays(path, arrays), file_bytes)

    def remember(self, family: str, key: str, compute: Callable[[], Array]) -> Array:
        found = self.get(family, key)
        if found is None:
            found = [compute()]
            self.put(family, key, found)
        return found[0]

    def usage(self) -> tuple[int, int]:
        """Entries and bytes."""
        totals = self._run("SELECT count(*), total(bytes) FROM entries") or [(0, 0)]
        return totals[0][0], int(totals[0][1])

    def clear(self) -> None:
        self._run("DELETE FROM entries")
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")
        self._remove_files_without_entry(np.inf)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _evict(self) -> None:
        self._run(
            """DELETE FROM entries WHERE rowid IN (SELECT rowid FROM (
                SELECT rowid, sum(bytes) OVER (ORDER BY stored DESC, rowid DESC) AS newer
                FROM entries) WHERE newer > ?)""",
            self.max_bytes if self.usage()[1] <= self.max_bytes else self.max_bytes * 0.9,
        )
        self._remove_files_without_entry(time.time() - 10)  # a newer one may be about to get it
        # Other runs write too, so look again before all of the room is used.
        self._room = (self.max_bytes - self.usage()[1]) // 4

    def _file(self, family: str, key: str) -> Path:
        return self.path.with_name("arrays") / f"{family}-{key}.arrays"

    def _remove_files_without_entry(self, written_before: float) -> None:
        files = set(self._file("", "").parent.glob("[!.]*.arrays"))
        entries = self._run("SELECT family, key FROM entries") if files else []
        for file in files - {self._file(*entry) for entry in entries}:
            with suppress(OSError):  # Windows keeps a file that another process has mapped
                if file.stat().st_mtime < written_before:
                    file.unlink()

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._connection().execute(query, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    cause = str(error) if isinstance(error, sqlite3.Error) else describe(error)
                    raise NcdxError(
                        f"cannot use the cache {self.path}: {cause}. Free some disk space, "
                        "set NCDX_CACHE_DIR, or pass cache.enabled=false"
                    ) from error
            log.warning("the cache %s was damaged, and starts afresh", self.path)
            self.close()
            for ending in ("", "-wal", "-shm"):
                Path(f"{self.path}{ending}").unlink(missing_ok=True)
            return []

    def _connection(self) -> sqlite3.Connection:
        if self._database is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Switching to WAL does not wait for another process that is doing the same.
            with FileLock(f"{self.path}.lock"):
                database = sqlite3.connect(
                    self.path, timeout=120, isolation_level=None, check_same_thread=False
                )
                database.text_factory = lambda raw: raw.decode(errors="replace")
                database.executescript(_SCHEMA)
            self._database = database
        return self._database


def _pack(arrays: Sequence[Array]) -> bytes:
    buffer = io.BytesIO()
    for array in arrays:
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _unpack(packed: bytes) -> list[Array]:
    buffer, arrays = io.BytesIO(packed), []
    while buffer.tell() < len(packed):
        arrays.append(np.load(buffer, allow_pickle=False))
    return arrays
