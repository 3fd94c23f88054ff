"""scikit-learn estimators. X is a sequence of items, or a 2-D array whose rows are series."""

import os
from dataclasses import replace
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from scipy.special import log_softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    OutlierMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ncdx import api
from ncdx.data.frames import is_numeric, without_labels
from ncdx.data.items import as_items
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset, State
from ncdx.models import calibration, model_file, novelty
from ncdx.models.fitted import FittedClassifier
from ncdx.registry import create

_CLASSIFIER = "knn"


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


class _Saved(_Estimator):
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


def _has_scores(estimator: "NCDClassifier") -> bool:
    model = getattr(estimator, "model_", None)
    return calibration.gives_scores(model.classifier if model else estimator._classifier())


class NCDClassifier(ClassifierMixin, _Saved):  # type: ignore[misc]
    """Classifies items by compression distance.

    Components are names or objects from `ncdx.create`; `options` are the keyword options of
    `ncdx.pairwise_distances`, such as `{"color": False}`. `preset`, such as "best", names what
    `experiment=` would, and supplies each part that is left at its default.
    """

    def __init__(
        self,
        compressor: Any = None,
        linearizer: Any = None,
        classifier: Any = _CLASSIFIER,
        *,
        tree: Any = None,
        combiner: Any = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        n_jobs: int | None = -1,
        seed: int = 0,
        preset: str | None = None,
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
        self.preset = preset

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # a row of two real numbers has nothing to compress
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` keeps items together in the classifier's inner splits."""
        if y is None:
            raise ValueError("NCDClassifier requires y to be passed, but the target y is None")
        preprocess, pipeline = self._settings(self._preset_job())
        fitted: State = {}
        items = self._training_items(X, preprocess)
        y = column_or_1d(y, warn=True)
        data = _labelled(items, y, groups)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if not self.classes_.dtype.hasobject:
            fitted["classes"] = self.classes_
        model = FittedClassifier(preprocess, pipeline, self._classifier(), self.seed, data, fitted)
        self.model_ = model.fit(self._runtime())
        return self

    def predict(self, X: Any) -> Array:
        queries = self._queries(X)
        labels: Array = self.classes_[np.argsort(self._columns())][
            self.model_.predict(queries, self._runtime())
        ]
        return labels

    @available_if(_has_scores)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Calibrated on training items that were held out, when first asked for."""
        queries = self._queries(X)
        return self.model_.probabilities(queries, self._runtime())[:, self._columns()]

    @available_if(_has_scores)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """The log of each class's probability; of two classes, the log odds of the second."""
        queries = self._queries(X)
        scores = self.model_.log_odds(queries, self._runtime())[:, self._columns()]
        if len(self.classes_) == 2:
            return np.asarray(scores[:, 1] - scores[:, 0])
        return np.asarray(log_softmax(scores, axis=1))

    def score_samples(self, X: Any) -> Array:
        """Each item's familiarity: below r for a share r of the items of the known classes."""
        queries = self._queries(X)
        return self.model_.familiarity(queries, self._runtime())

    def _adopt(self, model: FittedClassifier) -> None:
        self.model_, self.classifier, self.seed = model, model.classifier, model.seed
        self.classes_ = model.fitted.get("classes", np.unique(model.indexed.classes))

    def _columns(self) -> Array:
        """The model's number for each of `classes_`. It sorts names as a person would."""
        numbers = {label: number for number, label in enumerate(self.model_.indexed.classes)}
        return np.array([numbers[str(label)] for label in self.classes_])

    def _classifier(self) -> Any:
        job = self._preset_job()
        is_default = isinstance(self.classifier, str) and self.classifier == _CLASSIFIER
        return (
            job.classifier if job and is_default else api.component("classifier", self.classifier)
        )

    def _preset_job(self) -> Any:
        return self.preset and _preset_job(self.preset)


class NCDOutlierDetector(OutlierMixin, _Saved):  # type: ignore[misc]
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
        data = _labelled(items, ["known"] * len(items), groups)
        model = FittedClassifier(preprocess, pipeline, create("classifier", _CLASSIFIER), 0, data)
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


def _labelled(items: Dataset, labels: Any, groups: Any) -> Dataset:
    check_consistent_length(items.items, labels, groups)
    named_groups = None if groups is None else list(map(str, groups))
    return replace(items, labels=list(map(str, labels)), groups=named_groups)


@cache
def _preset_job(preset: str) -> Any:
    from ncdx.config.commands import all_settings

    axes = "experiment preprocess metric compressor linearizer tree combiner distance classifier"
    settings, *others = all_settings([f"experiment={preset}"], axes.split())
    if others:
        raise NcdxError(f"the preset {preset} has several jobs, and an estimator is one")
    return settings.job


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
