from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Combiner, Signal, param


@dataclass(frozen=True)
class Interleave(Combiner):
    """A block of x, a block of y, and so on; then the rest of the longer."""

    name = "interleave"
    block: int = param(1, "symbols taken from each in turn", 1)

    def combine(self, x: Signal, y: Signal) -> Signal:
        whole = min(len(x), len(y)) // self.block * self.block
        turns = np.stack([each[:whole].reshape(-1, self.block) for each in (x, y)], axis=1)
        last = whole + self.block
        return np.concatenate([turns.ravel(), x[whole:last], y[whole:last], x[last:], y[last:]])
