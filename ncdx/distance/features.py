"""Distances by a metric's own features, with no compressor."""

import numpy as np

from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Metric

from .signals import Signals, same_content

_BATCH_NUMBERS = 20_000_000
_MATCHED_BATCH = 32


class FeatureMeasure:
    """Its signals are feature vectors."""

    def __init__(self, metric: Metric, runtime: Runtime) -> None:
        self.metric, self.runtime = metric, runtime

    def block(self, xs: Signals, ys: Signals) -> Array:
        step = max(1, _BATCH_NUMBERS // max(1, xs.items[0].size))
        distances = np.empty((len(xs), len(ys)))
        for top in range(0, len(xs), step):
            rows = np.array(xs.items[top : top + step])
            for left in range(0, len(ys), step):
                columns = np.array(ys.items[left : left + step])
                distances[top : top + step, left : left + step] = self._between(rows, columns)
        distances[same_content(xs.digests, ys.digests)] = 0
        self.runtime.computed_pairs += distances.size
        return distances

    def matched(self, xs: Signals, ys: Signals) -> Array:
        """The distance from each x to its own y."""
        batches = [slice(at, at + _MATCHED_BATCH) for at in range(0, len(xs), _MATCHED_BATCH)]
        blocks = [self._between(np.array(xs.items[at]), np.array(ys.items[at])) for at in batches]
        return np.concatenate([block.diagonal() for block in blocks])

    def _between(self, rows: Array, columns: Array) -> Array:
        distances = np.asarray(self.metric.distances(rows, columns), float)
        if distances.shape != (len(rows), len(columns)) or not np.isfinite(distances).all():
            raise NcdxError(f"the metric {self.metric.name} must give a number for each pair")
        return distances
