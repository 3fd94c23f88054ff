from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Combiner, Signal


@dataclass(frozen=True)
class Concat(Combiner):
    """x, then y."""

    name = "concat"
    sequential = True

    def combine(self, x: Signal, y: Signal) -> Signal:
        return np.concatenate([x, y])
