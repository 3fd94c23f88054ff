"""Typed, validated parameters: the fields of a component."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import field
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ncdx.errors import NcdxError

_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    NoneType: "null",
}


def param(default: Any, help: str, low: float | None = None, high: float | None = None) -> Any:
    """A dataclass field with a line of help, and inclusive bounds for its numbers."""
    return field(default=default, kw_only=True, metadata={"help": help, "low": low, "high": high})


def checked(key: str, value: Any, hint: Any, metadata: Mapping[str, Any]) -> Any:
    """`value` as the type `hint`, or an error that names `key` and says what it takes."""
    try:
        return _convert(value, hint, metadata.get("low"), metadata.get("high"))
    except TypeError:
        raise NcdxError(f"{key} must be {accepted(hint, metadata)}, not {value!r}") from None


def accepted(hint: Any, metadata: Mapping[str, Any]) -> str:
    """What a parameter takes, in words."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(accepted(option, metadata) for option in arguments)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin is tuple:
        return f"a list, each {accepted(arguments[0], metadata)}"
    low, high = metadata.get("low"), metadata.get("high")
    bounds = (f" from {low}" if low is not None else "") + (f" to {high}" if high else "")
    return _NAMES.get(hint, str(hint)) + (bounds if hint in (int, float) else "")


def spelt(value: Any, text: Callable[[str], str] = str) -> str:
    """A value as it would be typed on the command line."""
    if isinstance(value, tuple):
        return f"[{','.join(spelt(each, text) for each in value)}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return text(value) if isinstance(value, str) else str(value)


def _convert(value: Any, hint: Any, low: float | None, high: float | None) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for option in arguments:
            try:
                return _convert(value, option, low, high)
            except TypeError:
                continue
    elif origin is Literal:
        # `tree.mode=n` and `=N` mean the same to whoever types them.
        for choice in arguments:
            if str(value).lower() == str(choice).lower():
                return choice
    elif origin is tuple:
        values = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(each, arguments[0], low, high) for each in values)
    elif hint in (int, float):
        is_number = isinstance(value, Integral if hint is int else Real)
        is_finite = is_number and not isinstance(value, bool) and math.isfinite(value)
        if is_finite and (low is None or value >= low) and (high is None or value <= high):
            return hint(value)
    elif hint is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    elif hint is Any or isinstance(value, origin or hint):
        return value
    raise TypeError
