"""Each scan's path and string (Mortensen et al., Fig. 1)."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from ncdx import pixels
from ncdx.interfaces import Linearizer, Signal

from .canvas import figure, show_image

_PATH_SIDE = 16


def draw_scans(path: Path, image: Signal, linearizers: Mapping[str, Linearizer]) -> None:
    small = pixels.rescale(image, min(1, _PATH_SIDE / min(image.shape), 64 / max(image.shape)))
    with figure(path, max(5, 3.3 * len(linearizers)), 7.5) as drawing:
        grid = drawing.subplots(3, len(linearizers), squeeze=False, height_ratios=[2, 2, 1])
        for (above, middle, below), (name, linearizer) in zip(
            grid.T, linearizers.items(), strict=True
        ):
            show_image(
                above, small, f"{name}\nits path at {small.shape[1]}x{len(small)}, blue to red"
            )
            order = linearizer.order(small)
            if order is not None:
                points = np.column_stack(np.divmod(order, small.shape[1])[::-1])
                steps = list(np.stack([points[:-1], points[1:]], axis=1))
                above.add_collection(
                    LineCollection(steps, array=np.arange(len(steps)), cmap="turbo", linewidths=1.2)
                )
            string = linearizer.linearize(image)
            width = min(
                len(string), max(1, round(np.sqrt(len(string) * image.shape[1] / len(image))))
            )
            show_image(
                middle,
                np.pad(string, (0, -len(string) % width)).reshape(-1, width),
                "the string, wrapped in rows",
            )
            below.plot(string[:1000], linewidth=0.5)
            below.set(xlabel="the first symbols")
