"""Represent many images at once, reusing what was slow to build."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ncdx import pixels
from ncdx.digests import digest
from ncdx.engines.cache import Cache
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, FeatureTree, Linearizer, Signal

from .tree_strings import area_string

# Below this many seconds an item, neither the cache nor a thread repays its own cost.
_SLOW = 0.0005
Inputs = tuple[Array, ...]


def symmetry(image: Array, number: int) -> Array:
    """One of the eight rotations and reflections; 0 is the image itself."""
    return np.rot90(image.swapaxes(0, 1) if number >= 4 else image, number) if number else image


def scan(
    linearizer: Linearizer, images: Sequence[Signal], cache: Cache | None, threads: int
) -> list[Signal]:
    def build(image: Signal) -> Signal:
        planes = [linearizer.linearize(plane) for plane in pixels.channels(image)]
        string = np.ascontiguousarray(planes[0]) if len(planes) == 1 else np.concatenate(planes)
        if string.ndim != 1 or string.dtype not in (np.uint8, np.uint16):
            raise NcdxError(
                f"the linearizer {linearizer.name} must give a 1-D uint8 or uint16 array"
            )
        return string

    return _build_all(
        build, [(image,) for image in images], linearizer.fingerprint(), cache, threads
    )


def area_strings(
    builder: FeatureTree, inputs: Sequence[Inputs], cache: Cache | None, threads: int
) -> list[Array]:
    """Each input is an image, or an image and the mask that picks its substring."""

    def build(image: Signal, mask: Array | None = None) -> Array:
        return area_string(
            builder.build(np.ascontiguousarray(pixels.to_grey(image))), builder, mask
        )

    return _build_all(build, inputs, replace(builder, bins=1).fingerprint(), cache, threads)


def _build_all(
    build: Callable[..., Array],
    inputs: Sequence[Inputs],
    family: str,
    cache: Cache | None,
    threads: int,
) -> list[Array]:
    stored = cache.keys(family) if cache else set()

    def reuse_or_build(arguments: Inputs) -> Array:
        if cache is None:
            return build(*arguments)
        return cache.remember(family, digest(*arguments), lambda: build(*arguments))

    # Time a few. The fastest counts, since the first may pay for compiling or for a new shape.
    built, fastest = [], np.inf
    for arguments in [] if stored else inputs[:3]:
        start = time.perf_counter()
        built.append(build(*arguments))
        fastest = min(fastest, time.perf_counter() - start)
    rest = inputs[len(built) :]
    if fastest < _SLOW:
        return built + [build(*arguments) for arguments in rest]
    if cache:
        for arguments, result in zip(inputs, built, strict=False):
            cache.put(family, digest(*arguments), [result])
    with ThreadPoolExecutor(threads) as pool:
        return built + list((map if len(stored) >= len(inputs) else pool.map)(reuse_or_build, rest))
