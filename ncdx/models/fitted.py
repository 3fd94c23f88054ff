"""A fitted classifier, with all that it needs to label new items."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, Dataset, State

from . import training
from .fold import FoldView


@dataclass(eq=False)
class FittedClassifier:
    """NCD compares items, so a model holds its training items themselves."""

    preprocess: Preprocess
    pipeline: Pipeline
    classifier: Classifier
    seed: int
    data: Dataset
    """The training items, preprocessed."""
    fitted: State = field(default_factory=dict)
    """What was fitted without labels."""
    state: State = field(default_factory=dict)
    """The classifier's own."""
    order: Array = field(default_factory=lambda: np.empty(0, int))
    """The order in which the classifier was shown the items."""
    _prepared: PreparedItems | None = field(default=None, init=False, repr=False)
    _indexed: IndexedDataset | None = field(default=None, init=False, repr=False)

    def fit(self, runtime: Runtime) -> Self:
        """Fit the classifier. What `fitted` already holds is kept, and so are cached sizes."""
        training.check(self.classifier, len(self.data))
        self.pipeline = self.pipeline.resolved(self.data.kind, self.classifier.needs)
        self._prepared, self._indexed = None, IndexedDataset(self.data)
        self.order, prepared = self._indexed.order, self._training_items(runtime)
        prepared.signals()
        fold, self.state = training.fit(
            self.classifier, list(map(self._fold, training.candidate_spaces(prepared)))
        )
        if self.pipeline.compressor:
            fold.space.check()
            self.pipeline = prepared.pipeline = replace(
                self.pipeline, compressor=fold.space.compressor
            )
        return self

    def with_more(self, data: Dataset) -> "FittedClassifier":
        """An unfitted model of these items too, with the same settings and label-free state."""
        if data.labels is None:
            raise NcdxError("the new items have no labels: use a folder for each class, or --label")
        parts = [self.data, data]
        if any(part.groups for part in parts):
            parts = [replace(part, groups=part.groups or part.names) for part in parts]
        fitted = {key: value for key, value in self.fitted.items() if key != "classes"}
        return replace(self, data=Dataset.concatenate(parts), fitted=fitted)

    def predict(self, queries: Dataset, runtime: Runtime) -> list[str]:
        """The label of each preprocessed item. None depends on the others."""
        space = MetricSpace(self._training_items(runtime).extended(queries), runtime=runtime)
        fold = replace(self._fold(space), test=len(self.data) + np.arange(len(queries)))
        return [
            self.indexed.classes[number]
            for number in training.predict(self.classifier, fold, self.state)
        ]

    @property
    def indexed(self) -> IndexedDataset:
        self._indexed = self._indexed or IndexedDataset(self.data)
        return self._indexed

    def _training_items(self, runtime: Runtime) -> PreparedItems:
        if self._prepared is None:
            means = replace(runtime, kept=None)
            self._prepared = PreparedItems(self.pipeline, self.data, means, fitted=self.fitted)
        return self._prepared

    def _fold(self, space: MetricSpace) -> FoldView:
        labels, units = self.indexed.labels, self.indexed.units
        return FoldView(space, self.order, labels[self.order], units[self.order], self.seed)
