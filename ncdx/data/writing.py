"""Write a file so that it is either whole or as it was."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ncdx.errors import NcdxError


def check_writable(path: Path) -> None:
    """Fail before the work, not after it."""
    if path.is_dir():
        raise NcdxError(f"{path}: it is a folder")
    if not path.parent.is_dir():
        raise NcdxError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise NcdxError(f"{path}: {os.strerror(errno.EACCES)}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path, with the same suffix, that takes the place of `path` on success."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        yield path
        return
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise NcdxError(f"{path}: cannot write it ({error.strerror or error})") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
