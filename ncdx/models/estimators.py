"""scikit-learn estimators. X is a sequence of items, or a 2-D array whose rows are strings."""

import os
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ncdx import api
from ncdx.data.frames import is_numeric
from ncdx.data.items import as_items
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import Array, Dataset, State

from . import model_file
from .fitted import FittedClassifier


class _Estimator(BaseEstimator):  # type: ignore[misc]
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
    ) -> None:
        self.compressor = compressor
        self.linearizer = linearizer
        self.tree = tree
        self.combiner = combiner
        self.metric = metric
        self.options = options
        self.n_jobs = n_jobs

    def set_params(self, **params: Any) -> Self:
        """`compressor__order=3` reaches into a component, as it would into an estimator."""
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key, value in params.items():
            kind, nested, name = key.partition("__")
            if nested:
                current = api.component(kind, self.get_params().get(kind))
                if current is None:
                    raise ValueError(f"name the {kind} before setting {key}")
                setattr(self, kind, type(current).of(**{**current.params(), name: value}))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_kept"}

    def _settings(self) -> tuple[Preprocess, Pipeline]:
        self._kept: dict[str, Any] = {}
        options = {key: value for key, value in (self.options or {}).items() if key != "read_as"}
        parts = self.compressor, self.linearizer, self.tree, self.combiner, self.metric
        return api.settings(*parts, options)

    def _training_items(self, X: Any, preprocess: Preprocess) -> Dataset:
        read_as = (self.options or {}).get("read_as", "auto")
        return as_items(self._objects(X, reset=True), preprocess, read_as)

    def _runtime(self) -> Runtime:
        self._kept = getattr(self, "_kept", {})
        return Runtime(api.local_engine(self.n_jobs), kept=self._kept)

    def _objects(self, X: Any, reset: bool) -> Any:
        """Check a table of numbers as scikit-learn does; anything else is a sequence of items."""
        if hasattr(X, "columns") and not is_numeric(X):
            return X
        if hasattr(X, "__array__") and not hasattr(X, "columns"):
            X = np.asarray(X)
        cells = np.asarray(X) if hasattr(X, "shape") and not issparse(X) else None
        of_objects = (
            cells is not None and cells.size and not isinstance(cells.flat[0], Number | np.bool_)
        )
        if cells is not None and of_objects and cells.shape[1:] in ((), (1,)):
            return list(cells.ravel())
        if issparse(X) or (cells is not None and cells.ndim < 3):
            return validate_data(self, X, reset=reset, dtype="numeric")
        return X


class NCDClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classifies items by compression distance.

    Components are names or objects from `ncdx.create`; `options` are the keyword options of
    `ncdx.pairwise_distances`, such as `{"color": True}`.
    """

    def __init__(
        self,
        compressor: Any = None,
        linearizer: Any = None,
        classifier: Any = "knn",
        *,
        tree: Any = None,
        combiner: Any = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
        seed: int = 0,
    ) -> None:
        super().__init__(
            compressor,
            linearizer,
            tree=tree,
            combiner=combiner,
            metric=metric,
            options=options,
            n_jobs=n_jobs,
        )
        self.classifier = classifier
        self.seed = seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # a row of two real numbers has nothing to compress
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` keeps items together in the classifier's inner splits."""
        if y is None:
            raise ValueError("NCDClassifier requires y to be passed, but the target y is None")
        preprocess, pipeline = self._settings()
        fitted: State = {}
        items = self._training_items(X, preprocess)
        y = column_or_1d(y, warn=True)
        check_consistent_length(items.items, y, groups)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if not self.classes_.dtype.hasobject:
            fitted["classes"] = self.classes_
        data = replace(
            items,
            labels=list(map(str, y)),
            groups=None if groups is None else list(map(str, groups)),
        )
        classifier = api.component("classifier", self.classifier)
        self.model_ = FittedClassifier(
            preprocess, pipeline, classifier, self.seed, data, fitted
        ).fit(self._runtime())
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        items = as_items(
            self._objects(X, reset=False), self.model_.preprocess, like=self.model_.data
        )
        number = {str(label): at for at, label in enumerate(self.classes_)}
        labels: Array = self.classes_[
            [number[label] for label in self.model_.predict(items, self._runtime())]
        ]
        return labels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `ncdx predict` reads."""
        check_is_fitted(self)
        model_file.save(self.model_, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save` or `ncdx fit`."""
        model = model_file.load(Path(path))
        pipeline, options = (
            model.pipeline,
            model.preprocess.params() | model.pipeline.distance.params(),
        )
        self = cls(
            pipeline.compressor,
            pipeline.linearizers,
            model.classifier,
            tree=pipeline.tree,
            combiner=pipeline.combiner,
            metric=pipeline.metric,
            options=options,
            seed=model.seed,
        )
        self.model_ = model
        self.classes_ = model.fitted.get("classes", np.unique(model.indexed.classes))
        return self


class NCDTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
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
