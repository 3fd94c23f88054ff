"""Which items belong together: the user's groups, and copies of the same content."""

from collections.abc import Sequence

import numpy as np

from ncdx.digests import digests
from ncdx.interfaces import Array, Dataset

from .resaved import resaved_groups


def content_order(data: Dataset) -> Array:
    """The items in an order that does not depend on file names. Copies go by label, then name."""
    keys = data.names, data.labels or data.names, data.digests or digests(data.items)
    return np.lexsort([np.asarray(key) for key in keys])


def copies(data: Dataset) -> Array:
    """A number for each item, equal for copies: the same item, or an image re-saved or resized."""
    numbers = np.unique(digests(data.items), return_inverse=True)[1]
    if data.kind != "image":
        return numbers
    # Judged as they were read, so that a sweep over sizes has the same folds in every job.
    pictures = data.previews or data.items
    contents = digests(pictures) if data.previews else numbers
    _, firsts, distinct = np.unique(contents, return_index=True, return_inverse=True)
    groups = resaved_groups([pictures[at] for at in firsts])[distinct]
    return units(np.argsort(numbers), numbers, groups)


def units(order: Array, *keys: Sequence[str] | Array | None) -> Array:
    """Number the sets of items that any key links, by their first member in `order`."""
    lowest = np.argsort(order)
    codes = [np.unique(key, return_inverse=True)[1] for key in keys if key is not None]
    while True:
        before = lowest
        for code in codes:
            least = np.full(len(order), len(order))
            np.minimum.at(least, code, lowest)
            lowest = least[code]
        if np.array_equal(before, lowest):
            return np.unique(lowest, return_inverse=True)[1]
