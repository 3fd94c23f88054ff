"""PPM whose contexts are a pixel's place and its neighbours above and to the left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal, param

from ..counting.base import CountingCompressor, Samples
from . import window
from .presets import CHANNELS, COLOUR, LEAST_SIDES, PRESETS, Model
lazy from .contexts import columns, offset
lazy from .stacks import Scale, Stack, grey_if_no_hue, stacks_at
lazy from .words import CODEBOOKS

_BYTES_A_PART = 500
_CANDIDATES: tuple[Any, ...] = ("general", "texture", "shape")


@dataclass(frozen=True)
class Ppm2d(CountingCompressor):
    """PPM with two-dimensional contexts. The size is that of quantised forms of the image.

    A preset is a set of models whose code lengths add up. Each other option, if given, overrides
    that setting in all of them.
    """

    name = "ppm2d"
    dimensions = 2
    mixes_colour = True
    libraries = ("pillow",)
    preset: Literal["general", "texture", "shape", "words", "auto"] = param(
        "general", "words is for the SVM; auto picks among the first three in each training fold"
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
    keep: tuple[int, ...] | None = param(None, "only these of the models, numbered from 0", 0)
    discount: float = param(
        0.5, "what each symbol gives up to the escape; 0.5 is method D", 0.01, 0.99
    )
    color: Literal["models", "channels"] = param(
        "models", "colour has models of its own, or pixels are coded channel by channel"
    )
    window: tuple[int, ...] | Literal["auto"] = param(
        "auto", "[lowest, span] of a 16-bit image's levels", 0, 65536
    )
    clip: bool = param(False, "clip even an image that lies far outside the window")

    def __post_init__(self) -> None:
        super().__post_init__()
        for neighbour in self.template or ():
            offset(neighbour)
        if self.scales == ():
            raise NcdxError("compressor.scales is empty")
        count = len(self._all_models()) if self.keep is not None else 0
        if self.keep is not None and not (self.keep and max(self.keep) < count):
            raise NcdxError(f"compressor.keep must list some of the numbers 0 to {count - 1}")
        if self.window != "auto" and (len(self.window) != 2 or not self.window[1]):
            raise NcdxError("compressor.window must be auto or [lowest, span]")

    @classmethod
    def upgrade(cls, params: dict[str, Any], stored_format: int) -> dict[str, Any]:
        return {"color": "channels", "clip": True, **params} if stored_format == 1 else params

    def candidates(self) -> Sequence[Self]:
        names = _CANDIDATES if self.preset == "auto" else [self.preset]
        return [replace(self, preset=name) for name in names]

    def settle(self, signals: Sequence[Signal]) -> Self:
        """A 16-bit camera or scanner seldom fills its range, so find the part that it uses."""
        return replace(self, window=window.usual_window(signals)) if self.window == "auto" else self

    def batch_bytes(self) -> int:
        return 12_000_000

    def counted_bytes(self, signal_bytes: Array) -> Array:
        """Tables grow with an image only up to the largest scale, and with the number of words."""
        models = self.models()
        seen = np.maximum(signal_bytes, LEAST_SIDES.get(self.preset, 0) ** 2)
        seen = np.minimum(seen, 3 * max(model.side for model in models) ** 2)
        return np.asarray(seen + _BYTES_A_PART * self.parts())

    def parts(self) -> int:
        """Only models that take no neighbour as context make good kernels on their own."""
        weighable = self.preset == "words" and self.color == "models" and not self.template
        return len(self.models()) if weighable else 0

    def only(self, parts: Sequence[int]) -> Self:
        numbers = sorted(set(self.keep or range(self.parts())))
        return replace(self, keep=tuple(numbers[part] for part in parts))

    def models(self) -> list[Model]:
        numbered = enumerate(self._all_models())
        return [model for number, model in numbered if not self.keep or number in self.keep]

    def _all_models(self) -> list[Model]:
        preset = PRESETS[_CANDIDATES[0] if self.preset == "auto" else self.preset]
        if self.preset != "words":
            preset += COLOUR if self.color == "models" else CHANNELS
        models = [
            self._overridden(model, side)
            for model in preset
            for side in self.scales or [model.side]
        ]
        # A colour image needs no second copy of a model that all images have.
        return [
            model
            for model in dict.fromkeys(models)
            if not (model.needs_colour and replace(model, needs_colour=False) in models)
        ]

    def samples(self, signals: Sequence[Signal], owners: Array) -> Iterator[Samples]:
        least = LEAST_SIDES.get(self.preset, 0)
        scales = {each: Scale(each.side, self._sees_colour(each), least) for each in self.models()}
        images = map(self._to_8_bit, signals)
        if self.color == "models":
            images = map(grey_if_no_hue, images)
        stacks = stacks_at(set(scales.values()), images, owners)
        for model, scale in scales.items():
            # Coded by channel, each has its own model, with the channels before it as contexts.
            for channel in range(3 if self._by_channel(model) else 1):
                colour_only = model.needs_colour or channel > 0
                chosen = [each for each in stacks[scale] if each.of_colour or not colour_only]
                yield self._samples(model, chosen, channel)

    def _by_channel(self, model: Model) -> bool:
        return self.color == "channels" and model.symbols in ("pixels", "residual")

    def _sees_colour(self, model: Model) -> bool:
        if model.symbols in CODEBOOKS:
            return CODEBOOKS[model.symbols].channels == 3
        return model.symbols == "colour" or self._by_channel(model)

    def _samples(self, model: Model, chosen: Sequence[Stack], channel: int) -> Samples:
        if not chosen:
            nothing = np.empty(0, np.uint16)
            return Samples(nothing, nothing, [], 1, self.discount)
        by_stack, alphabets = zip(
            *(columns(model, stack, channel) for stack in chosen), strict=True
        )
        owner, symbols, *contexts = (
            np.concatenate(column, axis=None) for column in zip(*by_stack, strict=True)
        )
        return Samples(owner, symbols, contexts, alphabets[0], self.discount)

    def _overridden(self, model: Model, side: int) -> Model:
        given = {key: getattr(self, key) for key in ("symbols", "template", "levels", "grid")}
        overrides = {key: value for key, value in given.items() if value is not None}
        if model in COLOUR:  # these are the only ones that tell colours apart
            overrides = {}
        model = replace(model, **overrides, side=side)
        return replace(model, offset=model.offset and model.grid > 1)

    def _to_8_bit(self, image: Signal) -> Signal:
        if image.itemsize == 1:
            return image
        usual = window.WHOLE if self.window == "auto" else (self.window[0], self.window[1])
        return window.to_8_bit(image, usual if self.clip else window.window_for(image, usual))
