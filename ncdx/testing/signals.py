"""The contracts of what turns items into strings, and strings into sizes."""

import numpy as np

from ncdx.interfaces import (
    Combiner,
    Compressor,
    FeatureTree,
    Linearizer,
)
from ncdx.represent.tree_strings import UP, subtree_sums, walk

from .cases import all_images, awkward_images, awkward_strings, case, require, twice


def check_compressor(asked_for: Compressor) -> None:
    for dtype in (np.uint8, np.uint16):
        inputs = (awkward_images if asked_for.dimensions == 2 else awkward_strings)(dtype)
        signals = list(inputs.values())
        with case("settling"):
            compressor = asked_for.candidates()[0].settle(signals)
            require(
                compressor == compressor.settle(signals[:1]),
                "a settled compressor must stay as it is",
            )
        for name, signal in inputs.items():
            with case(name):
                require(
                    0 <= twice(compressor.size, signal) < np.inf,
                    "a size must be a number from 0 up",
                )
        with case(f"pairs of {np.dtype(dtype)} signals"):
            batch = compressor.prepare(signals)
            pairs = np.array([[compressor.joint_size(x, y) for y in signals] for x in signals])
            require(
                np.allclose(batch.sizes, list(map(compressor.size, signals)), 1e-9),
                "prepare must give the single sizes",
            )
            blocks = (
                compressor.joint_sizes(batch, batch),
                compressor.joint_sizes(compressor.prepare(signals[:3]), batch),
            )
            require(
                all(np.allclose(block, pairs[: len(block)], 1e-9) for block in blocks),
                "block sizes must equal pair sizes",
            )
            require(
                not compressor.symmetric or np.array_equal(pairs, pairs.T),
                "it claims to be symmetric",
            )


def check_linearizer(linearizer: Linearizer) -> None:
    for name, image in all_images().items():
        with case(name):
            string, order = twice(linearizer.linearize, image), linearizer.order(image)
            require(
                string.ndim == 1 and string.dtype == image.dtype,
                "it must give a 1-D array of the image's type",
            )
            require(
                np.array_equal(np.sort(string), np.sort(image, None)),
                "it must give each pixel once",
            )
            if order is not None:
                require(
                    np.array_equal(np.sort(order), np.arange(image.size)),
                    "its order must visit each pixel once",
                )
                require(
                    np.array_equal(image.ravel()[order], string), "its order must match its string"
                )


def check_tree(builder: FeatureTree) -> None:
    for name, image in all_images().items():
        with case(name):
            tree, again = builder.build(image), builder.build(image)
            nodes = np.arange(len(tree.parent))
            require(
                all(map(np.array_equal, vars(tree).values(), vars(again).values(), strict=True)),
                "it must give the same tree every time",
            )
            require(
                np.isin(tree.parent, nodes).all() and len(tree.area) == len(nodes),
                "each node needs a parent and an area",
            )
            require(
                np.sum(tree.parent == nodes) == 1,
                "exactly one node, the root, must be its own parent",
            )
            require(np.sum(walk(tree) != UP) == len(nodes), "every node must lead to the root")
            require(
                tree.owner.shape == image.shape and np.isin(tree.owner, nodes).all(),
                "each pixel needs an owner",
            )
            owned = subtree_sums(tree, np.bincount(tree.owner.ravel(), minlength=len(nodes)))
            require(
                np.array_equal(owned, tree.area) and owned.all(),
                "a node's area must count its pixels, and not be 0",
            )
            if tree.amplitude is not None:
                require(
                    np.array_equal(tree.path_sums(tree.amplitude)[tree.owner], image),
                    "amplitudes must sum to the image",
                )


def check_combiner(combiner: Combiner) -> None:
    for dtype in (np.uint8, np.uint16):
        for first, x in awkward_strings(dtype).items():
            for second, y in awkward_strings(dtype).items():
                with case(f"{first} with {second}"):
                    joined, plain = twice(combiner.combine, x, y), np.concatenate([x, y])
                    require(
                        joined.ndim == 1 and joined.dtype == dtype,
                        "it must give a 1-D array of the same type",
                    )
                    require(
                        np.array_equal(np.sort(joined), np.sort(plain)), "it must keep every symbol"
                    )
                    require(
                        not combiner.sequential or np.array_equal(joined, plain),
                        "it claims to be sequential",
                    )
