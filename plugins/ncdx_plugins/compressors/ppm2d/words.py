"""Planes whose symbols are words: the entries of a fixed codebook that best match each patch.

A codebook holds filters, and each stands for eight words: itself, turned and mirrored. Filters and
patches are small whole numbers, whose sums are exact in single precision, so every machine and
every batch finds the same words. `python -m tools.codebooks` rebuilds the filters.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ncdx.interfaces import Array

lazy from .word_kernels import best_words, pooled_edges

FILE = Path(__file__).with_name("codebooks.npz")
TURNS = 8
WORDS_A_PATCH = 4
UNIT = 128
"""What the filters were multiplied by before they were rounded."""

_FLAT = 4 * UNIT
_STRENGTHS = (20 * UNIT, 60 * UNIT, 180 * UNIT)
_MOST_DENSE_PIXELS = 2500
_RESPONSES_AT_ONCE = 1 << 18  # so that they stay in a core's own cache


def pixel_patches(stack: Array, width: int) -> Array:
    """The square around every pixel, or every second one of a large image. Channels come last."""
    margin = (width // 2, width // 2)
    padded = np.pad(stack, ((0, 0), margin, margin, (0, 0)), mode="edge")
    step = 1 if stack[0, ..., 0].size <= _MOST_DENSE_PIXELS else 2
    return np.moveaxis(sliding_window_view(padded, (width, width), (1, 2)), 3, 5)[:, ::step, ::step]


def edge_patches(stack: Array, width: int) -> Array:
    """Around every second pixel, cells 4 pixels apart: each has its edges in 8 directions."""
    count, rows, columns, _ = stack.shape
    padded = np.pad(stack[..., 0], ((0, 0), (1, 1), (1, 1)), mode="edge").astype(np.int16)
    reach = width - 1
    cells = np.zeros(
        (count, (rows + 1) // 2 + 2 * width, (columns + 1) // 2 + 2 * width, TURNS), "i4"
    )
    pooled_edges(padded, width, cells)
    cells = cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    cells = cells[:, :, :-2] + 2 * cells[:, :, 1:-1] + cells[:, :, 2:]
    roots = np.sqrt(cells.astype(np.float32) * 2).astype(np.int16)
    windows = sliding_window_view(roots, (2 * reach + 1, 2 * reach + 1), (1, 2))
    return np.moveaxis(windows, 3, 5)[:, :, :, ::2, ::2]


@dataclass(frozen=True)
class Codebook:
    patches: Callable[[Array, int], Array]
    width: int
    channels: int
    filters: int


CODEBOOKS = {
    "dots": Codebook(pixel_patches, 3, 3, 128),
    "patches": Codebook(pixel_patches, 5, 3, 256),
    "strokes": Codebook(pixel_patches, 7, 1, 64),
    "edges": Codebook(edge_patches, 2, TURNS, 64),
}


class Words(NamedTuple):
    """The words of a stack of images."""

    best: Array
    """By image, rank, row and column: a filter's number times 8, plus its turn."""
    match: Array
    """By image, row and column: the best word's response, which grows with the contrast."""
    filters: int

    def plane(self, turned: bool, strength: bool) -> tuple[Array, int]:
        """Symbols, 0 where the image is flat, and the size of their alphabet."""
        symbols, kinds = self.best, self.filters * TURNS
        if not turned:
            symbols, kinds = symbols // TURNS, self.filters
        if strength:
            grades = np.array([self.match >= each for each in _STRENGTHS]).sum(0, np.uint16)
            symbols, kinds = symbols + kinds * grades[:, None], kinds * (len(_STRENGTHS) + 1)
        return (symbols + 1) * (self.match >= _FLAT)[:, None], kinds + 1


def all_turns(filters: Array) -> Array:
    """By turn, filter, row, column and channel."""
    directed = filters.shape[-1] == TURNS  # these channels are directions, which turn too
    turns = []
    for _ in range(4):
        mirrored = filters[:, :, ::-1]
        turns += [filters, mirrored[..., (4 - np.arange(8)) % 8] if directed else mirrored]
        filters = np.roll(np.rot90(filters, axes=(1, 2)), -2 * directed, axis=3)
    return np.array(turns)


def find_words(name: str, stack: Array) -> Words:
    """`stack` is by image, row, column and channel."""
    book = CODEBOOKS[name]
    patches = book.patches(stack, book.width)
    matrix, (count, height, width) = _matrix(name, patches.shape[-1]), patches.shape[:3]
    best = np.empty((count, WORDS_A_PATCH, height * width), np.uint16)
    match = np.empty((count, height * width), np.int32)
    step = _RESPONSES_AT_ONCE // matrix.shape[1]
    responses, leaders = np.empty((step, matrix.shape[1]), np.float32), np.empty(book.filters, "i4")
    for number, image in enumerate(patches):
        rows = np.ascontiguousarray(image, np.float32).reshape(-1, len(matrix))
        for first in range(0, len(rows), step):
            some = rows[first : first + step]
            found = np.matmul(some, matrix, out=responses[: len(some)])
            best_words(found, leaders, first, best[number], match[number])
    shaped = best.reshape(count, -1, height, width), match.reshape(count, height, width)
    return Words(*shaped, book.filters)


@cache
def _matrix(name: str, channels: int) -> Array:
    """A column for each word: all the filters in their first turn, then in their second..."""
    with np.load(FILE) as archive:
        words = all_turns(archive[name])
    if channels == 1:  # a grey image is one whose channels are equal
        words = words.sum(axis=-1)
    return np.ascontiguousarray(words.reshape(TURNS * words.shape[1], -1).T, np.float32)
