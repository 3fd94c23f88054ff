"""PPM*, the compressor of Lan and Harvey (2005)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Batch, Compressor, Signal, param

from . import layout
lazy from .models import Snapshot, Strings, Workspace


@dataclass(frozen=True)
class PpmStar(Compressor):
    """PPM with contexts of any length. It sees copies, and goes through every pair."""

    name = "ppmstar"
    releases_gil = True
    local_order: bool = param(True, "start from the most confident context, not the longest")
    secondary_escapes: bool = param(True, "learn the odds of an escape; false is method C")
    update_exclusion: bool = param(True, "count a symbol in no context shorter than its coder")

    def reach(self) -> int:
        return 1 << 25  # the model takes 40 to 92 bytes for each symbol

    def size(self, signal: Signal) -> float:
        return float(self.prepare([signal]).sizes[0])

    def prepare(self, signals: Sequence[Signal]) -> Batch:
        """Models are too large to keep for every item, and are built again for each block."""
        workspace = Workspace(max(map(len, signals), default=0))
        sizes = [workspace.build(signal, self._options) for signal in signals]
        return Batch(np.array(sizes), list(signals))

    def pool(self, sets: Sequence[Sequence[Signal]]) -> Batch:
        sizes, models = [], []
        for joined in map(self.join, sets):
            workspace = Workspace(len(joined))
            sizes.append(workspace.build(joined, self._options))
            models.append(Snapshot(workspace.used(), joined))
        return Batch(np.array(sizes), models, sum(model.words.nbytes for model in models))

    def joint_sizes(self, xs: Batch, ys: Batch) -> Array:
        """Each x is modelled once, and its model is put back after each y."""
        pooled = isinstance(xs.state[0], Snapshot)
        texts = [model.text for model in xs.state] if pooled else xs.state
        if len({signal.itemsize for signal in [*texts, *ys.state]}) > 1:  # no one alphabet
            return super().joint_sizes(Batch(xs.sizes, texts), ys)
        strings = Strings(ys.state)
        if pooled:
            return np.array([model.sizes_after(strings) for model in xs.state])
        workspace, rows = Workspace(max(map(len, texts)) + strings.longest), []
        for x in texts:
            workspace.build(x, self._options)
            rows.append(workspace.sizes_after(workspace.used(), strings))
        return np.array(rows)

    @property
    def _options(self) -> int:
        return (
            self.local_order * layout.LOCAL_ORDER
            | self.secondary_escapes * layout.SECONDARY_ESCAPES
            | self.update_exclusion * layout.UPDATE_EXCLUSION
        )
