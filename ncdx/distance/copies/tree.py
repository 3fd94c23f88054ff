"""The catalogue of a tree of files. Only a file that may have changed is read again."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from ncdx.data.files import Reading, map_files, read_item
from ncdx.data.folders import is_visible
from ncdx.data.names import printable, some
from ncdx.data.preprocess import Preprocess
from ncdx.data.writing import OutputIsInput, check_not_output
from ncdx.digests import digest
from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import AligningCompressor, Array, Signal

from .catalogue import FACTS, MAX_STRING_BYTES, Catalogue, Summaries, Summary, filled
from .image_keys import KEY

log = logging.getLogger(__name__)
_SETTLING_NS = 2_500_000_000  # the coarsest file systems keep times to two seconds
_UNTRUSTED = 0


class File(NamedTuple):
    name: str
    path: str
    status: os.stat_result


def files_below(folder: str, outputs: Sequence[Path] = ()) -> list[File]:
    """Every visible file with something in it, once however many links lead to it."""
    found: dict[object, File] = {}
    links: list[tuple[str, str]] = []
    entered: set[object] = set()

    def add(name: str, path: str, status: os.stat_result) -> None:
        if status.st_size:
            found.setdefault(_identity(path, status), File(name, path, status))

    def enter(prefix: str, path: str) -> None:
        if (identity := _identity(path, os.stat(path))) in entered:
            return
        entered.add(identity)
        for entry in _entries(path, required=not prefix):
            if entry.is_symlink():
                links.append((prefix + entry.name, entry.path))
            elif entry.is_file():
                add(prefix + entry.name, entry.path, os.stat(entry.path))
            elif entry.is_dir():
                enter(f"{prefix}{entry.name}/", entry.path)

    enter("", folder)
    for name, path in links:  # last, so that a file is known by its own name; the list may grow
        if os.path.isdir(path):
            enter(f"{name}/", path)
        elif os.path.isfile(path):
            add(name, path, os.stat(path))
    for output in filter(Path.exists, outputs):
        if _identity(str(output), output.stat()) in found:
            check_not_output(output)
    return list(found.values())


def _identity(path: str, status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _entries(folder: str, required: bool) -> Iterator[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=attrgetter("name"))
    except OSError as error:
        if required:
            raise
        log.warning("skipped %s", printable(describe(error)))
        entries = []
    return (entry for entry in entries if is_visible(entry.name))


class Cataloguer:
    """Makes catalogues of files. A summary is found by its file's bytes, wherever that moves."""

    def __init__(self, aligner: AligningCompressor, runtime: Runtime) -> None:
        self.reading = Reading(Preprocess(max_side=aligner.working_side()))
        self._in_grey = Reading(replace(self.reading.preprocess, color=False))
        readers = digest(*(reader.fingerprint() for reader in self.reading.formats.readers))
        self.summaries = Summaries(aligner, runtime, readers)

    def catalogue(
        self, files: Sequence[File], place: str | None = None, must_read: bool = False
    ) -> Catalogue:
        """With a `place`, what is known of the files is stored under it, as one entry."""
        names = printable("\0".join(file.name for file in files))
        stamps, index = _stamps(files), digest("index", place or "")
        stored = self.summaries.find(index) if place else None
        facts, keys, unknown = _recalled(stored, names, stamps)
        problems = self._describe(files, unknown, facts, keys)
        if problems and must_read:
            raise NcdxError("; ".join(problems.values()))
        if problems:
            log.warning("could not read %s", printable(some(list(problems.values()))))
            stamps[list(problems)] = _UNTRUSTED
        if place and not (stored and np.array_equal(stored[1], stamps)):
            listing = np.frombuffer(names.encode(), np.uint8)
            self.summaries.keep(index, [listing, stamps, facts.view("u1"), keys.view("u1")])
        paths = [file.path for file in files]

        def read(at: int) -> Signal:
            return _read(Path(paths[at]), self.reading)[0]

        return Catalogue(names.split("\0"), facts, keys, read, self.summaries, paths)

    def _describe(
        self, files: Sequence[File], numbers: list[int], facts: Array, keys: Array
    ) -> dict[int, str]:
        """Fill in these files' facts and keys, and say which could not be read."""
        if not numbers:
            return {}
        problems, runtime = {}, self.summaries.runtime
        if len(numbers) == 1:  # a query's time is mostly imports, and a bar would be one more
            runtime = replace(runtime, progress=False)

        def describe_file(at: int) -> None:
            summary, problem = self._summary(files[at])
            filled(facts, keys, at, summary)
            if problem:
                problems[at] = problem
            bar.update(1)

        with runtime.bar(len(numbers), "reading", "files") as bar:
            map_files(describe_file, numbers, threads=runtime.engine.threads > 1)
        return dict(sorted(problems.items()))

    def _summary(self, file: File) -> tuple[Summary, str | None]:
        path, size = Path(file.path), file.status.st_size
        content = digest("unread", file.path)
        try:
            with path.open("rb") as opened:
                hashed = hashlib.file_digest(opened, xxhash.xxh3_128)
            content = hashed.hexdigest()
            if summary := self.summaries.find(content):
                return summary, None
            if size > MAX_STRING_BYTES and not self.reading.formats.is_image(path):
                return self.summaries.made(content, size), None
            summary = self.summaries.made(content, size, *_read(path, self._in_grey))
            if _stamp(path.stat()) == _stamp(file.status):  # or it is not of what was hashed
                self.summaries.keep(content, summary)
            return summary, None
        except OutputIsInput:
            raise
        except (NcdxError, OSError) as error:
            return self.summaries.made(content, size), describe(error)


def _read(path: Path, reading: Reading) -> tuple[Signal, tuple[int, ...], bool]:
    """An item, its full height and width if it is an image, and whether it is DNA."""
    kind = reading.formats.kind(path)
    if kind == "series" or reading.formats.reader(path).is_collection(path):
        return np.fromfile(path, np.uint8), (0, 0), False
    item, shape = read_item(path, kind, reading)[:2]
    return item, shape if kind == "image" else (0, 0), kind == "dna"


def _stamp(status: os.stat_result) -> int:
    """An editor can put the time of modification back, but not the time of change."""
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _stamps(files: Sequence[File]) -> Array:
    """A file that was written just now could be written again with the same stamp."""
    settled = time.time_ns() - _SETTLING_NS
    statuses = (file.status for file in files)
    stamps = [_stamp(each) if each.st_ctime_ns < settled else _UNTRUSTED for each in statuses]
    return np.array(stamps, np.int64)


def _recalled(stored: Summary | None, names: str, stamps: Array) -> tuple[Array, Array, list[int]]:
    """Facts and keys as they were stored, and the files for which they cannot be relied on."""
    if not stored:
        return np.zeros(len(stamps), FACTS), np.zeros(len(stamps), KEY), list(range(len(stamps)))
    old_names, old_stamps = stored[0].tobytes().decode(), stored[1]
    facts, keys = stored[2].view(FACTS), stored[3].view(KEY)
    if old_names != names:
        row_of = {name: row for row, name in enumerate(old_names.split("\0"))}
        rows = np.array([row_of.get(name, -1) for name in names.split("\0")])
        facts, keys = facts.take(rows), keys.take(rows)
        old_stamps = np.where(rows < 0, _UNTRUSTED, old_stamps[rows])
    return facts, keys, np.flatnonzero((old_stamps != stamps) | (stamps == _UNTRUSTED)).tolist()
