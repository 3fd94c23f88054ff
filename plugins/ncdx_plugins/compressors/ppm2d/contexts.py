"""From a stack of images to what a model codes: each symbol, its cell and its neighbours."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ncdx import pixels
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal

from .planes import PLANES
from .presets import Model
from .words import CODEBOOKS, Words, find_words

_NEIGHBOURS = {"W": (0, -1), "N": (-1, 0), "NW": (-1, -1), "NE": (-1, 1)}
_FARTHEST = 9


def offset(neighbour: str) -> tuple[int, int]:
    found = re.fullmatch(r"(W|N|NW|NE)([1-9]?)", neighbour.upper())
    if not found:
        raise NcdxError(
            f"compressor.template: '{neighbour}' is not W, N, NW or NE, "
            "with an optional distance of 1 to 9"
        )
    (down, right), distance = _NEIGHBOURS[found[1]], int(found[2] or 1)
    return down * distance, right * distance


class Stack:
    """Images of one shape, channels last, so that NumPy works on many at once."""

    def __init__(self, images: Array, owners: Array) -> None:
        self.images, self.owners = images, owners
        self._words: dict[str, Words] = {}

    def columns(self, model: Model, channel: int) -> tuple[list[Array], int]:
        """For every sample: its owner, its symbol and each context. Then the alphabet's size."""
        *earlier, (symbols, alphabet) = (self._plane(model, at) for at in range(channel + 1))
        _, height, width, _ = symbols.shape
        contexts = [plane for plane, _ in earlier]
        if model.grid > 1:
            cells = _cells(model, height, width)[..., None]
            if model.ignores == "mirrors":
                cells, symbols = _folded(cells, symbols, model.symbols in CODEBOOKS)
            contexts.append(np.broadcast_to(cells, symbols.shape))
        if model.template:
            margins = (0, 0), (_FARTHEST, 0), (_FARTHEST, _FARTHEST), (0, 0)
            padded = np.pad(symbols.astype(np.uint16) + 1, margins)  # 0 is outside
            for down, right in map(offset, model.template):
                top, left = _FARTHEST + down, _FARTHEST + right
                contexts.append(padded[:, top : top + height, left : left + width])
        return [np.repeat(self.owners, symbols[0].size), symbols, *contexts], alphabet

    def _plane(self, model: Model, channel: int) -> tuple[Array, int]:
        """By image, row, column, and each of the symbols that a place has."""
        name = model.symbols
        if name in CODEBOOKS:
            if name not in self._words:
                self._words[name] = find_words(name, self.images)
            return self._words[name].plane(model.ignores != "turns", model.strength)
        source = self.images if name == "colour" else self.images[..., channel]
        symbols, alphabet = PLANES[name](source, model.levels)
        return symbols[..., None], alphabet


def stacks(images: Sequence[Signal], owners: Array, side: int) -> list[Stack]:
    small = [_shrunk(image, side) for image in images]
    members: dict[tuple[int, ...], list[int]] = {}
    for at, image in enumerate(small):
        members.setdefault(image.shape, []).append(at)
    return [
        Stack(np.array([np.atleast_3d(small[at]) for at in numbers]), owners[numbers])
        for numbers in members.values()
    ]


def _shrunk(image: Signal, side: int) -> Signal:
    factor = side / (image.shape[0] * image.shape[1]) ** 0.5
    return pixels.rescale(image, factor) if factor < 1 else image


@lru_cache(maxsize=256)
def _cells(model: Model, height: int, width: int) -> Array:
    # Twice each pixel's centre, to stay with whole numbers.
    rows, columns = 2 * np.arange(height)[:, None] + 1, 2 * np.arange(width) + 1
    if model.rings:
        radius = np.sqrt(((rows - height) / height) ** 2 + ((columns - width) / width) ** 2)
        return np.array(np.minimum(radius * model.grid / 1.1, model.grid - 1), np.uint16)
    row = (rows * model.grid + height * model.offset) // (2 * height)
    column = (columns * model.grid + width * model.offset) // (2 * width)
    cells: Array = (row * (model.grid + 1) + column).astype(np.uint16)
    return cells


def _folded(cells: Array, symbols: Array, are_words: bool) -> tuple[Array, Array]:
    """Of each cell and symbol, and the two as a mirror shows them, the lesser."""
    across, mirrored = cells[:, ::-1], symbols
    if are_words:
        # After the flat symbol, each word is next to its mirror image.
        mirrored = np.where(symbols > 0, ((symbols - 1) ^ 1) + 1, 0)
    swapped = (across < cells) | ((across == cells) & (mirrored < symbols))
    return np.minimum(cells, across), np.where(swapped, mirrored, symbols)
