"""The models that each preset adds up.

Saved models name a preset, so a preset's meaning is part of the model format.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Model:
    """One PPM model: a plane of symbols at one scale, and the contexts that it is coded in."""

    symbols: str
    """A plane, or a codebook."""
    side: int
    """An image with more pixels than this squared is shrunk to that many."""
    template: tuple[str, ...] = ()
    grid: int = 1
    offset: bool = False
    """Whether the grid is moved by half a cell, so that it overlaps the other grids."""
    rings: bool = False
    """Whether the grid's cells are rings around the centre, rather than squares."""
    levels: int = 8
    ignores: Literal["nothing", "mirrors", "turns"] = "nothing"
    """Words and cells that differ only by these count as one."""
    strength: bool = False
    """Whether a word also tells the patch's contrast, in four grades."""
    needs_colour: bool = False
    """Whether grey images are left out of it."""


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
_ANY_TURN = (
    Model("patches", 32, grid=2, rings=True, ignores="turns", strength=True),
    Model("patches", 64, grid=2, rings=True, ignores="turns", strength=True),
    Model("dots", 32, grid=2, rings=True, ignores="turns", strength=True),
    Model("dots", 64, grid=3, rings=True, ignores="turns", strength=True),
    Model("strokes", 64, ignores="turns", strength=True),
    Model("strokes", 128, grid=2, rings=True, ignores="turns", strength=True),
    Model("edges", 64, grid=2, rings=True, ignores="turns", strength=True),
    Model("edges", 128, grid=2, rings=True, ignores="turns", strength=True),
    Model("grain", 64),
    Model("weave", 64),
    Model("colour", 64, levels=8),
    Model("colour", 64, grid=3, rings=True, levels=3),
)
_EITHER_WAY = (
    Model("patches", 32, grid=3, ignores="mirrors"),
    Model("patches", 32, grid=2, ignores="mirrors", strength=True),
    Model("patches", 64, grid=2, rings=True, ignores="mirrors"),
    Model("dots", 32, grid=4, offset=True, ignores="mirrors"),
    Model("strokes", 32, grid=4, ignores="mirrors"),
    Model("edges", 32, grid=4, ignores="mirrors"),
    Model("edges", 64, grid=3, ignores="mirrors"),
    Model("edges", 128, grid=2, rings=True, ignores="mirrors"),
    Model("colour", 32, grid=3, levels=4, ignores="mirrors"),
)
_AS_SEEN = (
    Model("strokes", 32, grid=4),
    Model("edges", 32, grid=4),
    Model("edges", 64, grid=3),
    Model("gradient", 32, grid=6),
    Model("direction", 64, grid=5, offset=True),
    Model("pixels", 32, grid=6),
    Model("order", 128),
    Model("lines", 128),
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
    "words": (*_ANY_TURN, *_EITHER_WAY, *_AS_SEEN),
}
LEAST_SIDES = {"words": 28}
"""Smaller images are enlarged. Here unlike images cost more together than apart, and so an icon,
which adds next to nothing to any image, would be the nearest to all.
"""
COLOUR = (
    Model("dots", 32, ("N",), needs_colour=True),
    Model("dots", 32, ("N",), grid=2, rings=True, ignores="turns", needs_colour=True),
    Model("colour", 64, ("W",), needs_colour=True),
)
"""What a colour image adds to each preset.

Each has a neighbour as context. Without one, two unlike images cost more together than apart, and
so grey images, which have no samples here, would be near to everything.
"""
CHANNELS = (Model("pixels", 64, needs_colour=True),)
"""What it adds when its channels are coded in turn."""
