"""Least-squares machines on a given kernel: all classes, and all that is held out, in one solve."""

import numpy as np

from ncdx.interfaces import Array, Fold, State

PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)


def centred(kernel: Array) -> Array:
    by_column = kernel - kernel.mean(axis=0)
    both: Array = by_column - by_column.mean(axis=1, keepdims=True)
    return both


def targets(labels: Array, classes: Array | None = None) -> Array:
    """A column for each class: 1 for its items, and -1 for the rest."""
    classes = np.unique(labels) if classes is None else classes
    return np.where(labels[:, None] == classes, 1.0, -1.0)


def fit_least_squares(kernel: Array, fold: Fold, penalty: float | str, spectrum: str) -> State:
    """With `penalty="auto"`, C is that which best predicts each group from all the others."""
    wanted, count = targets(fold.labels), len(kernel)
    values, vectors = np.linalg.eigh(centred(kernel))
    kept = values >= 0 if spectrum == "clip" else np.ones(count, bool)
    values = values - min(0, values[0]) if spectrum == "shift" else values * kept
    vectors -= vectors.mean(axis=0)  # which leaves the mean to the intercept
    along, groups = vectors.T @ wanted, _members(fold.groups)
    misses = {
        each: _held_out_misses(vectors, 1 / (values + 1 / each), along, groups)
        for each in (PENALTIES if isinstance(penalty, str) else (penalty,))
    }
    best = min(misses, key=lambda each: float(np.sum(misses[each] ** 2).round(6)))
    # Leaving out the clipped directions is the same as clipping each query's row of the kernel.
    weights = vectors @ (along * (kept / (values + 1 / best))[:, None])
    classes, held_out_scores = np.unique(fold.labels), wanted - misses[best]
    return {
        "classes": classes,
        "weights": weights,
        "intercepts": wanted.mean(axis=0) - kernel.mean(axis=0) @ weights,
        "C": np.array(best),
        "support_vectors": np.array(count),
        "held_out": classes[held_out_scores.argmax(axis=1)],
        "held_out_scores": held_out_scores,
    }


def _members(groups: Array) -> list[Array]:
    """The positions of each group of several. A lone group cannot be left out, so its items are."""
    numbers, sizes = np.unique(groups, return_counts=True)
    return [np.flatnonzero(groups == each) for each in numbers[(sizes > 1) & (sizes < len(groups))]]


def _held_out_misses(vectors: Array, gains: Array, along: Array, groups: list[Array]) -> Array:
    """Each item's targets less its scores from machines fitted without its group."""
    weights, diagonal = vectors @ (along * gains[:, None]), vectors**2 @ gains
    misses: Array = weights / np.where(diagonal != 0, diagonal, 1)[:, None]
    for members in groups:
        rows = vectors[members]
        misses[members] = np.linalg.solve((rows * gains) @ rows.T, weights[members])
    return misses
