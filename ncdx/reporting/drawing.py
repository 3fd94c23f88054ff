"""Figures as files, through matplotlib."""

import base64
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .canvas import figure, heat_map, short
from .figures import (
    Branching,
    Chart,
    Colours,
    Drawing,
    Figure,
    Gallery,
    Grid,
    Intervals,
    Picture,
    RankDiagram,
)

_MOST_THUMBNAILS, _THUMBNAILS_ACROSS = 24, 6
_MARKERS = "os^vDx"


def draw(shown: Figure, path: Path, colours: Colours) -> None:
    """In the format that the extension names."""
    match shown:
        case Chart():
            _chart(shown, path, colours)
        case Intervals():
            _intervals(shown, path, colours)
        case RankDiagram():
            _rank_diagram(shown, path, colours)
        case Grid():
            heat_map(
                path, shown.shades, (shown.rows, shown.columns), shown.title, cells=shown.cells
            )
        case Branching():
            _branching(shown, path)
        case Gallery():
            _gallery(shown, path)
        case Drawing():
            with figure(path, *shown.inches) as drawing:
                shown.draw(drawing)
        case Picture():
            picture = Image.open(io.BytesIO(shown.png))
            with figure(path, picture.width / 100, picture.height / 100) as drawing:
                drawing.figimage(np.asarray(picture))


def as_png(shown: Drawing) -> bytes:
    with TemporaryDirectory() as folder:
        draw(shown, path := Path(folder, "figure.png"), Colours())
        return path.read_bytes()


def _chart(chart: Chart, path: Path, colours: Colours) -> None:
    names = [short(series.label, 60) for series in chart.series]
    legend_width = 0.6 + 0.07 * max(map(len, names), default=0)
    with figure(path, 4.5 + legend_width, max(3.2, 0.5 + 0.21 * len(names))) as drawing:
        axes, lines = drawing.subplots(), []
        for number, (series, colour) in enumerate(
            zip(chart.series, colours.of(chart), strict=True)
        ):
            lines += axes.plot(
                series.x,
                series.y,
                color=colour,
                marker=_MARKERS[number % len(_MARKERS)],
                markersize=3 if len(series.x) > 12 else 5,
                linewidth=1.2 * chart.joined,
            )
            if series.band:
                axes.fill_between(series.x, *series.band, color=colour, alpha=0.15, linewidth=0)
        if all(float(x).is_integer() for series in chart.series for x in series.x):
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.set(title=short(chart.title, 60), xlabel=chart.x_label, ylabel=chart.y_label)
        drawing.legend(lines, names, loc="outside right upper", frameon=False)


def _intervals(shown: Intervals, path: Path, colours: Colours) -> None:
    with figure(path, 8, 1 + 0.26 * len(shown.rows)) as drawing:
        axes = drawing.subplots()
        for at, row in enumerate(shown.rows):
            axes.plot(row.value, at, "o", color=colours[row.name])
            if row.ends:
                axes.plot(row.ends, (at, at), color=colours[row.name])
        if shown.reference is not None:
            axes.axvline(shown.reference, color="0.6", linestyle=":")
        axes.set_yticks(range(len(shown.rows)), [short(row.name, 60) for row in shown.rows])
        axes.set(xlabel=f"{shown.label}\n{shown.note}", ylim=(len(shown.rows) - 0.5, -0.5))


def _rank_diagram(shown: RankDiagram, path: Path, colours: Colours) -> None:
    count = len(shown.ranks)
    on_left, first_row = (count + 1) // 2, 1 + 0.5 * len(shown.bars)
    width = 3.6 + 0.15 * max(len(short(name)) + 7 for name in shown.ranks)
    with figure(path, width, 1 + 0.25 * (first_row + on_left)) as drawing:
        axes = drawing.subplots()
        for at, (name, rank) in enumerate(shown.ranks.items()):
            left = at < on_left
            edge = 1 - 0.04 * count if left else 1.04 * count
            depth = first_row + (at if left else count - 1 - at)
            axes.plot([rank, rank, edge], [0, depth, depth], color=colours[name], clip_on=False)
            label = f" {short(name)} ({rank:.2f}) "
            axes.text(edge, depth, label, ha="right" if left else "left", va="center")
        for at, bar in enumerate(shown.bars):
            axes.plot(bar, [0.5 + 0.5 * at] * 2, color="black", linewidth=3.5, clip_on=False)
        axes.set(xlim=(1, count), ylim=(first_row + on_left - 0.5, 0), yticks=[])
        axes.set_title(f"mean rank (critical difference {shown.critical_difference:.2f})", size=9)
        axes.xaxis.set(major_locator=MaxNLocator("auto", integer=True), ticks_position="top")
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines.top.set_visible(True)


def _branching(tree: Branching, path: Path) -> None:
    depths, rows = tree.places.T
    with figure(path, 9, 1 + 0.17 * len(tree.leaves) if tree.named else 14) as drawing:
        axes = drawing.subplots()
        width = 1 if tree.named else 0.3
        axes.add_collection(LineCollection(tree.elbows(), colors="0.2", linewidths=width))
        tips = np.setdiff1d(np.arange(len(depths) if tree.named else 0), tree.parents)
        for depth, row in zip(depths[tips], rows[tips], strict=True):
            axes.text(depth, row, f" {short(tree.leaves[int(row)])}", va="center")
        axes.set(
            xlim=(-0.01 * depths.max(), depths.max() or 1),
            ylim=(len(tree.leaves), -1),
            yticks=[],
            xlabel="distance from the root",
        )
        axes.spines.left.set_visible(False)


def _gallery(gallery: Gallery, path: Path) -> None:
    thumbnails = [each for same in gallery.sets for each in same][:_MOST_THUMBNAILS]
    down = -(-len(thumbnails) // _THUMBNAILS_ACROSS)
    with figure(path, 1.6 * _THUMBNAILS_ACROSS, 0.4 + 1.6 * down) as drawing:
        drawing.suptitle(gallery.title)
        for at, thumbnail in enumerate(thumbnails, 1):
            axes = drawing.add_subplot(down, _THUMBNAILS_ACROSS, at)
            picture = Image.open(io.BytesIO(base64.b64decode(thumbnail.picture)))
            axes.imshow(np.asarray(picture.convert("RGB")))
            axes.set_title("\n".join(short(line, 22) for line in thumbnail.caption), size=7)
            axes.set_axis_off()
