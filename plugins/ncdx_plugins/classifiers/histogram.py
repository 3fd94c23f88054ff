"""The benchmark classifier of Lan and Harvey, sections 3 and 5."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, Signal, State, param


@dataclass(frozen=True)
class Histogram(Classifier):
    """The class with the nearest mean histogram, of pixels or of a tree's symbols."""

    name = "histogram"
    needs = "symbols"
    metric: Literal["chi2", "l1"] = param("chi2", "the distance between histograms")
    bins: int | Literal["scott"] = param(
        "scott", "how many, over the training items' range", 1, 65536
    )

    def fit(self, fold: Fold) -> State:
        signals = fold.signals(fold.train)
        extents = np.array(
            [(signal.min(), signal.max(), signal.std()) for signal in signals if signal.size]
            or np.zeros((1, 3))
        )
        low, high, bins = int(extents[:, 0].min()), int(extents[:, 1].max()) + 1, self.bins
        if bins == "scott":
            # As in the paper: sigma is the items' mean deviation, and N the number of items.
            width = 3.5 * extents[:, 2].mean() * len(signals) ** (-1 / 3)
            bins = int(np.ceil((high - low) / max(1, width)))
        state = {
            "range": np.array([low, high]),
            "bins": np.array(bins),
            "classes": np.unique(fold.labels),
        }
        shares = np.array([_shares(signal, state) for signal in signals])
        return state | {
            "means": np.array(
                [shares[fold.labels == each].mean(axis=0) for each in state["classes"]]
            )
        }

    def predict(self, fold: Fold, state: State) -> Array:
        means, nearest = state["means"], []
        for signal in fold.signals(fold.test):
            shares = _shares(signal, state)
            gaps = abs(shares - means)
            if self.metric == "chi2":
                gaps = gaps**2 / np.maximum(shares + means, 1e-300)
            nearest.append(gaps.sum(axis=1).argmin())
        labels: Array = state["classes"][nearest]
        return labels


def _shares(signal: Signal, state: State) -> Array:
    (low, high), bins = state["range"], int(state["bins"])
    counts = np.bincount(signal.ravel(), minlength=1)
    bin_of = np.clip((np.arange(len(counts)) - low) * bins // (high - low), 0, bins - 1)
    return np.bincount(bin_of, counts, bins) / max(1, signal.size)
