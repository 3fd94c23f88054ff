"""A synthetic stand-in for the photos of Lan and Harvey, which are not public."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Dataset, DataSource, param


@dataclass(frozen=True)
class Scenes(DataSource):
    """Synthetic: a battery case or a purse, under varied zoom, rotation, light and clutter."""

    name = "scenes"
    count: int = param(80, "images in all", 2, 1_000_000)
    width: int = param(124, "in pixels", 16, 4096)
    height: int = param(82, "in pixels", 16, 4096)
    background: Literal["simple", "complex", "both"] = param(
        "both", "with both, the simple ones are the training split"
    )
    seed: int = param(0, "picks the scenes", 0)

    def load(self) -> Dataset:
        items, masks, names, labels, splits = [], [], [], [], []
        for number in range(self.count):
            label = "case" if number % 2 == 0 else "purse"
            background = self.background
            if background == "both":
                background = "simple" if number % 4 < 2 else "complex"
            random = np.random.default_rng([self.seed, number])
            image, mask = self._scene(label, background == "complex", random)
            items.append(image)
            masks.append(mask)
            names.append(f"{label}/{background}-{number}")
            labels.append(label)
            splits.append("train" if background == "simple" else "test")
        own_split = splits if self.background == "both" else None
        notices = ["scenes is synthetic"]
        return Dataset(items, names, labels, splits=own_split, masks=masks, notices=notices)

    def _scene(self, label: str, busy: bool, random: np.random.Generator) -> tuple[Array, Array]:
        scene = np.full((self.height, self.width), random.uniform(0.8, 0.9))
        for _ in range(random.integers(3, 7) if busy else 0):
            _paint(scene, *_page(*self._frame(random, 0.4, 0.8, spread=0.5), random))
        for _ in range(random.integers(8, 20) if busy else random.integers(0, 5)):
            u, v = self._frame(random, 0.04, 0.14, spread=0.5)
            _paint(scene, u**2 + (v * random.uniform(1, 4)) ** 2 < 1, random.uniform(0.2, 1))
        mask, shades = (_case if label == "case" else _purse)(*self._frame(random, 0.3, 0.52, 0.15))
        _paint(scene, mask, shades)
        across, _ = self._frame(random, 1, 1, spread=0)
        light = random.uniform(170, 260) * (1 + random.uniform(0, 0.25) * across)
        exposed = scene * light + random.normal(0, 0.6, scene.shape)
        return np.clip(np.rint(exposed), 0, 255).astype(np.uint8), mask

    def _frame(
        self, random: np.random.Generator, smallest: float, largest: float, spread: float
    ) -> tuple[Array, Array]:
        """Each pixel's coordinates for a thing of random place, size and angle."""
        y = np.arange(self.height)[:, None] - self.height * (0.5 + random.uniform(-spread, spread))
        x = np.arange(self.width) - self.width * (0.5 + random.uniform(-spread, spread))
        radius = random.uniform(smallest, largest) * min(self.height, self.width)
        turned = (x + 1j * y) * np.exp(1j * random.uniform(0, 2 * np.pi)) / radius
        return turned.real, turned.imag


def _paint(scene: Array, where: Array, shades: Array | float) -> None:
    np.copyto(scene, shades, where=where)


def _page(u: Array, v: Array, random: np.random.Generator) -> tuple[Array, Array]:
    ink = (np.sin(v * random.uniform(20, 45)) > 0.3) & (np.sin(u * 31 + 9 * np.floor(v * 7)) > -0.5)
    return (abs(u) < 1) & (abs(v) < 0.75), random.uniform(0.65, 1) - 0.25 * ink


def _case(u: Array, v: Array) -> tuple[Array, Array]:
    """A box of four rounded cells."""
    cells = (abs(u) < 0.85) & (abs(v) < 0.5)
    return (abs(u) < 1) & (abs(v) < 0.65), 0.16 + 0.24 * cells * abs(np.sin(u * np.pi / 0.425))


def _purse(u: Array, v: Array) -> tuple[Array, Array]:
    """A quilted oval with a clasp."""
    quilt = 0.26 + 0.1 * np.sin(9 * (u + v)) * np.sin(9 * (u - v))
    clasp = u**2 + (v - 0.45) ** 2 < 0.02
    return abs(u) ** 3 + abs(v / 0.72) ** 3 < 1, np.where(clasp, 0.45, quilt)
