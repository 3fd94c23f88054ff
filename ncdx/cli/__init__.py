"""The `ncdx` command: a module for each subcommand, imported only when it is called."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ncdx.data.writing import forget_outputs
from ncdx.engines.workers import keep_freed_memory
from ncdx.errors import NcdxError, describe, unknown
from ncdx.tables import one_line

COMMANDS = {
    "run": "run one experiment, or a sweep when a value has commas",
    "matrix": "write the distances between files",
    "search": "find the copies in a folder, or the items nearest to a query",
    "diff": "show how much of each of two images the other explains, and where",
    "cluster": "build a tree of the items",
    "fit": "train a classifier and save it",
    "predict": "label items with a saved classifier",
    "doctor": "check how well a compressor suits some data",
    "show": "draw an image's scans or its tree",
    "compare": "test stored runs against each other",
    "report": "write an HTML page about stored runs",
    "ui": "open the MLflow UI on the stored runs",
    "plugins": "list, create or check components",
    "cache": "show or clear the cache",
    "completion": "print a shell's completion script",
}


def script() -> int:
    """`main` as a whole process. Collecting garbage among imports took a third of a short run."""
    gc.set_threshold(50_000)
    keep_freed_memory()
    status = main()
    gc.freeze()  # nor is there any point in it on the way out
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in the files, whatever the locale
    try:
        if command in ("-h", "--help", "help"):
            print(_usage())
        elif command == "--version":
            print("ncdx", import_module("importlib.metadata").version("ncdx"))
        elif command not in COMMANDS:
            raise unknown("command", command, COMMANDS)
        else:
            return int(import_module(f"ncdx.cli.{command}").main(rest) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("ncdx: interrupted; the same command goes on from what is cached", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("NCDX_DEBUG"):
            raise
        hint = "" if isinstance(error, NcdxError | OSError) else " (NCDX_DEBUG=1 shows where)"
        print(f"ncdx: error: {one_line(describe(error))}{hint}", file=sys.stderr)
        return 1
    finally:
        forget_outputs()
    return 0


def _usage() -> str:
    lines = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: ncdx COMMAND [arguments]\n\n"
        "Classify, compare and search images and files by how well they compress together.\n\n"
        f"{lines}\n\n`ncdx COMMAND --help` says more. Start with: ncdx run"
    )


class _Messages(logging.Handler):
    """Progress as it comes, and each note once."""

    def __init__(self) -> None:
        super().__init__()
        self._noted: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = one_line(record.getMessage())
        if record.levelno < logging.WARNING:
            print(message, file=sys.stderr)
        elif message not in self._noted:
            self._noted.add(message)
            print(f"note: {message}", file=sys.stderr)


def _log_to_stderr() -> None:
    logger = logging.getLogger("ncdx")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
