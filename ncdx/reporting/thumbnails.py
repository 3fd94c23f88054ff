"""Small pictures of items, kept beside a result so that a report needs no data."""

import base64
import io
import json
from collections.abc import Iterable
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from ncdx import pixels
from ncdx.interfaces import Dataset, Signal

FILE = "thumbnails.json"
_SIDE = 96
_made: WeakKeyDictionary[Dataset, dict[int, str]] = WeakKeyDictionary()
"""The jobs of a sweep mostly show the same items."""


def thumbnails_text(data: Dataset, numbers: Iterable[int]) -> str:
    made, wanted = _made.setdefault(data, {}), sorted(set(map(int, numbers)))
    made |= {number: _encoded(data.items[number]) for number in wanted if number not in made}
    return json.dumps({number: made[number] for number in wanted})


def stored_thumbnails(folder: Path) -> dict[int, str]:
    """By item number. A job that ran without figures has none."""
    if not (folder / FILE).is_file():
        return {}
    stored = json.loads((folder / FILE).read_bytes())
    for picture in stored.values():
        base64.b64decode(picture, validate=True)
    return {int(number): picture for number, picture in stored.items()}


def _encoded(image: Signal) -> str:
    small = pixels.rescale(image, min(1, _SIDE / max(image.shape[:2])))
    if small.itemsize == 2:  # a 16-bit image seldom fills its range
        small = (small * (255 / max(255, int(small.max())))).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(small).save(file, "JPEG", quality=80)
    return base64.b64encode(file.getvalue()).decode()
