"""Write a file so that it is either whole or as it was, and never over an input."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock

from ncdx.errors import NcdxError


class OutputIsInput(NcdxError):
    """Never a bad file to skip: the command must stop."""


_outputs: dict[tuple[int, int, int], Path] = {}
"""The existing files that the running command will replace."""


def _identity(path: Path) -> tuple[int, int, int]:
    """The same through any link, and under any spelling."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns


def will_write(path: Path) -> None:
    """From now on, reading this file is an error."""
    if path.is_file():
        _outputs[_identity(path)] = path


def check_not_output(path: Path) -> None:
    if _outputs and path.is_file() and (output := _outputs.get(_identity(path))):
        raise OutputIsInput(f"{output}: it is also an input, so it cannot be the output")


def forget_outputs() -> None:
    _outputs.clear()


def check_writable(path: Path) -> None:
    """Fail before the work, not after it."""
    if path.is_dir():
        raise NcdxError(f"{path}: it is a folder")
    if not path.parent.is_dir():
        raise NcdxError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise NcdxError(f"{path}: {os.strerror(errno.EACCES)}")


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """A temporary path, with the same suffix, that takes the place of `path` on success."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        yield path
        return
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        if target.exists():  # never, even for a moment, more open than the file was
            temporary.touch(0o600)
        yield temporary
        if durable:  # against a power cut too
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        if target.exists():
            _inherit_access(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise NcdxError(f"{path}: cannot write it ({error.strerror or error})") from error
    finally:
        temporary.unlink(missing_ok=True)


def _inherit_access(old: Path, new: Path) -> None:
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if hasattr(os, "chown"):
        try:
            os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        except PermissionError:  # its group would be ours, and not the one that had access
            mode &= ~stat.S_IRWXG
    new.chmod(mode)


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """For reading a file and then replacing it, while another process may be doing the same."""
    target = path.resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def write_text(path: Path, text: str, durable: bool = True) -> None:
    with replacing(path, durable) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
