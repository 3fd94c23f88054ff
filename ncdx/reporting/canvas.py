"""What every figure shares."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

from ncdx import pixels
from ncdx.data.writing import replacing
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal
from ncdx.tables import one_line

MOST_LABELS = 60
_FONT = "DejaVu Sans"


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".svg", ".pdf"):
        raise NcdxError(f"{path}: a picture must be .png, .jpg, .svg or .pdf")


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches, saved on leaving."""
    style = {
        "text.parse_math": False,
        "font.size": 9,
        "font.family": _FONT,
        "svg.fonttype": "none",  # names stay text, in whatever script
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        drawing = Figure((width, height), dpi=100, layout="constrained")
        FigureCanvasAgg(drawing)
        yield drawing
        _add_fallback_fonts(drawing.findobj(Text))
        with replacing(path) as temporary:
            drawing.savefig(temporary)


def _add_fallback_fonts(texts: Sequence[Text]) -> None:
    """Matplotlib tries only the fonts that it is given, so name any that a script needs."""
    letters = {ord(letter) for text in texts for letter in text.get_text() if letter.isprintable()}
    missing = frozenset(letters - get_font(findfont(_FONT)).get_charmap().keys())
    if missing:
        for text in texts:
            text.set_fontfamily([_FONT, *_fonts_with(missing)])


@cache
def _fonts_with(letters: frozenset[int]) -> list[str]:
    names = []
    for file in sorted(findSystemFonts()):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
            font = get_font(file)
            if found := set(filter(font.get_char_index, letters)):
                fontManager.addfont(file)  # its own list may be older than the font
                names.append(font.family_name)
                letters -= found
        if not letters:
            break
    return names


def short(text: str, most: int = 44) -> str:
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[-(most - most // 3 - 1) :]}"


def show_image(axes: Axes, image: Signal, title: str = "") -> None:
    shown = pixels.to_8_bit(image) if image.ndim == 3 else image
    # A 16-bit image seldom fills its range.
    axes.imshow(shown, cmap="gray", vmin=0, vmax=max(255, int(shown.max())))
    axes.set_title(title)
    axes.set_axis_off()


def heat_map(
    path: Path,
    values: Array,
    labels: tuple[Sequence[str], Sequence[str]],
    title: str,
    *,
    cells: Sequence[Sequence[str]] | None = None,
) -> None:
    """NaN is blank, and small maps get their labels.

    With `cells` of text, the values are only their shades, from 0 to 1, and need no scale.
    """
    scale: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": 1} if cells else {}
    labelled = max(values.shape) <= MOST_LABELS
    cells = cells if labelled else None
    names = [[short(label) for label in side] for side in labels]
    margins = [0.07 * max(map(len, side), default=0) if labelled else 0 for side in names]
    wide = (
        max(0.35, 0.075 * max(len(text) for row in cells for text in row) + 0.15) if cells else 0.17
    )
    size = (
        (values.shape[1] * wide, values.shape[0] * (0.33 if cells else 0.17))
        if labelled
        else (7, 7)
    )
    with figure(
        path, max(5.5, size[0] + margins[0] + 1.6), size[1] + 0.7 * margins[1] + 1.1
    ) as drawing:
        axes = drawing.subplots()
        image = axes.imshow(np.ma.masked_invalid(values), aspect="auto", **scale)
        if not scale:
            drawing.colorbar(image, ax=axes)
        drawing.suptitle(title)
        for axis, side in zip((axes.yaxis, axes.xaxis), names, strict=True):
            axis.set_ticks(range(len(side)) if labelled else [], side if labelled else None)
        for label in axes.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
        for row, texts in enumerate(cells or ()):
            dark = image.to_rgba(values[row])[:, :3].mean(axis=1) < 0.5
            for column, text in enumerate(texts):
                colour = "white" if dark[column] and np.isfinite(values[row, column]) else "black"
                if text:
                    axes.text(
                        column, row, text, ha="center", va="center", color=colour, in_layout=False
                    )
