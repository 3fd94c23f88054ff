"""Contact sheets: rows of captioned thumbnails."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ncdx import pixels
from ncdx.interfaces import Signal

from .canvas import figure, short

_SIDE, _GAP, _CAPTION = 128, 14, 46
Captioned = tuple[Signal, *tuple[str, ...]]
"""An image, and up to three lines of text."""


def contact_sheet(path: Path, rows: Sequence[Sequence[Captioned]], title: str) -> None:
    # One picture is drawn much sooner than an axes for each thumbnail.
    step_x, step_y = _SIDE + _GAP, _SIDE + _CAPTION
    sheet = np.full(
        (max(1, len(rows)) * step_y, max([3, *map(len, rows)]) * step_x, 3), 255, np.uint8
    )
    with figure(path, sheet.shape[1] / 100, len(sheet) / 100 + 0.4) as drawing:
        drawing.set_layout_engine("none")
        axes = drawing.add_axes((0, 0, 1, len(sheet) / (len(sheet) + 40)))
        for row, entries in enumerate(rows):
            for column, (image, *lines) in enumerate(entries):
                small, top, middle = _thumbnail(image), row * step_y, column * step_x + step_x // 2
                left = middle - small.shape[1] // 2
                sheet[top + _SIDE - len(small) : top + _SIDE, left : left + small.shape[1]] = small
                caption = "\n".join(short(line, 24) for line in lines)
                axes.text(middle, top + _SIDE + 2, caption, ha="center", va="top", fontsize=7)
        axes.imshow(sheet, interpolation="none")
        axes.set_axis_off()
        axes.set_title(title)


def _thumbnail(image: Signal) -> Signal:
    small = pixels.rescale(image, _SIDE / max(image.shape[:2]))
    if small.itemsize == 2:
        small = (small * (255 / max(255, int(small.max())))).astype(np.uint8)
    return np.atleast_3d(small)
