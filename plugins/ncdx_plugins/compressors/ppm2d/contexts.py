"""From a stack of images to what a model codes: each symbol, its cell and its neighbours."""

import re
from functools import lru_cache

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array

from .grain import GRAINS
from .planes import PLANES
from .presets import Model
from .stacks import Stack
from .words import CODEBOOKS

_NEIGHBOURS = {"W": (0, -1), "N": (-1, 0), "NW": (-1, -1), "NE": (-1, 1)}


def offset(neighbour: str) -> tuple[int, int]:
    found = re.fullmatch(r"(W|N|NW|NE)([1-9]?)", neighbour.upper())
    if not found:
        raise NcdxError(
            f"compressor.template: '{neighbour}' is not W, N, NW or NE, "
            "with an optional distance of 1 to 9"
        )
    (down, right), distance = _NEIGHBOURS[found[1]], int(found[2] or 1)
    return down * distance, right * distance


def columns(model: Model, stack: Stack, channel: int) -> tuple[list[Array], int]:
    """For every sample: its owner, its symbol and each context. Then the alphabet's size."""
    *earlier, (symbols, alphabet) = (_plane(model, stack, at) for at in range(channel + 1))
    height, width = symbols.shape[2:]
    contexts = [plane for plane, _ in earlier]
    if model.grid > 1:
        cells = _cells(model, height, width)
        if model.ignores == "mirrors":
            cells, symbols = _folded(cells, symbols, model.symbols in CODEBOOKS)
        contexts.append(np.broadcast_to(cells, symbols.shape))
    for down, right in map(offset, model.template):
        contexts.append(_neighbour(symbols, -down, right))
    return [np.repeat(stack.owners, symbols[0].size), symbols, *contexts], alphabet


def _plane(model: Model, stack: Stack, channel: int) -> tuple[Array, int]:
    """By image, each of the symbols that a place has, row and column."""
    name = model.symbols
    if name in CODEBOOKS:
        return stack.words(name).plane(model.ignores != "turns", model.strength)
    source = stack.images if name == "colour" else stack.images[..., channel]
    if name in GRAINS:
        planes, alphabets = zip(
            *(GRAINS[name](image, model.levels) for image in source), strict=True
        )
        return np.array(planes)[:, None], alphabets[0]
    symbols, alphabet = PLANES[name](source, model.levels)
    return symbols[:, None], alphabet


def _neighbour(symbols: Array, up: int, right: int) -> Array:
    """One more than each place's neighbour, and 0 where that is outside."""
    height, width = symbols.shape[2:]
    padded = np.zeros((*symbols.shape[:2], height + up, width + abs(right)), np.uint16)
    np.add(symbols, np.uint16(1), out=padded[..., up:, max(0, -right) :][..., :width])
    return padded[..., :height, max(0, right) :][..., :width]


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
