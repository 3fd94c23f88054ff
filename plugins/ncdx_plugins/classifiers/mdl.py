from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, State


@dataclass(frozen=True)
class Mdl(Classifier):
    """One model for each class; the class whose model codes the item shortest wins."""

    name = "mdl"
    needs = "models"

    def predict(self, fold: Fold, state: State) -> Array:
        labels: Array = np.unique(fold.labels)[self.scores(fold, state).argmax(axis=1)]
        return labels

    def scores(self, fold: Fold, state: State) -> Array:
        """Minus each class's code length, as a share of their mean: long items are no surer."""
        classes = np.unique(fold.labels)
        extra = fold.extra_sizes(fold.test, [fold.train[fold.labels == each] for each in classes])
        shares: Array = extra / np.maximum(abs(extra).mean(axis=1, keepdims=True), 1e-9)
        return -shares
