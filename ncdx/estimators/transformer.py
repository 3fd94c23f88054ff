"""Distances as features."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from ncdx import api
from ncdx.data.items import as_items
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import Array

from .base import Estimator


class NCDTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Turns items into their distances to the training items, for `metric="precomputed"`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.preprocess_, pipeline = self._settings()
        items = self._training_items(X, self.preprocess_)
        self.prepared_ = PreparedItems(pipeline.resolved(items.kind), items, Runtime())
        self.prepared_.signals()
        self._n_features_out = len(items)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        items = as_items(self._objects(X, reset=False), self.preprocess_, like=self.prepared_.data)
        return self._clipped(api.distances_to(self.prepared_, items, self._runtime()))

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        prepared = self.fit(X).prepared_
        return self._clipped(MetricSpace(prepared, runtime=self._runtime()).matrix())

    @staticmethod
    def _clipped(distances: Array) -> Array:
        """scikit-learn refuses negative distances, which a real compressor can give."""
        clipped: Array = np.maximum(distances, 0)
        return clipped
