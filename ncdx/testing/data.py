"""The contracts of what supplies, alters or measures items."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ncdx.interfaces import (
    ITEM_KINDS,
    DataSource,
    Metric,
    Preprocessor,
    Reader,
    Signal,
    State,
    Transform,
)

from .cases import all_images, awkward_images, awkward_strings, case, require, twice


def check_dataset(source: DataSource) -> None:
    with case("loading"):
        data, again = source.load(), source.load()
        require(
            0 < len(data) == len(again)
            and all(map(np.array_equal, data.items, again.items, strict=True)),
            "it must give the same items every time",
        )
        require(
            all(item.dtype in (np.uint8, np.uint16) for item in data.items),
            "items must be uint8 or uint16",
        )
        columns = data.names, data.labels, data.groups, data.splits, data.masks
        require(
            all(column is None or len(column) == len(data) for column in columns),
            "each list needs one entry an item",
        )


def check_preprocessor(step: Preprocessor) -> None:
    for dtype in (np.uint8, np.uint16):
        images = awkward_images(dtype)
        with case("fitting"):
            state = _fitted_in_any_order(step.fit, list(images.values()))
        for name, image in images.items():
            with case(name):
                _require_image(twice(step.apply, image, state), image)


def check_transform(transform: Transform) -> None:
    for name, small in all_images().items():
        image = np.tile(small, (40, 40))[:48, :48]
        with case(name):
            _require_image(
                twice(lambda each: transform.apply(each, np.random.default_rng(0)), image), image
            )


def check_metric(metric: Metric) -> None:
    if metric.uses_compressor:
        return
    for dtype in (np.uint8, np.uint16):
        inputs = (awkward_images if "image" in metric.takes else awkward_strings)(dtype)
        items, vectors = list(inputs.values()), []
        with case("fitting"):
            state = _fitted_in_any_order(metric.fit, items)
        for name, item in inputs.items():
            with case(name):
                vectors.append(np.ravel(twice(metric.features, item, state)))
                require(len(vectors[-1]) == len(vectors[0]), "features must be of one length")
        with case(f"pairs of {np.dtype(dtype)} items"):
            features = np.array(vectors)
            block = twice(metric.distances, features, features)
            pairs = [
                [metric.distances(x[None], y[None]).item() for y in features] for x in features
            ]
            require(np.isfinite(block).all(), "each distance must be a number")
            require(np.allclose(block, pairs), "a distance must not depend on its batch")


def check_reader(reader: Reader) -> None:
    with case("its suffixes"):
        require(
            isinstance(reader.suffixes, tuple) and reader.suffixes,
            "it needs a tuple of them",
        )
        require(
            all(suffix == suffix.lower() for suffix in reader.suffixes), "they must be lower case"
        )
        require(reader.gives in ITEM_KINDS, f"`gives` must be one of {', '.join(ITEM_KINDS)}")
    with case("its example"), TemporaryDirectory() as folder:
        if path := reader.example(Path(folder)):
            require(reader.matches(path), "its name must end in one of the suffixes")
            item, is_image = twice(reader.read, path), reader.item_kind(path) == "image"
            require(item.size and item.dtype.kind in "biuf", "it must give an array of numbers")
            require(item.ndim in ((2, 3) if is_image else (1,)), "its shape must suit its kind")


def _fitted_in_any_order(fit: Callable[[list[Signal]], State], items: list[Signal]) -> State:
    state, reverse = fit(items), fit(items[::-1])
    require(
        all(np.array_equal(state[key], reverse[key]) for key in state),
        "the order of the items must not matter",
    )
    return state


def _require_image(result: Signal, image: Signal) -> None:
    require(
        result.ndim == 2 and result.size and result.dtype == image.dtype,
        "it must give an image of the same type",
    )
