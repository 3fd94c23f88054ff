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
    _, firsts, numbers = np.unique(digests(data.items), return_index=True, return_inverse=True)
    if data.kind != "image":
        return numbers
    groups = resaved_groups([data.items[at] for at in firsts])
    return np.unique(groups, return_inverse=True)[1][numbers]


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
