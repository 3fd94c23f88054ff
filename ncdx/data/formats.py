"""Which reader a file has, and so what kind of item it is."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ncdx.errors import NcdxError, describe
from ncdx.interfaces import Array, ItemKind, Reader
from ncdx.limits import MAX_BYTES
from ncdx.registry import registry

from .kinds import HEAD_BYTES, kind_of_content
from .preprocess import RULES
from .writing import check_not_output


@dataclass(frozen=True)
class Plain(Reader):
    """Any file, as its bytes."""

    name = "plain"

    def item_kind(self, path: Path) -> ItemKind:
        return kind_of_content(head_of(path))

    def read(self, path: Path) -> Array:
        return np.frombuffer(path.read_bytes(), np.uint8)


class Formats:
    """The readers of all the plugins, under one version of the reading rules."""

    def __init__(self, rules: int = RULES) -> None:
        classes = [registry().find("reader", name) for name in registry().entries["reader"]]
        made = [each.for_rules(rules) for each in classes if issubclass(each, Reader)]
        # Last first, so that a user's reader wins a tie with a built-in one.
        self.readers = [reader for reader in reversed(made) if reader]
        self._found: dict[Path, Reader] = {}
        self.damaged: set[Path] = set()
        """The files whose kind could not be told."""

    def named_by(self, path: Path) -> Reader | None:
        """The reader that the file's name calls for."""
        matches = [reader.matches(path) for reader in self.readers]
        return self.readers[matches.index(max(matches))] if any(matches) else None

    def reader(self, path: Path) -> Reader:
        """By the file's name, or else by its first bytes."""
        if path not in self._found:
            self._found[path] = self.named_by(path) or self._recognising(head_of(path)) or Plain()
        return self._found[path]

    def image_reader(self, path: Path) -> Reader:
        """For a file that is known to be an image, whatever it is called."""
        reader = self.reader(path)
        return self.reader(Path("any.png")) if isinstance(reader, Plain) else reader

    def is_image(self, path: Path) -> bool:
        """By its name alone."""
        reader = self.named_by(path)
        return reader is not None and reader.gives == "image"

    def kind(self, path: Path) -> ItemKind:
        """Of a file that cannot be read, the usual kind of its format: reading says why."""
        reader = self.reader(path)
        try:
            return reader.item_kind(path)
        except Exception:
            self.damaged.add(path)
            return reader.gives

    def _recognising(self, head: bytes) -> Reader | None:
        return next((reader for reader in self.readers if reader.recognises(head)), None)


def head_of(path: Path) -> bytes:
    if not path.is_file():  # opening a pipe would wait for ever
        return b""
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def check_file(path: Path) -> None:
    """Call it on every file before reading it."""
    status = path.stat()
    size = status.st_size
    if not stat.S_ISREG(status.st_mode):
        raise NcdxError(f"{path}: not a regular file")
    if size == 0:
        raise NcdxError(f"{path}: the file is empty")
    if size > MAX_BYTES:
        raise NcdxError(f"{path}: {size:,} bytes is past the limit of {MAX_BYTES:,} a file")
    check_not_output(path)


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Check a file, and put its name on whatever goes wrong in reading it."""
    check_file(path)
    try:
        yield
    except NcdxError as error:
        raise type(error)(f"{path}: {error}") from error
    except PermissionError:
        raise
    except Exception as error:  # decoders raise nearly every type
        cause = " ".join(str(error).split()) or describe(error)
        raise NcdxError(f"{path}: cannot decode it ({cause})") from error
