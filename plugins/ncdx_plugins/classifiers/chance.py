from dataclasses import dataclass

import numpy as np

from ncdx.digests import digest
from ncdx.interfaces import Array, Classifier, Fold, State


@dataclass(frozen=True)
class Random(Classifier):
    """Guesses a training class uniformly."""

    name = "random"
    needs = "labels"

    def predict(self, fold: Fold, state: State) -> Array:
        classes = np.unique(fold.labels)
        # Drawn from the seed and the item, so that a guess does not depend on the batch.
        draws = [
            int(digest(str(fold.seed), signal), 16) % len(classes)
            for signal in fold.signals(fold.test)
        ]
        guesses: Array = classes[draws]
        return guesses
