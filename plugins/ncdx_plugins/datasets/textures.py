from dataclasses import dataclass

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset, DataSource, param

from .photos import FILES, read_photo


@dataclass(frozen=True)
class Textures(DataSource):
    """Tiles of scikit-image's photos, a class a photo. A demonstration, not a benchmark."""

    name = "textures"
    tiles: int = param(16, "tiles a photo; they never overlap", 1)
    side: int = param(48, "of a tile, in pixels", 2, 300)
    seed: int = param(0, "picks the tiles", 0)

    def load(self) -> Dataset:
        random, side = np.random.default_rng(self.seed), self.side
        items, names, labels = [], [], []
        for file in FILES:
            photo, label = read_photo(file), file.partition(".")[0]
            down, across = len(photo) // side, photo.shape[1] // side
            if down * across < self.tiles:
                raise NcdxError(
                    f"dataset.tiles: {file} has only {down * across} tiles of that side"
                )
            for tile in sorted(random.choice(down * across, self.tiles, replace=False)):
                top, left = tile // across * side, tile % across * side
                items.append(photo[top : top + side, left : left + side])
                names.append(f"{label}/{top}-{left}")
                labels.append(label)
        notice = "textures is a demonstration, not a benchmark: a class is tiles of one photo"
        return Dataset(items, names, labels, notices=[notice])
