"""Errors that a user can act on. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class NcdxError(ValueError):
    """Bad input or settings. The message names the file or key, and the cause."""


class Incompatible(NcdxError):
    """Valid parts that cannot work together. A sweep skips the job and gives this reason."""


def unknown(what: str, name: str, known: Iterable[str]) -> NcdxError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return NcdxError(f"unknown {what} '{name}': {hint}(choices: {', '.join(choices) or 'none'})")


def describe(error: BaseException) -> str:
    """One line for any failure; only a foreign exception needs its type to make sense."""
    if isinstance(error, NcdxError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
