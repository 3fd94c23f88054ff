"""A fitted classifier, with all that it needs to label new items."""

import logging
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

from . import calibration, novelty, training
from .fold import FoldView

log = logging.getLogger(__name__)
_DISTANCE_NEEDS = ("neighbours", "distances", "models")


@dataclass(frozen=True)
class Assessment:
    """All that a model can say of some items. A part that its classifier cannot give is None."""

    predicted: Array
    """Class numbers."""
    probabilities: Array | None
    nearest: Array | None
    """The number of the nearest training item of the predicted class."""
    familiarity: Array | None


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
    confidence: State = field(default_factory=dict)
    """What probabilities and familiarity need. Each part is fitted when it is first asked for."""
    units: Array | None = None
    """Each item's group, with its copies."""
    _prepared: PreparedItems | None = field(default=None, init=False, repr=False)
    _indexed: IndexedDataset | None = field(default=None, init=False, repr=False)

    def fit(self, runtime: Runtime) -> Self:
        """Fit the classifier. What `fitted` already holds is kept, and so are cached sizes."""
        training.check(self.classifier, len(self.data))
        self.pipeline = self.pipeline.resolved(self.data.kind, self.classifier.needs)
        self._prepared, self.confidence = None, {}
        self.order, self.units = self.indexed.order, self.indexed.units
        prepared = self._training_items(runtime)
        prepared.signals()
        fold, self.state = training.fit(
            self.classifier, list(map(self._fold, training.candidate_spaces(prepared)))
        )
        if self.pipeline.compressor:
            fold.space.check()
            self.pipeline = prepared.pipeline = replace(
                self.pipeline, compressor=fold.space.compressor
            )
        if self.classifier.needs == "distances":  # they are all at hand now
            self.confidence["distances"] = novelty.usual_distances(fold)
        if len(fold.train) < len(self.data):  # the classifier has no more use for the others
            log.warning(
                "the model keeps %d of the %d items, so more cannot be added to it later",
                len(fold.train),
                len(self.data),
            )
            self.data, self.units = self.data.take(fold.train.tolist()), fold.groups
            self.order, self._prepared, self._indexed = np.arange(len(self.data)), None, None
        return self

    def with_more(self, data: Dataset) -> FittedClassifier:
        """An unfitted model of these items too, with the same settings and label-free state."""
        if "kept_items" in self.state:
            raise NcdxError("the model kept only some of its items: fit it again on all of them")
        parts = [self.data, data]
        if any(part.groups for part in parts):
            parts = [replace(part, groups=part.groups or part.names) for part in parts]
        fitted = {key: value for key, value in self.fitted.items() if key != "classes"}
        return replace(self, data=Dataset.concatenate(parts), fitted=fitted)

    def predict(self, queries: Dataset, runtime: Runtime) -> Array:
        """The class number of each preprocessed item. None depends on the others."""
        return training.predict(self.classifier, self._testing(queries, runtime), self.state)

    def probabilities(self, queries: Dataset, runtime: Runtime) -> Array:
        return calibration.probabilities(self.log_odds(queries, runtime), 1)

    def log_odds(self, queries: Dataset, runtime: Runtime) -> Array:
        """The scores on the scale of `probabilities`, whose logarithms they are up to a shift."""
        scores = self._scores(self._testing(queries, runtime))
        return scores * self._sharpness(self._training(runtime))

    def familiarity(self, queries: Dataset, runtime: Runtime, but_copies: bool = False) -> Array:
        """With `but_copies`, a training item is judged by the other training items."""
        fold = self._testing(queries, runtime)
        nearest, second = fold.neighbours(fold.test, 2)[1].T
        distances = np.where(nearest == 0, second, nearest) if but_copies else nearest
        return novelty.familiarity(distances, self._usual_distances(self._training(runtime)))

    def assess(self, queries: Dataset, runtime: Runtime) -> Assessment:
        fold, known, chances = self._testing(queries, runtime), self._training(runtime), None
        if calibration.gives_scores(self.classifier):
            scores = self._scores(fold)
            predicted = scores.argmax(axis=1)
            chances = calibration.probabilities(scores, self._sharpness(known))
        else:
            predicted = training.predict(self.classifier, fold, self.state)
        if not self.has_distances:
            return Assessment(predicted, chances, None, None)
        positions, distances = (each[:, 0] for each in fold.neighbours(fold.test, 1))
        nearest = fold.train[positions]
        for label in np.unique(predicted[fold.labels[positions] != predicted]):
            rows, members = np.flatnonzero(predicted == label), fold.train[fold.labels == label]
            nearest[rows] = members[fold.space.nearest(fold.test[rows], members, 1)[0][:, 0]]
        familiarity = novelty.familiarity(distances, self._usual_distances(known))
        return Assessment(predicted, chances, nearest, familiarity)

    def calibrate(self, runtime: Runtime) -> Self:
        """Fit all of `confidence` now, so that a saved model need not."""
        known = self._training(runtime)  # one for both, which measure the same pairs
        if calibration.gives_scores(self.classifier):
            self._sharpness(known)
        if self.has_distances:
            self._usual_distances(known)
        return self

    @property
    def has_distances(self) -> bool:
        return self.classifier.needs in _DISTANCE_NEEDS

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
        if self.units is None:
            self.units = self.indexed.units
        labels, units = self.indexed.labels[self.order], self.units[self.order]
        return FoldView(space, self.order, labels, units, self.seed)

    def _training(self, runtime: Runtime) -> FoldView:
        return self._fold(MetricSpace(self._training_items(runtime), runtime=runtime))

    def _testing(self, queries: Dataset, runtime: Runtime) -> FoldView:
        space = MetricSpace(self._training_items(runtime).extended(queries), runtime=runtime)
        return replace(self._fold(space), test=len(self.data) + np.arange(len(queries)))

    def _scores(self, fold: FoldView) -> Array:
        scores = calibration.checked_scores(self.classifier, fold, self.state)
        if scores is None:
            raise NcdxError(f"the classifier {self.classifier.name} gives no scores")
        return scores

    def _sharpness(self, known: FoldView) -> float:
        if "sharpness" not in self.confidence:
            fitted = calibration.fit_sharpness(self.classifier, known, self.state)
            self.confidence["sharpness"] = np.array(fitted)
        return float(self.confidence["sharpness"])

    def _usual_distances(self, known: FoldView) -> Array:
        if not self.has_distances:
            raise NcdxError(f"the classifier {self.classifier.name} measures no distances")
        if "distances" not in self.confidence:
            self.confidence["distances"] = novelty.usual_distances(known)
        return self.confidence["distances"]
