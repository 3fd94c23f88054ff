"""A dataset's labels and groups as numbers, in an order that depends on content alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncdx.digests import digest
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset

from . import duplicates
from .names import natural, some


@dataclass(frozen=True, eq=False)
class IndexedDataset:
    data: Dataset

    @cached_property
    def order(self) -> Array:
        return duplicates.content_order(self.data)

    @cached_property
    def copies(self) -> Array:
        return duplicates.copies(self.data)

    @cached_property
    def units(self) -> Array:
        """What is never split, and is resampled whole: a group, with every copy of its items."""
        return duplicates.units(self.order, self.copies, self.data.groups)

    @cached_property
    def classes(self) -> list[str]:
        if self.data.labels is None:
            raise NcdxError(
                "the data has no labels: use a folder for each class, "
                "or a manifest with a label column"
            )
        return sorted(set(self.data.labels), key=lambda label: (natural(label), label))

    @cached_property
    def labels(self) -> Array:
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers[label] for label in self.data.labels or ()])

    def require_classes(self) -> None:
        if len(self.classes) < 2:
            raise NcdxError(
                f"the data has only one class, '{self.classes[0]}'; at least two are needed"
            )

    def digest(self) -> str:
        """Of the decoded items and their labels, whatever their names and order."""
        columns = filter(None, (self.data.digests, self.data.labels))
        return digest(*(column[at] for column in columns for at in self.order))

    def notices(self) -> list[str]:
        """The loader's, and one about duplicates."""
        sets: dict[int, list[str]] = {}
        for at in np.flatnonzero(np.bincount(self.copies)[self.copies] > 1):
            sets.setdefault(self.copies[at], []).append(self.data.names[at])
        if not sets:
            return self.data.notices
        listed = some([" = ".join(names[:4]) for names in sets.values()])
        count = sum(map(len, sets.values())) - len(sets)
        what = "items, exact, re-saved or resized" if self.data.kind == "image" else "items"
        return [*self.data.notices, f"{count} duplicate {what}: {listed}"]
