"""Stand-ins for the photos of Lan and Harvey, which are not public."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import ncdx
from ncdx.errors import NcdxError, unknown
from ncdx.interfaces import Array, Dataset, DataSource, param

from .scenes_composited import Kit, backdrop, cut_out, deal


@dataclass(frozen=True)
class Scenes(DataSource):
    """Objects under varied zoom, turn, light and clutter: synthetic, or composited from yours."""

    name = "scenes"
    count: int = param(80, "images in all", 2, 1_000_000)
    width: int = param(124, "in pixels", 16, 4096)
    height: int = param(82, "in pixels", 16, 4096)
    background: Literal["simple", "complex", "both"] = param(
        "both", "with both, the simple ones are the training split"
    )
    seed: int = param(0, "picks the scenes", 0)
    objects: str | None = param(None, "your photos of objects, in class folders or a manifest")
    masks: str | None = param(None, "a folder of their masks, named as they are")
    group: str | None = param(None, "a regular expression that finds the object in a photo's name")
    classes: tuple[str, ...] = param((), "the classes of objects to use; by default, all")
    backgrounds: str | None = param(None, "a folder of photos, for the complex backgrounds")

    def load(self) -> Dataset:
        kits = self._kits()
        classes = list(kits[0].objects) if kits else ["case", "purse"]
        items, masks, names, labels, groups, splits = [], [], [], [], [], []
        for number in range(self.count):
            turn, label = number // len(classes), classes[number % len(classes)]
            turn %= len(kits) or 2  # so all the scenes of a kit are in one split
            background = self.background
            if background == "both":
                background = "complex" if turn % 2 else "simple"
            random = np.random.default_rng([self.seed, number])
            kit = kits[turn] if kits else None
            image, mask = self._scene(label, background == "complex", kit, random)
            items.append(image)
            masks.append(mask)
            names.append(f"{label}/{background}-{number}")
            labels.append(label)
            groups.append(f"kit-{turn + 1}")
            splits.append("train" if background == "simple" else "test")
        own_split = splits if self.background == "both" else None
        own_groups = groups if kits else None
        notices = [f"scenes is composited from {self.objects}" if kits else "scenes is synthetic"]
        return Dataset(items, names, labels, own_groups, own_split, masks, notices=notices)

    def _kits(self) -> list[Kit]:
        """There are none if the scenes are drawn."""
        if self.objects is None:
            for key in ("masks", "group", "classes", "backgrounds"):
                if getattr(self, key):
                    raise NcdxError(f"dataset.{key} needs dataset.objects, the photos to paste")
            return []
        if self.backgrounds is None and self.background != "simple":
            raise NcdxError(
                "dataset.objects needs dataset.backgrounds, or dataset.background=simple"
            )
        objects = self._photos(self.objects, masks=self.masks, group=self.group)
        if objects.labels is None or objects.masks is None:
            raise NcdxError(f"{self.objects}: objects need classes, and masks (dataset.masks)")
        known = sorted(set(objects.labels))
        for label in set(self.classes) - set(known):
            raise unknown("class of objects", label, known)
        classes = sorted(set(self.classes)) or known
        backgrounds = self._photos(self.backgrounds) if self.backgrounds else None
        kits = deal(objects, classes, backgrounds, max(2, self.count // len(classes)))
        if len(kits) < 2:
            raise NcdxError(
                "to keep them apart between folds, scenes needs at least two backgrounds "
                "and two objects of each class"
            )
        return kits

    def _photos(self, path: str, **options: Any) -> Dataset:
        data = ncdx.load(path, color=False, max_side=3 * max(self.width, self.height), **options)
        if data.kind != "image":
            raise NcdxError(f"{path}: scenes needs images, and this holds {data.kind}")
        return data

    def _scene(
        self, label: str, busy: bool, kit: Kit | None, random: np.random.Generator
    ) -> tuple[Array, Array]:
        if kit and busy:
            photo = kit.backgrounds[random.integers(len(kit.backgrounds))]
            scene = backdrop(photo, self.height, self.width, random)
        else:
            scene = self._table(busy, random)
        u, v = self._frame(random, 0.3, 0.52, 0.15)
        if kit:
            photo, outline = kit.objects[label][random.integers(len(kit.objects[label]))]
            opacity, shades = cut_out(photo, outline, u, v)
            scene, mask = scene + opacity * (shades - scene), opacity > 0.5
        else:
            mask, shades = (_case if label == "case" else _purse)(u, v)
            _paint(scene, mask, shades)
        across, _ = self._frame(random, 1, 1, spread=0)
        light = random.uniform(170, 260) * (1 + random.uniform(0, 0.25) * across)
        exposed = scene * light + random.normal(0, 0.6, scene.shape)
        return np.clip(np.rint(exposed), 0, 255).astype(np.uint8), mask

    def _table(self, busy: bool, random: np.random.Generator) -> Array:
        """A pale ground with a few small things on it; if busy, with pages and many more."""
        scene = np.full((self.height, self.width), random.uniform(0.8, 0.9))
        for _ in range(random.integers(3, 7) if busy else 0):
            _paint(scene, *_page(*self._frame(random, 0.4, 0.8, spread=0.5), random))
        for _ in range(random.integers(8, 20) if busy else random.integers(0, 5)):
            u, v = self._frame(random, 0.04, 0.14, spread=0.5)
            _paint(scene, u**2 + (v * random.uniform(1, 4)) ** 2 < 1, random.uniform(0.2, 1))
        return scene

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
