"""PPM whose contexts are a pixel's place and its neighbours above and to the left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal, param

from .counting.base import CountingCompressor, Samples
from .planes import PLANES

_NEIGHBOURS = {"W": (0, -1), "N": (-1, 0), "NW": (-1, -1), "NE": (-1, 1)}


@dataclass(frozen=True)
class Model:
    """One PPM model: a plane of symbols at one scale, and the contexts that it is coded in."""

    symbols: str
    side: int
    """An image with more pixels than this squared is shrunk to that many."""
    template: tuple[str, ...] = ()
    grid: int = 1
    offset: bool = False
    """Whether the grid is moved by half a cell, so that it overlaps the other grids."""
    levels: int = 8


# Saved models name a preset, so a preset's meaning is part of the model format.
_SHAPE = (
    Model("gradient", 64, ("W2",), grid=3),
    Model("direction", 64, ("N2",), grid=4, offset=True),
    Model("direction", 32, grid=4),
    Model("pixels", 32, ("W",), grid=4),
)
_TEXTURE = (
    Model("order", 128),
    Model("gradient", 128, ("N2",)),
    Model("pixels", 64, ("W", "N"), levels=32),
)
PRESETS = {
    "general": (*_SHAPE, *_TEXTURE),
    "texture": (
        *_TEXTURE[:2],
        Model("gradient", 64, ("W2",)),
        Model("gradient", 32, ("N2",)),
        Model("pixels", 64, ("W",), levels=32),
        Model("pixels", 32, levels=32),
    ),
    "shape": (*_SHAPE, Model("gradient", 32, grid=4, offset=True)),
}
_FOR_COLOUR = Model("pixels", 64)


@dataclass(frozen=True)
class Ppm2d(CountingCompressor):
    """PPM with two-dimensional contexts. The size is that of quantised forms of the image.

    A preset is a set of models whose code lengths add up. Each other option, if given, overrides
    that setting in all of them.
    """

    name = "ppm2d"
    dimensions = 2
    libraries = ("pillow",)
    preset: Literal["general", "texture", "shape", "auto"] = param(
        "general", "auto picks one in each training fold"
    )
    symbols: Literal["pixels", "residual", "gradient", "direction", "order"] | None = param(
        None, "what is coded"
    )
    template: tuple[str, ...] | None = param(
        None, "the neighbours in a context, such as [W,N,NE,W2]"
    )
    levels: int | None = param(None, "grey levels, for pixels and residual", 2, 256)
    grid: int | None = param(None, "cells a side of the position grid; 1 is none", 1, 128)
    scales: tuple[int, ...] | None = param(
        None, "code the image shrunk to each of these sides", 1, 4096
    )
    discount: float = param(
        0.5, "what each symbol gives up to the escape; 0.5 is method D", 0.01, 0.99
    )
    window: tuple[int, ...] | Literal["auto"] = param(
        "auto", "[lowest, span] of a 16-bit image's levels", 0, 65536
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for neighbour in self.template or ():
            _offset(neighbour)
        if self.scales == ():
            raise NcdxError("compressor.scales is empty")
        if self.window != "auto" and (len(self.window) != 2 or not self.window[1]):
            raise NcdxError("compressor.window must be auto or [lowest, span]")

    def candidates(self) -> Sequence[Self]:
        names: Any = PRESETS if self.preset == "auto" else [self.preset]
        return [replace(self, preset=name) for name in names]

    def settle(self, signals: Sequence[Signal]) -> Self:
        """A 16-bit camera or scanner seldom fills its range, so find the part that it uses."""
        if self.window != "auto":
            return self
        if signals[0].itemsize == 1:
            return replace(self, window=(0, 65536))
        low = min(int(image.min()) for image in signals)
        high = max(int(image.max()) for image in signals)
        windows = (
            (low // (span // 4) * (span // 4), span)
            for span in (1 << bits for bits in range(8, 16))
        )
        return replace(
            self, window=next((each for each in windows if high < sum(each)), (0, 65536))
        )

    def batch_bytes(self) -> int:
        return 12_000_000

    def models(self, colour: bool) -> list[Model]:
        given = {key: getattr(self, key) for key in ("symbols", "template", "levels", "grid")}
        overrides = {key: value for key, value in given.items() if value is not None}
        preset = PRESETS[self.candidates()[0].preset] + ((_FOR_COLOUR,) if colour else ())
        models = [
            replace(model, **overrides, side=side)
            for model in preset
            for side in self.scales or [model.side]
        ]
        return list(
            dict.fromkeys(
                replace(model, offset=model.offset and model.grid > 1) for model in models
            )
        )

    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        images, stacks = [self._to_8_bit(image) for image in signals], {}
        for model in self.models(colour=images[0].ndim == 3):
            in_colour = images[0].ndim == 3 and model.symbols in ("pixels", "residual")
            key = model.side, in_colour
            if key not in stacks:
                stacks[key] = _by_shape(
                    [
                        _shrunk(each if in_colour else pixels.to_grey(each), model.side)
                        for each in images
                    ],
                    owners,
                )
            # In colour, each channel has its own model, with the channels before it as contexts.
            for channel in range(3 if in_colour else 1):
                parts = [
                    _columns(model, stack, stack_owners, channel)
                    for stack, stack_owners in stacks[key]
                ]
                owner, symbols, *contexts = (
                    np.concatenate(column, axis=None)
                    for column in zip(*(part[0] for part in parts), strict=True)
                )
                yield Samples(owner, symbols, contexts, parts[0][1], self.discount)

    def _to_8_bit(self, image: Signal) -> Signal:
        if image.itemsize == 1:
            return image
        low, span = (0, 65536) if self.window == "auto" else self.window
        narrowed: Signal = np.clip((image.astype(np.int32) - low) * 256 // span, 0, 255)
        return narrowed.astype(np.uint8)


def _offset(neighbour: str) -> tuple[int, int]:
    found = re.fullmatch(r"(W|N|NW|NE)([1-9]?)", neighbour.upper())
    if not found:
        raise NcdxError(
            f"compressor.template: '{neighbour}' is not W, N, NW or NE, "
            "with an optional distance of 1 to 9"
        )
    (down, right), distance = _NEIGHBOURS[found[1]], int(found[2] or 1)
    return down * distance, right * distance


def _shrunk(image: Signal, side: int) -> Signal:
    factor = side / (image.shape[0] * image.shape[1]) ** 0.5
    return pixels.rescale(image, factor) if factor < 1 else image


def _by_shape(images: Sequence[Signal], owners: Array) -> list[tuple[Array, Array]]:
    """Images of one shape as one stack, channel last, so that NumPy works on many at once."""
    members: dict[tuple[int, ...], list[int]] = {}
    for at, image in enumerate(images):
        members.setdefault(image.shape[:2], []).append(at)
    return [
        (
            np.array([images[at] for at in numbers]).reshape(len(numbers), *shape, -1),
            owners[numbers],
        )
        for shape, numbers in members.items()
    ]


def _columns(model: Model, stack: Array, owners: Array, channel: int) -> tuple[list[Array], int]:
    """For every pixel: its owner, its symbol and each of its contexts. Then the alphabet's size."""
    *earlier, (symbols, alphabet) = (
        PLANES[model.symbols](stack[..., at], model.levels) for at in range(channel + 1)
    )
    _, height, width = symbols.shape
    columns = [np.repeat(owners, height * width), symbols, *(plane for plane, _ in earlier)]
    if model.grid > 1:
        row, column = (
            ((2 * np.arange(side) + 1) * model.grid + side * model.offset) // (2 * side)
            for side in (height, width)
        )
        columns.append(
            np.broadcast_to(
                (row[:, None] * (model.grid + 1) + column).astype(np.uint16), symbols.shape
            )
        )
    if model.template:
        padded = np.pad(symbols.astype(np.uint16) + 1, ((0, 0), (9, 0), (9, 9)))  # 0 is outside
        for down, right in map(_offset, model.template):
            columns.append(padded[:, 9 + down : 9 + down + height, 9 + right : 9 + right + width])
    return columns, alphabet
