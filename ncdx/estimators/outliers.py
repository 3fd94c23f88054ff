"""Items that are unlike all that were seen."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    OutlierMixin,
)

from ncdx.interfaces import Array
from ncdx.models import novelty
from ncdx.models.fitted import FittedClassifier
from ncdx.registry import create

from .base import DEFAULT_CLASSIFIER, Saved, labelled


class NCDOutlierDetector(OutlierMixin, Saved):  # type: ignore[misc]
    """Tells items that are unlike all that it was fitted on: -1 for those, and 1 for the rest.

    About a share `false_alarms` of the items of the training items' source get -1 too.
    """

    def __init__(
        self,
        compressor: Any = None,
        linearizer: Any = None,
        *,
        tree: Any = None,
        combiner: Any = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
        false_alarms: float = novelty.FALSE_ALARMS,
    ) -> None:
        parts = {"tree": tree, "combiner": combiner, "metric": metric}
        super().__init__(compressor, linearizer, **parts, options=options, n_jobs=n_jobs)
        self.false_alarms = false_alarms

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` are items that are more alike than a new item would be to any of them."""
        preprocess, pipeline = self._settings()
        items = self._training_items(X, preprocess)
        data = labelled(items, ["known"] * len(items), groups)
        nearest = create("classifier", DEFAULT_CLASSIFIER)
        model = FittedClassifier(preprocess, pipeline, nearest, 0, data)
        self._adopt(model.fit(self._runtime()))
        return self

    def score_samples(self, X: Any) -> Array:
        """Each item's familiarity, from 0 to 1. A training item is judged by the others."""
        queries = self._queries(X)
        return self.model_.familiarity(queries, self._runtime(), but_copies=True)

    def decision_function(self, X: Any) -> Array:
        return np.asarray(self.score_samples(X) - self.offset_)

    def predict(self, X: Any) -> Array:
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _adopt(self, model: FittedClassifier) -> None:
        self.offset_ = novelty.check_rate(self.false_alarms, "false_alarms")
        self.model_ = model
