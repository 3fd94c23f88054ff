"""File formats."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from .arrays import Array, ItemKind
from .component import Component
from .data import Dataset


@dataclass(frozen=True)
class Reader(Component, ABC):
    """Reads the files that end in one of its `suffixes`. Only `read` is required."""

    kind = "reader"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """In lower case, such as ".dcm" or ".nii.gz". Of several readers, the longest match wins."""
    gives: ClassVar[ItemKind] = "bytes"

    @classmethod
    def for_rules(cls, rules: int) -> Self | None:
        """The reader as it was under a version of `preprocess.rules`, which saved models keep."""
        return cls() if rules > 1 else None

    def matches(self, path: Path) -> int:
        """How many characters at the end of the file's name mark it as this reader's."""
        name = path.name.lower()
        if not name.endswith(tuple(self.suffixes)):
            return 0
        return max(len(suffix) for suffix in self.suffixes if name.endswith(suffix))

    def recognises(self, head: bytes) -> bool:
        """Whether a file whose name no reader matches is of this format, from how it starts."""
        return False

    def item_kind(self, path: Path) -> ItemKind:
        """Override it if files of this format differ in kind. It should read little."""
        return self.gives

    @abstractmethod
    def read(self, path: Path) -> Array:
        """The whole file as one item: an image or a series of any numbers, or a string of bytes."""

    def read_reduced(
        self, path: Path, side_needed: Callable[[tuple[int, int]], int]
    ) -> tuple[Array, tuple[int, int]] | None:
        """A large image, decoded smaller if that is quicker, and its full height and width.

        `side_needed` gives, for the full height and width, the least that the longer side may be.
        """
        return None

    def is_collection(self, path: Path) -> bool:
        """Whether the file can only be several items, as a stack of images is."""
        return False

    def records(self, path: Path) -> Dataset | None:
        """The items in the file, for when it is a dataset of its own; None if it is one item."""
        return None

    def companions(self, path: Path) -> list[Path]:
        """Any other files that `records` reads, so that no output replaces them."""
        return []

    def example(self, folder: Path) -> Path | None:
        """Write a small file of this format in `folder`, for `ncdx plugins check` to read."""
        return None
