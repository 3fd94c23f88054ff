"""Two images laid over each other, with maps of where each one's bits go."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from ncdx import pixels
from ncdx.filters import softened
from ncdx.interfaces import Array, Comparison, Signal, Sketch

from .canvas import figure, short

_MOST_BITS = 5


def draw_difference(
    path: Path,
    names: Sequence[str],
    images: Sequence[Signal],
    sketches: Sequence[Sketch],
    comparison: Comparison,
) -> None:
    """A row for each image: itself, the other laid in its frame, and what the other leaves."""
    heights = [float(np.clip(image.shape[0] / image.shape[1], 0.3, 1.4)) for image in images]
    with figure(path, 10, 3 * sum(heights) + 0.7) as drawing:
        grid = drawing.subplots(2, 3, height_ratios=heights)
        for at, explanation in enumerate(comparison[:2]):
            own, other, bits = grid[at]
            ours, theirs = "AB"[at], "BA"[at]
            _place(own, images[at], np.eye(3), f"{ours}: {short(Path(names[at]).name, 32)}")
            if explanation.transform is None:
                other.set_title(f"{theirs} cannot be laid over {ours}")
            else:
                laid = np.linalg.inv(explanation.transform)
                _place(other, images[1 - at], laid, f"{theirs}, laid over {ours}")
            left, top, right, bottom = sketches[at].box
            spent = softened(explanation.spent.astype(np.float32))
            shown = bits.imshow(
                spent, extent=(left, right, bottom, top), cmap="inferno", vmin=0, vmax=_MOST_BITS
            )
            bits.set_title(f"{theirs} explains {1 - explanation.unsaved:.0%} of {ours}")
            for axes in grid[at]:
                axes.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[], facecolor="0.85")
                axes.set_aspect(images[at].shape[0] / images[at].shape[1])
                axes.spines[:].set_visible(False)
            bits.set_facecolor("black")  # a plain border is not coded
        drawing.colorbar(shown, ax=grid, label="bits still spent on a pixel", shrink=0.6)


def _place(axes: Axes, image: Signal, transform: Array, title: str) -> None:
    shown = pixels.to_8_bit(image) if image.ndim == 3 else image
    axes.imshow(
        shown,
        extent=(0, 1, 1, 0),
        transform=Affine2D(transform) + axes.transData,
        cmap="gray",
        vmin=0,
        vmax=max(255, int(shown.max())),
    )
    axes.set_title(title)
