"""Stratified folds."""

import numpy as np

from ncdx.interfaces import Array

Seed = int | tuple[int, int]
"""The job's seed, or that and the number of a repeat. Repeat 0 is the seed alone."""


def deal(labels: Array, units: Array, count: int, seed: Seed) -> Array:
    """Stratified folds: each class's units are shuffled and dealt round like cards."""
    _, first, numbers = np.unique(units, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first))
    # Classes go by their first unit, so that renaming one changes no fold.
    class_rank = np.full(labels.max() + 1, len(first))
    np.minimum.at(class_rank, labels[first], np.arange(len(first)))
    dealt = shuffled[np.argsort(class_rank[labels[first[shuffled]]], kind="stable")]
    folds: Array = (np.argsort(dealt) % count)[numbers]
    return folds
