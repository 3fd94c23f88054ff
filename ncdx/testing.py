"""The contract that every component must keep. A plugin's test is `check(MyComponent())`."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np

from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.engines.workers import Local
from ncdx.errors import NcdxError, describe
from ncdx.interfaces import (
    ITEM_KINDS,
    Array,
    Classifier,
    Combiner,
    Component,
    Compressor,
    Dataset,
    DataSource,
    FeatureTree,
    Linearizer,
    Metric,
    Preprocessor,
    Reader,
    Signal,
    State,
    Transform,
)
from ncdx.models import training
from ncdx.models.fold import FoldView
from ncdx.represent.tree_strings import UP, subtree_sums, walk

__all__ = ["awkward_images", "awkward_strings", "check"]


def check(component: Component) -> None:
    """Raise AssertionError, naming the rule and the input, if the contract is broken."""
    title = f"{component.kind} {component.name}"
    try:
        with _case("its parameters"):
            _require(type(component).of(**component.params()) == component, "they must rebuild it")
            _require(
                hash(component) == hash(cloudpickle.loads(cloudpickle.dumps(component))),
                "it must reach a worker unchanged",
            )
        _CONTRACTS[component.kind](component)
    except AssertionError as failure:
        raise AssertionError(f"{title} breaks its contract on {failure}") from failure


def awkward_images(dtype: Any = np.uint8) -> dict[str, Signal]:
    random, top = np.random.default_rng(0), np.iinfo(dtype).max
    images = {
        "one pixel": np.full((1, 1), 7),
        "one row": random.integers(0, top, (1, 9)),
        "one column": random.integers(0, top, (11, 1)),
        "a constant image": np.full((6, 6), top),
        "noise with odd sides": random.integers(0, top, (13, 21)),
        "a few levels": random.integers(0, 3, (16, 16)) * (top // 2),
        "a ramp": np.arange(120).reshape(12, 10),
    }
    named = {f"{name} ({np.dtype(dtype)})": image.astype(dtype) for name, image in images.items()}
    named[f"a transposed view ({np.dtype(dtype)})"] = (
        random.integers(0, top, (5, 8)).astype(dtype).T
    )
    for image in named.values():
        image.flags.writeable = False  # an input may be shared
    return named


def awkward_strings(dtype: Any = np.uint8) -> dict[str, Signal]:
    strings = {name: image.ravel() for name, image in awkward_images(dtype).items()}
    return strings | {f"an empty string ({np.dtype(dtype)})": np.empty(0, dtype)}


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)


@contextmanager
def _case(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(
            f"{name}: {error if isinstance(error, AssertionError) else describe(error)}"
        ) from error


def _twice(function: Callable[..., Any], *arguments: Any) -> Any:
    first = function(*arguments)
    _require(np.array_equal(first, function(*arguments)), "it must give the same answer every time")
    return first


def _all_images() -> dict[str, Signal]:
    return awkward_images(np.uint8) | awkward_images(np.uint16)


def _compressor(asked_for: Compressor) -> None:
    for dtype in (np.uint8, np.uint16):
        inputs = (awkward_images if asked_for.dimensions == 2 else awkward_strings)(dtype)
        signals = list(inputs.values())
        with _case("settling"):
            compressor = asked_for.candidates()[0].settle(signals)
            _require(
                compressor == compressor.settle(signals[:1]),
                "a settled compressor must stay as it is",
            )
        for name, signal in inputs.items():
            with _case(name):
                _require(
                    0 <= _twice(compressor.size, signal) < np.inf,
                    "a size must be a number from 0 up",
                )
        with _case(f"pairs of {np.dtype(dtype)} signals"):
            batch = compressor.prepare(signals)
            pairs = np.array([[compressor.joint_size(x, y) for y in signals] for x in signals])
            _require(
                np.allclose(batch.sizes, list(map(compressor.size, signals)), 1e-9),
                "prepare must give the single sizes",
            )
            blocks = (
                compressor.joint_sizes(batch, batch),
                compressor.joint_sizes(compressor.prepare(signals[:3]), batch),
            )
            _require(
                all(np.allclose(block, pairs[: len(block)], 1e-9) for block in blocks),
                "block sizes must equal pair sizes",
            )
            _require(
                not compressor.symmetric or np.array_equal(pairs, pairs.T),
                "it claims to be symmetric",
            )


def _linearizer(linearizer: Linearizer) -> None:
    for name, image in _all_images().items():
        with _case(name):
            string, order = _twice(linearizer.linearize, image), linearizer.order(image)
            _require(
                string.ndim == 1 and string.dtype == image.dtype,
                "it must give a 1-D array of the image's type",
            )
            _require(
                np.array_equal(np.sort(string), np.sort(image, None)),
                "it must give each pixel once",
            )
            if order is not None:
                _require(
                    np.array_equal(np.sort(order), np.arange(image.size)),
                    "its order must visit each pixel once",
                )
                _require(
                    np.array_equal(image.ravel()[order], string), "its order must match its string"
                )


def _tree(builder: FeatureTree) -> None:
    for name, image in _all_images().items():
        with _case(name):
            tree, again = builder.build(image), builder.build(image)
            nodes = np.arange(len(tree.parent))
            _require(
                all(map(np.array_equal, vars(tree).values(), vars(again).values())),
                "it must give the same tree every time",
            )
            _require(
                np.isin(tree.parent, nodes).all() and len(tree.area) == len(nodes),
                "each node needs a parent and an area",
            )
            _require(
                np.sum(tree.parent == nodes) == 1,
                "exactly one node, the root, must be its own parent",
            )
            _require(np.sum(walk(tree) != UP) == len(nodes), "every node must lead to the root")
            _require(
                tree.owner.shape == image.shape and np.isin(tree.owner, nodes).all(),
                "each pixel needs an owner",
            )
            owned = subtree_sums(tree, np.bincount(tree.owner.ravel(), minlength=len(nodes)))
            _require(
                np.array_equal(owned, tree.area) and owned.all(),
                "a node's area must count its pixels, and not be 0",
            )
            if tree.amplitude is not None:
                _require(
                    np.array_equal(tree.path_sums(tree.amplitude)[tree.owner], image),
                    "amplitudes must sum to the image",
                )


def _combiner(combiner: Combiner) -> None:
    for dtype in (np.uint8, np.uint16):
        for first, x in awkward_strings(dtype).items():
            for second, y in awkward_strings(dtype).items():
                with _case(f"{first} with {second}"):
                    joined, plain = _twice(combiner.combine, x, y), np.concatenate([x, y])
                    _require(
                        joined.ndim == 1 and joined.dtype == dtype,
                        "it must give a 1-D array of the same type",
                    )
                    _require(
                        np.array_equal(np.sort(joined), np.sort(plain)), "it must keep every symbol"
                    )
                    _require(
                        not combiner.sequential or np.array_equal(joined, plain),
                        "it claims to be sequential",
                    )


def _classifier(classifier: Classifier) -> None:
    random, labels = np.random.default_rng(0), np.arange(30) % 3
    images = [
        (random.integers(0, 4, (12, 12)) * 15 + 90 * label).astype(np.uint8) for label in labels
    ]
    images[1] = images[0]  # the same content under two labels
    space = MetricSpace(
        PreparedItems(
            Pipeline().resolved("image", classifier.needs),
            Dataset(images, [""] * len(images)),
            Runtime(Local(workers=1)),
        )
    )
    for name, train in {
        "three classes": np.arange(24),
        "one class": np.arange(0, 24, 3),
        "one item a class": np.arange(3, 6),
    }.items():
        try:
            classifier.check(len(train))
        except NcdxError:
            continue
        with _case(name):
            fold = FoldView(space, train, labels[train], np.arange(len(train)), seed=0)
            state = classifier.fit(fold)
            _require(
                not any(np.asarray(value).dtype.hasobject for value in state.values()),
                "its state must be plain arrays",
            )

            def predict(test: Array, fold: FoldView = fold, state: Any = state) -> Array:
                return training.predict(classifier, replace(fold, test=test), copy.deepcopy(state))

            together = _twice(predict, np.arange(24, 30))
            alone = [predict(np.array([item]))[0] for item in range(24, 30)]
            _require(
                np.array_equal(together, alone),
                "a prediction must not depend on the other test items",
            )


def _dataset(source: DataSource) -> None:
    with _case("loading"):
        data, again = source.load(), source.load()
        _require(
            len(data) and all(map(np.array_equal, data.items, again.items)),
            "it must give the same items every time",
        )
        _require(
            all(item.dtype in (np.uint8, np.uint16) for item in data.items),
            "items must be uint8 or uint16",
        )
        columns = data.names, data.labels, data.groups, data.splits, data.masks
        _require(
            all(column is None or len(column) == len(data) for column in columns),
            "each list needs one entry an item",
        )


def _preprocessor(step: Preprocessor) -> None:
    for dtype in (np.uint8, np.uint16):
        images = awkward_images(dtype)
        with _case("fitting"):
            state = _fitted_in_any_order(step.fit, list(images.values()))
        for name, image in images.items():
            with _case(name):
                _require_image(_twice(step.apply, image, state), image)


def _transform(transform: Transform) -> None:
    for name, small in _all_images().items():
        image = np.tile(small, (40, 40))[:48, :48]
        with _case(name):
            _require_image(
                _twice(lambda each: transform.apply(each, np.random.default_rng(0)), image), image
            )


def _metric(metric: Metric) -> None:
    if metric.uses_compressor:
        return
    for dtype in (np.uint8, np.uint16):
        inputs = (awkward_images if "image" in metric.takes else awkward_strings)(dtype)
        items, vectors = list(inputs.values()), []
        with _case("fitting"):
            state = _fitted_in_any_order(metric.fit, items)
        for name, item in inputs.items():
            with _case(name):
                vectors.append(np.ravel(_twice(metric.features, item, state)))
                _require(len(vectors[-1]) == len(vectors[0]), "features must be of one length")
        with _case(f"pairs of {np.dtype(dtype)} items"):
            features = np.array(vectors)
            block = _twice(metric.distances, features, features)
            pairs = [
                [metric.distances(x[None], y[None]).item() for y in features] for x in features
            ]
            _require(np.isfinite(block).all(), "each distance must be a number")
            _require(np.allclose(block, pairs), "a distance must not depend on its batch")


def _reader(reader: Reader) -> None:
    with _case("its suffixes"):
        _require(
            isinstance(reader.suffixes, tuple) and reader.suffixes,
            "it needs a tuple of them",
        )
        _require(
            all(suffix == suffix.lower() for suffix in reader.suffixes), "they must be lower case"
        )
        _require(reader.gives in ITEM_KINDS, f"`gives` must be one of {', '.join(ITEM_KINDS)}")
    with _case("its example"), TemporaryDirectory() as folder:
        if path := reader.example(Path(folder)):
            _require(reader.matches(path), "its name must end in one of the suffixes")
            item, is_image = _twice(reader.read, path), reader.item_kind(path) == "image"
            _require(item.size and item.dtype.kind in "biuf", "it must give an array of numbers")
            _require(item.ndim in ((2, 3) if is_image else (1,)), "its shape must suit its kind")


def _fitted_in_any_order(fit: Callable[[list[Signal]], State], items: list[Signal]) -> State:
    state, reverse = fit(items), fit(items[::-1])
    _require(
        all(np.array_equal(state[key], reverse[key]) for key in state),
        "the order of the items must not matter",
    )
    return state


def _require_image(result: Signal, image: Signal) -> None:
    _require(
        result.ndim == 2 and result.size and result.dtype == image.dtype,
        "it must give an image of the same type",
    )


_CONTRACTS: dict[str, Callable[[Any], None]] = {
    "compressor": _compressor,
    "linearizer": _linearizer,
    "tree": _tree,
    "combiner": _combiner,
    "classifier": _classifier,
    "dataset": _dataset,
    "preprocessor": _preprocessor,
    "transform": _transform,
    "metric": _metric,
    "reader": _reader,
}
