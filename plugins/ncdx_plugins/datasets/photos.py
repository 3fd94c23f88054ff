"""The photographs inside scikit-image's wheel; see its documentation for their makers."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import files
from pathlib import Path

import numpy as np
from PIL import Image

from ncdx import pixels
from ncdx.interfaces import Dataset, DataSource, Signal, param

FILES = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


@cache
def folder() -> Path:
    """In the wheel itself: `skimage.data` is slow to import, and may try to download."""
    listed = (each for each in files("scikit-image") or () if each.name == FILES[0])
    return Path(next(listed).locate()).parent


def read_photo(file: str) -> Signal:
    with Image.open(folder() / file) as photo:
        return np.asarray(photo if photo.mode == "L" else photo.convert("RGB"))


@dataclass(frozen=True)
class Photos(DataSource):
    """Twelve photographs from scikit-image, without labels."""

    name = "photos"
    side: int = param(192, "the longer side, in pixels", 8, 1000)

    def load(self) -> Dataset:
        photos = [read_photo(file) for file in FILES]
        items = [pixels.rescale(photo, self.side / max(photo.shape)) for photo in photos]
        return Dataset(items, list(FILES))
