"""A fitted classifier, with all that it needs to label new items."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ncdx.data.preprocess import Preprocess
from ncdx.distance.method import Method
from ncdx.distance.runtime import Runtime
from ncdx.distance.space import Space
from ncdx.distance.views import Views, are_images
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, Dataset, Signal, State
from ncdx.studies import learning
from ncdx.studies.learning import FoldView
from ncdx.studies.population import Population


@dataclass(eq=False)
class Model:
    """NCD compares items, so a model holds its training items themselves."""

    preprocess: Preprocess
    method: Method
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
    _views: Views | None = field(default=None, init=False, repr=False)
    _population: Population | None = field(default=None, init=False, repr=False)

    def fit(self, runtime: Runtime) -> Self:
        """Fit the classifier. What `fitted` already holds is kept, and so are cached sizes."""
        learning.check(self.classifier, len(self.data))
        self.method = self.method.resolved(are_images(self.data.items), self.classifier.needs)
        self._views, self._population = None, Population(self.data)
        self.order, views = self._population.order, self._training_views(runtime)
        views.signals()
        fold, self.state = learning.fit(
            self.classifier, list(map(self._fold, learning.candidate_spaces(views)))
        )
        if self.method.compressor:
            fold.space.check()
            self.method = views.method = replace(self.method, compressor=fold.space.compressor)
        return self

    def with_more(self, data: Dataset) -> "Model":
        """An unfitted model of these items too, with the same settings and label-free state."""
        if data.labels is None:
            raise NcdxError("the new items have no labels: use a folder for each class, or --label")
        parts = [self.data, data]
        if any(part.groups for part in parts):
            parts = [replace(part, groups=part.groups or part.names) for part in parts]
        fitted = {key: value for key, value in self.fitted.items() if key != "classes"}
        return replace(self, data=Dataset.concatenate(parts), fitted=fitted)

    def predict(
        self, items: Sequence[Signal], runtime: Runtime, masks: Sequence[Array] | None = None
    ) -> list[str]:
        """The label of each preprocessed item. None depends on the others."""
        space = Space(self._training_views(runtime).extended(items, masks), runtime=runtime)
        fold = replace(self._fold(space), test=len(self.data) + np.arange(len(items)))
        return [
            self.population.classes[number]
            for number in learning.predict(self.classifier, fold, self.state)
        ]

    @property
    def population(self) -> Population:
        self._population = self._population or Population(self.data)
        return self._population

    def _training_views(self, runtime: Runtime) -> Views:
        if self._views is None:
            means = replace(runtime, kept=None)
            self._views = Views(
                self.method, self.data.items, means, masks=self.data.masks, fitted=self.fitted
            )
        return self._views

    def _fold(self, space: Space) -> FoldView:
        labels, units = self.population.labels, self.population.units
        return FoldView(space, self.order, labels[self.order], units[self.order], self.seed)
