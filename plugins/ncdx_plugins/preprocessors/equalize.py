from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Preprocessor, Signal, State, alphabet


@dataclass(frozen=True)
class Equalize(Preprocessor):
    """Gives every image the mean histogram of the set, which removes intensity as a cue."""

    name = "equalize"

    def fit(self, images: Sequence[Signal]) -> State:
        # Shares in fixed point, so that the sum does not depend on the order.
        total = sum((_histogram(image) << 32) // image.size for image in images)
        return {"cumulative": np.cumsum(total) / np.sum(total)}

    def apply(self, image: Signal, state: State) -> Signal:
        counts = _histogram(image)
        middle_ranks = (np.cumsum(counts) - counts / 2) / image.size
        matched: Signal = np.searchsorted(state["cumulative"], middle_ranks)[image]
        return matched.astype(image.dtype)


def _histogram(image: Signal) -> Array:
    return np.bincount(image.ravel(), minlength=alphabet(image))
