"""What the commands' arguments have in common."""

import argparse
import glob
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NoReturn

from ncdx.data.writing import check_not_output, check_writable, will_write
from ncdx.errors import NcdxError
from ncdx.registry import FILES_VARIABLE

from . import COMMANDS

_OUTPUT_FLAGS = ("--out", "--labels", "--sheet")


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, details: str = "", add_help: bool = True) -> None:
        summary = COMMANDS[command]
        description = f"{summary[0].upper()}{summary[1:]}. {details}"
        super().__init__(
            f"ncdx {command}",
            f"ncdx {command} {usage}",
            description,
            allow_abbrev=False,
            add_help=add_help,
        )

    def error(self, message: str) -> NoReturn:
        raise NcdxError(f"{message} (usage: {self.usage})")

    def add_plugin_flag(self) -> None:
        self.add_argument(
            "--plugin",
            metavar="FILE.py",
            type=_use_plugin,
            help="also load the components of this file",
        )

    def parse_with_keys(
        self, arguments: Sequence[str], least: int, most: int | None = None
    ) -> argparse.Namespace:
        """Adds `paths` and `overrides`. A word that exists as a path is one, even with an =."""
        self.add_argument("words", nargs="*", help=argparse.SUPPRESS)
        self.add_plugin_flag()
        self.add_argument("--config-dir", metavar="FOLDER", help="look for presets here too")
        parsed = self.parse_intermixed_args(arguments)
        is_key = [
            bool(re.match(r"\+*[A-Za-z_][\w./]*=|~[a-z][\w.]*(=|$)", word))
            and not os.path.exists(word)
            for word in parsed.words
        ]
        parsed.overrides = [word for word, key in zip(parsed.words, is_key, strict=True) if key]
        parsed.paths = [word for word, key in zip(parsed.words, is_key, strict=True) if not key]
        if not least <= len(parsed.paths) <= (most or len(parsed.paths)):
            self.error("too few paths" if len(parsed.paths) < least else "too many paths")
        for at, word in enumerate(arguments[:-1]):
            if word in _OUTPUT_FLAGS:
                _check_not_a_glob(Path(arguments[at + 1]), arguments[at + 2 :])
        return parsed


def _use_plugin(file: str) -> str:
    # Absolute, since plugins are remembered by their files, and workers may start elsewhere.
    files = os.environ.get(FILES_VARIABLE), os.path.abspath(os.path.expanduser(file))
    os.environ[FILES_VARIABLE] = os.pathsep.join(filter(None, files))
    return file


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def output_path(text: str, inputs: Sequence[str] = (), suffixes: Collection[str] = ()) -> Path:
    """A path that can be written. The loader then refuses to read it, however it gets there."""
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    check_writable(path)
    will_write(path)
    for each in inputs:
        check_not_output(Path(each))
    is_device = path.exists() and not path.is_file()
    if suffixes and path.suffix.lower() not in suffixes and not is_device:
        raise NcdxError(f"{path}: the extension must be one of {', '.join(suffixes)}")
    return path


def _check_not_a_glob(path: Path, following: Sequence[str]) -> None:
    """As after `--out photos/*.png`, where the shell hands the flag the first photo."""
    if not path.is_file():
        return
    alike = {each for each in path.parent.glob(f"*{glob.escape(path.suffix)}") if each.is_file()}
    others = alike - {path}
    if others and others == set(map(Path, following[: len(others)])) and path == min(alike):
        raise NcdxError(
            f"{path}: it is the first of a pattern's files, and the rest are inputs; "
            "name the output before the pattern"
        )
