from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array, Classifier, Fold, State


@dataclass(frozen=True)
class Mdl(Classifier):
    """One model for each class; the class whose model codes the item shortest wins."""

    name = "mdl"
    needs = "models"

    def predict(self, fold: Fold, state: State) -> Array:
        classes = np.unique(fold.labels)
        extra = fold.extra_sizes(fold.test, [fold.train[fold.labels == each] for each in classes])
        labels: Array = classes[extra.argmin(axis=1)]
        return labels
