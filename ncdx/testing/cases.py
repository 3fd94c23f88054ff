"""Awkward inputs, and what every contract is written with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ncdx.errors import describe
from ncdx.interfaces import (
    Signal,
)


def awkward_images(dtype: Any = np.uint8) -> dict[str, Signal]:
    random, top = np.random.default_rng(0), np.iinfo(dtype).max
    images = {
        "one pixel": np.full((1, 1), 7),
        "one row": random.integers(0, top, (1, 9)),
        "one column": random.integers(0, top, (11, 1)),
        "a constant image": np.full((6, 6), top),
        "noise with odd sides": random.integers(0, top, (13, 21)),
        "a few levels": random.integers(0, 3, (16, 16)) * (top // 2),
        "a ramp": np.arange(120).reshape(12, 10),
    }
    named = {f"{name} ({np.dtype(dtype)})": image.astype(dtype) for name, image in images.items()}
    named[f"a transposed view ({np.dtype(dtype)})"] = (
        random.integers(0, top, (5, 8)).astype(dtype).T
    )
    for image in named.values():
        image.flags.writeable = False  # an input may be shared
    return named


def awkward_strings(dtype: Any = np.uint8) -> dict[str, Signal]:
    strings = {name: image.ravel() for name, image in awkward_images(dtype).items()}
    return strings | {f"an empty string ({np.dtype(dtype)})": np.empty(0, dtype)}


def require(condition: object, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)


@contextmanager
def case(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(
            f"{name}: {error if isinstance(error, AssertionError) else describe(error)}"
        ) from error


def twice(function: Callable[..., Any], *arguments: Any) -> Any:
    first = function(*arguments)
    require(np.array_equal(first, function(*arguments)), "it must give the same answer every time")
    return first


def all_images() -> dict[str, Signal]:
    return awkward_images(np.uint8) | awkward_images(np.uint16)
