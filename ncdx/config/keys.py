"""Which keys exist, and what to say about one that does not."""

from collections.abc import Iterable
from dataclasses import fields

from ncdx.distance.pipeline import DEFAULTS
from ncdx.errors import NcdxError, unknown

from .settings import AXES, PLAIN_KEYS, find, options


def parameters(axis: str, name: str | None) -> set[str]:
    """The keys of one component, such as compressor.order."""
    return {f"{axis}.{each.name}" for each in fields(find(axis, name))} if name else set()


def owners(key: str) -> list[str]:
    """The components that have this parameter."""
    axis, _, parameter = key.partition(".")
    return [
        name
        for name, component in options(axis).items()
        if any(each.name == parameter for each in fields(component))
    ]


def default_owner(key: str) -> str | None:
    """The default that has this parameter, so that `compressor.order=3` alone means ppm."""
    return next((name for name in DEFAULTS.values() if name in owners(key)), None)


def unused(key: str, offered: Iterable[str]) -> NcdxError:
    """The error for a key that no job reads, given the keys that some job does."""
    axis = key.partition(".")[0]
    if axis not in AXES:
        nested = [f"{each}.{key}" for each in AXES if owners(f"{each}.{key}")]
        if nested:
            return NcdxError(f"unknown key '{key}': did you mean {' or '.join(sorted(nested))}?")
        return unknown("key", axis, [*AXES, *PLAIN_KEYS, "experiment"])
    if names := owners(key):
        return NcdxError(f"{key} is a parameter of {' and '.join(names)}: add {axis}={names[0]}")
    return unknown("key", key, [each for each in offered if each.startswith(f"{axis}.")])
