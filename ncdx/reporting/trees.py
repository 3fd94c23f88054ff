"""A tree, its image at several scales, and a mask's subtree (Lan and Harvey, Fig. 5, 10)."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ncdx.interfaces import Array, Signal, Tree
from ncdx.represent.tree_strings import UP, best_node, subtree_sums, walk

from .canvas import figure, show_image

INCHES = 11, 6.5


def at_scale(tree: Tree, area: int) -> Array:
    """The image without the nodes that are smaller than `area`."""
    assert tree.amplitude is not None
    image: Array = tree.path_sums(tree.amplitude * (tree.area >= area))[tree.owner]
    return image


def draw_tree(path: Path, image: Signal, tree: Tree, title: str) -> None:
    with figure(path, *INCHES) as drawing:
        show_tree(drawing, image, tree, title)


def draw_subtree(path: Path, image: Signal, mask: Array, tree: Tree) -> None:
    with figure(path, *INCHES) as drawing:
        show_subtree(drawing, image, mask, tree)


def show_tree(drawing: Figure, image: Signal, tree: Tree, title: str) -> None:
    areas = sorted({int(area) for area in np.geomspace(1, image.size, 7)[1:5]})
    scales = [] if tree.amplitude is None else areas
    top, bottom = drawing.subfigures(2, squeeze=False, height_ratios=[1, 1.7]).flat
    first, *others = top.subplots(1, 1 + len(scales), squeeze=False)[0]
    show_image(first, image, "image")
    for axes, area in zip(others, scales, strict=True):
        show_image(axes, at_scale(tree, area).astype(image.dtype), f"areas of {area} and more")
    axes = bottom.subplots()
    levels = _plot(axes, tree, None)
    axes.set_title(f"{title}: {len(tree.parent):,} nodes in {levels:,} levels")


def show_subtree(drawing: Figure, image: Signal, mask: Array, tree: Tree) -> None:
    node = best_node(tree, mask)
    region = tree.pixels(node)
    top, bottom = drawing.subfigures(2, squeeze=False, height_ratios=[1, 1.5]).flat
    error = np.sum(region ^ mask) / (region.sum() + mask.sum())
    regions = {"image": True, "mask": mask, f"best node (XOR error {error:.3f})": region}
    for axes, (title, shown) in zip(top.subplots(1, 3), regions.items(), strict=True):
        show_image(axes, image, title)
        axes.imshow(
            np.ma.masked_where(shown | np.zeros_like(mask), mask * 0),
            cmap="Greens_r",
            alpha=0.8,
        )
    axes = bottom.subplots()
    _plot(axes, tree, tree.subtree(node))
    axes.set_title("The tree; the best node's subtree is in orange")


def _plot(axes: Axes, tree: Tree, marked: Array | None) -> int:
    """Draw each node over the middle of its leaves. Returns the number of levels."""
    count, steps = len(tree.parent), walk(tree)
    preorder, is_leaf = steps[steps != UP], subtree_sums(tree, np.ones(count)) == 1
    x = np.empty(count)
    x[preorder] = np.cumsum(is_leaf[preorder]) - is_leaf[preorder]
    x += subtree_sums(tree, is_leaf) / 2
    depth = tree.path_sums(np.ones(count, int)) - 1
    layers = [(np.arange(count), "0.25")] + (
        [] if marked is None else [(np.flatnonzero(marked), "C1")]
    )
    for nodes, colour in layers:
        # One line with gaps draws far faster than many; the largest nodes tell the story.
        nodes = nodes[np.argsort(-tree.area[nodes], kind="stable")[:30_000]]
        ends = [
            np.column_stack([each[nodes], each[tree.parent[nodes]], np.full(len(nodes), np.nan)])
            for each in (x, depth)
        ]
        axes.plot(
            ends[0].ravel(),
            ends[1].ravel(),
            color=colour,
            linewidth=0.3,
            marker="." if count < 200 else "",
        )
    axes.set(ylabel="level", xticks=[])
    axes.invert_yaxis()
    return int(depth.max()) + 1
