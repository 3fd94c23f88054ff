"""Data, and the components that supply or alter it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from .arrays import Array, ItemKind, Signal, State
from .component import Component


@dataclass(frozen=True)
class Origin:
    """How a dataset's items were read. Items that are to meet them are read in the same way."""

    read_as: Any = "auto"
    whole_files: bool = False
    """Whether each item is a whole file, and not one of a file's records."""
    scale: tuple[float, float, float] | None = None
    """What put arrays of other types on 8 or 16 bits."""
    shrunk: int = 0
    """How many images were brought down to the working size."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items, with one entry an item in each of the other lists that is given."""

    items: list[Signal]
    names: list[str]
    labels: list[str] | None = None
    groups: list[str] | None = None
    """Items that must not be split, such as the views of one object."""
    splits: list[str] | None = None
    """'train', 'validation' or 'test', if the data has a split of its own."""
    masks: list[Array] | None = None
    """Boolean foregrounds."""
    digests: list[str] | None = None
    """Of the items as decoded, before any preprocessing. The loader fills this in."""
    notices: list[str] = field(default_factory=list)
    item_kind: ItemKind | None = None
    """What the items are. Left out, it follows from their shape and type: see `kind`."""
    origin: Origin = field(default_factory=Origin)
    previews: list[Signal] | None = None
    """If the images were resized, a small picture of each as it was, for telling copies."""

    COLUMNS: ClassVar = (
        "items",
        "names",
        "labels",
        "groups",
        "splits",
        "masks",
        "digests",
        "previews",
    )

    def __len__(self) -> int:
        return len(self.items)

    @property
    def kind(self) -> ItemKind:
        if self.item_kind:
            return self.item_kind
        if self.items[0].ndim > 1:
            return "image"
        return "series" if self.items[0].dtype.kind == "f" else "bytes"

    def take(self, numbers: Sequence[int]) -> Dataset:
        columns = {
            name: getattr(self, name) for name in self.COLUMNS if getattr(self, name) is not None
        }
        taken: dict[str, Any] = {
            name: [column[at] for at in numbers] for name, column in columns.items()
        }
        return replace(self, **taken)

    @classmethod
    def concatenate(cls, parts: Sequence[Dataset]) -> Dataset:
        """It has labels, groups, splits or masks only if every part has."""
        joined: dict[str, Any] = {
            name: [value for part in parts for value in getattr(part, name)]
            for name in (*cls.COLUMNS, "notices")
            if all(getattr(part, name) is not None for part in parts)
        }
        origin = replace(parts[0].origin, shrunk=sum(part.origin.shrunk for part in parts))
        return cls(**joined, item_kind=parts[0].item_kind, origin=origin)

    def prefixed(self, folder: str) -> Dataset:
        return replace(self, names=[f"{folder}/{name}" for name in self.names])

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} items in {len(set(self.labels or ()))} classes>"


@dataclass(frozen=True)
class DataSource(Component, ABC):
    """A named dataset."""

    kind = "dataset"

    @abstractmethod
    def load(self) -> Dataset: ...


@dataclass(frozen=True)
class Preprocessor(Component, ABC):
    """A step that every item takes before it is represented."""

    kind = "preprocessor"
    takes: ClassVar[tuple[ItemKind, ...]] = ("image",)
    """The kinds of item that it applies to. A job on any other is skipped."""

    def fit(self, images: Sequence[Signal]) -> State:
        """Learn from images, without labels and regardless of their order."""
        return {}

    @abstractmethod
    def apply(self, image: Signal, state: State) -> Signal: ...


@dataclass(frozen=True)
class Transform(Component, ABC):
    """A change to an image, whose effect on the distance the invariance study measures."""

    kind = "transform"
    strengths: ClassVar[tuple[float, ...]] = ()
    """Values of its first field, weakest first, at which to draw a curve."""

    @abstractmethod
    def apply(self, image: Signal, random: np.random.Generator) -> Signal: ...
