"""Fit a classifier on some items and apply it to others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import require_memory
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, State

from .fold import FoldView


def check(classifier: Classifier, training_items: int) -> None:
    classifier.check(training_items)
    require_memory(
        classifier.memory(training_items),
        f"classifier={classifier.name} on {training_items:,} training items",
        "use fewer items, or classifier=knn or mdl, which hold no matrix",
    )


def candidate_spaces(prepared: PreparedItems) -> list[MetricSpace]:
    compressor = prepared.pipeline.compressor
    return (
        [MetricSpace(prepared, each) for each in compressor.candidates()]
        if compressor
        else [MetricSpace(prepared)]
    )


def fit(classifier: Classifier, candidates: Sequence[FoldView]) -> tuple[FoldView, State]:
    """Of one training fold under each candidate compressor, the best, and the fitted state.

    The first candidate is the default. Another must beat it in an inner cross-validation by more
    than the standard error of the difference, since on few items the best is often just lucky.
    """
    states = [classifier.fit(fold) for fold in candidates]
    if len(candidates) == 1:
        return _narrowed(candidates[0], states[0])
    wrong = np.array(
        [
            _held_out(classifier, *each) != each[0].labels
            for each in zip(candidates, states, strict=True)
        ],
        int,
    )
    gains = np.array([np.bincount(candidates[0].groups, wrong[0] - each) for each in wrong])
    gain = gains.sum(axis=1)
    best = int(np.argmax(np.where(gain > np.sqrt(np.sum(gains**2, axis=1)), gain, 0)))
    return _narrowed(candidates[best], states[best])


def predict(classifier: Classifier, fold: FoldView, state: State) -> Array:
    predicted = np.asarray(classifier.predict(fold, state))
    if predicted.shape != fold.test.shape or not np.isin(predicted, fold.labels).all():
        raise NcdxError(
            f"the classifier {classifier.name} must give one training class for each test item"
        )
    return predicted


def _narrowed(fold: FoldView, state: State) -> tuple[FoldView, State]:
    """The fold with only what the classifier still needs."""
    if "kept_parts" in state:
        fold = fold.with_parts(state["kept_parts"].tolist())
    if "kept_items" in state:
        fold = fold.among(state["kept_items"])
    return fold, state


def _held_out(classifier: Classifier, fold: FoldView, state: State) -> Array:
    """Each training item's class, as predicted without it."""
    if "held_out" in state:
        return state["held_out"]
    if classifier.needs == "neighbours" and not fold.shortlist:
        fold.distances(fold.train, fold.train)
    predicted = fold.labels.copy()
    for known, held in fold.inner_splits(5):
        inner, inner_state = fit(classifier, [fold.among(known)])
        predicted[held] = predict(classifier, replace(inner, test=fold.train[held]), inner_state)
    return predicted
