"""From a classifier's scores to probabilities, calibrated on training items that it did not see."""

import math
from dataclasses import replace

import numpy as np

from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Classifier, State

from .fold import FoldView

SAMPLE = 300
"""How many training items are held out, so that the cost grows no faster than the training set."""
_INNER_SPLITS = 5
_FIRST_GUESS, _SEARCH_RANGE, _MOST_STEPS, _TOLERANCE = 2.0, 12.0, 60, 1e-3


def checked_scores(classifier: Classifier, fold: FoldView, state: State) -> Array | None:
    """A row for each test item and a column for each training class; None if it gives none."""
    scores = classifier.scores(fold, state) if gives_scores(classifier) else None
    if scores is None:
        return None
    scores = np.asarray(scores, float)
    if scores.shape != (len(fold.test), len(np.unique(fold.labels))) or np.isnan(scores).any():
        raise NcdxError(f"the classifier {classifier.name} must score each class for each item")
    return scores


def gives_scores(classifier: Classifier) -> bool:
    """Not if a subclass has a `predict` of its own, which its parent's scores know nothing of."""
    for each in type(classifier).__mro__:
        if "scores" in vars(each) or "predict" in vars(each):
            return "scores" in vars(each) and each is not Classifier
    return False


def probabilities(scores: Array, sharpness: float) -> Array:
    """The softmax, so that the highest score stays the likeliest class."""
    weights = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares


def sampled(fold: FoldView, sample: int = SAMPLE) -> Array:
    """Positions in `train`. That is in an order that depends on content alone."""
    shuffled = np.random.default_rng(fold.seed).permutation(len(fold.train))
    return np.sort(shuffled[:sample])


def fit_sharpness(
    classifier: Classifier, fold: FoldView, state: State, sample: int = SAMPLE
) -> float:
    """The factor on the scores that makes held-out predictions as sure as they are right."""
    classes, labels = np.unique(fold.labels, return_inverse=True)
    if len(classes) < 2:
        return 1.0
    truth, scores = _held_out_scores(classifier, fold, state, sample)
    # An item that is alone in its class says nothing about how sure a right answer can be.
    class_groups = np.bincount(np.unique(fold.groups * len(classes) + labels) % len(classes))
    telling = class_groups[truth] > 1
    gaps = scores.max(axis=1, keepdims=True) - scores
    usual_gap = float(np.mean(gaps[np.isfinite(gaps)])) if len(truth) else 0
    if usual_gap <= 0:
        return 1.0
    if not telling.any():
        return 1 / usual_gap
    return _matching_sharpness(gaps[telling] / usual_gap, truth[telling]) / usual_gap


def _matching_sharpness(gaps: Array, labels: Array) -> float:
    """By Newton's method on the sharpness's logarithm, bisecting where a step would overshoot."""
    # Laplace's rule of succession keeps a flawless sample from giving certainty.
    accuracy = (np.sum(gaps.argmin(axis=1) == labels) + 1) / (len(labels) + 2)
    gaps = gaps.astype(np.float32)  # whose exponentials are several times quicker
    finite_gaps = np.where(np.isfinite(gaps), gaps, 0)
    low, at, high = -_SEARCH_RANGE, _FIRST_GUESS, _SEARCH_RANGE
    for _ in range(_MOST_STEPS):
        sharpness = math.exp(at)
        odds = np.exp(-sharpness * gaps)
        confidences = 1 / odds.sum(axis=1)
        excess = accuracy - confidences.mean(dtype=float)
        slope = sharpness * float(np.mean(confidences**2 * np.vecdot(odds, finite_gaps)))
        low, high = (at, high) if excess > 0 else (low, at)
        is_safe = abs(excess) < slope * (high - low)
        step = excess / slope if is_safe else (low + high) / 2 - at
        at += step
        if abs(step) < _TOLERANCE:
            break
    return float(np.exp(at))


def _held_out_scores(
    classifier: Classifier, fold: FoldView, state: State, sample: int
) -> tuple[Array, Array]:
    """Some training items' classes, and their scores from a fit that saw none of their group."""
    classes, numbers = np.unique(fold.labels, return_inverse=True)
    if "held_out_scores" in state:
        labels = state.get("held_out_labels", fold.labels)
        return np.searchsorted(classes, labels), state["held_out_scores"]
    chosen = sampled(fold, sample)
    if classifier.needs == "neighbours":  # a training item is never given its own group
        return numbers[chosen], np.asarray(
            classifier.scores(replace(fold, test=fold.train[chosen]), state)
        )
    positions, rows = [np.empty(0, int)], [np.empty((0, len(classes)))]
    for known, held in fold.inner_splits(_INNER_SPLITS):
        held = held[: sample - sum(map(len, positions))]
        if not len(held):
            break
        inner = replace(
            fold, train=fold.train[known], labels=fold.labels[known], groups=fold.groups[known]
        )
        scores = np.full((len(held), len(classes)), -np.inf)
        seen = np.searchsorted(classes, np.unique(inner.labels))
        scores[:, seen] = classifier.scores(
            replace(inner, test=fold.train[held]), classifier.fit(inner)
        )
        positions.append(held)
        rows.append(scores)
    return numbers[np.concatenate(positions)], np.concatenate(rows)
