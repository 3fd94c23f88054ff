"""What the estimators share: their settings, their input and their model file."""

import os
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
)
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from ncdx import api
from ncdx.data.frames import is_numeric, without_labels
from ncdx.data.items import as_items
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import Dataset
from ncdx.models import model_file
from ncdx.models.fitted import FittedClassifier

DEFAULT_CLASSIFIER = "knn"


class Estimator(BaseEstimator):  # type: ignore[misc]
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

    def _settings(self, preset: Any = None) -> tuple[Preprocess, Pipeline]:
        """`preset` is a job, which supplies whatever was not given."""
        self._kept: dict[str, Any] = {}
        options = {key: value for key, value in (self.options or {}).items() if key != "read_as"}
        parts = [self.compressor, self.linearizer, self.tree, self.combiner, self.metric]
        if not preset:
            return api.settings(options, *parts)
        base = preset.pipeline
        defaults = base.compressor, base.linearizers, base.tree, base.combiner, base.metric
        parts = [
            default if part is None else part for part, default in zip(parts, defaults, strict=True)
        ]
        options = preset.preprocess.params() | base.distance.params() | options
        preprocess, pipeline = api.settings(options, *parts)
        return preprocess, replace(pipeline, image_params=base.image_params)

    def _training_items(self, X: Any, preprocess: Preprocess) -> Dataset:
        read_as = (self.options or {}).get("read_as", "auto")
        return as_items(self._objects(X, reset=True), preprocess, read_as)

    def _runtime(self) -> Runtime:
        self._kept = getattr(self, "_kept", {})
        return Runtime(api.local_engine(self.n_jobs), kept=self._kept)

    def _objects(self, X: Any, reset: bool) -> Any:
        """Check a table of numbers as scikit-learn does; anything else is a sequence of items."""
        if hasattr(X, "columns"):
            X = without_labels(X)
            if not is_numeric(X):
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


class Saved(Estimator):
    """An estimator whose `model_` is what `ncdx fit` saves."""

    model_: FittedClassifier

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `ncdx predict` reads."""
        check_is_fitted(self)
        model_file.save(self.model_.calibrate(self._runtime()), Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save` or `ncdx fit`."""
        model = model_file.load(Path(path))
        pipeline, read_as = model.pipeline, {"read_as": model.data.origin.read_as}
        self = cls(
            pipeline.compressor,
            pipeline.linearizers,
            tree=pipeline.tree,
            combiner=pipeline.combiner,
            metric=pipeline.metric,
            options=model.preprocess.params() | pipeline.distance.params() | read_as,
        )
        self._adopt(model)
        return self

    def _adopt(self, model: FittedClassifier) -> None:
        self.model_ = model

    def _queries(self, X: Any) -> Dataset:
        check_is_fitted(self)
        return as_items(
            self._objects(X, reset=False), self.model_.preprocess, like=self.model_.data
        )


def labelled(items: Dataset, labels: Any, groups: Any) -> Dataset:
    check_consistent_length(items.items, labels, groups)
    named_groups = None if groups is None else list(map(str, groups))
    return replace(items, labels=list(map(str, labels)), groups=named_groups)
