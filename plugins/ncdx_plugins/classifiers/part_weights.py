"""How much each part of a distance should count, learnt from the training labels."""

import numpy as np

from ncdx.interfaces import Array

from .least_squares import centred, targets

_BEND = 0.1
_NOISE = 0.005
_STEPS = 4
_PACE = 3


def bent(distances: Array) -> Array:
    """One less this is an exponential kernel, up to a shift and a scale."""
    levelled: Array = -np.expm1(-_BEND * distances) / _BEND
    return levelled


def learn_weights(by_part: Array, labels: Array) -> Array:
    """A weight for each part's matrix, such that the weighted sum has a mean of 1.

    The parts start out equal. Each step makes the labels likelier under a Gaussian process with
    that kernel, by MacKay's ratio of what a part explains to what it costs. Stopping after a few
    steps keeps the weights from fitting a small training set too well.
    """
    flat = by_part.reshape(len(by_part), -1)
    means = flat.mean(axis=1, dtype=float)
    used = means > 1e-6
    per_mean = used / np.where(used, means, 1)
    shares = used / max(1, int(used.sum()))
    for _ in range(_STEPS if used.sum() > 1 and len(np.unique(labels)) > 1 else 0):
        distances = ((shares * per_mean).astype(np.float32) @ flat).reshape(by_part.shape[1:])
        explained, cost = (
            np.maximum(-per_mean * (flat @ slope.astype(np.float32).ravel()), 1e-12)
            for slope in _slopes(distances.astype(float), labels)
        )
        ratios = explained / cost
        shares = shares * np.clip(ratios / (shares @ ratios), 0.5, 2) ** _PACE
        shares /= shares.sum()
    return np.asarray(shares * per_mean)


def choose_parts(by_part: Array, labels: Array, count: int) -> Array:
    """The numbers of the parts that matter most together: the lightest are dropped in rounds."""
    kept, means = np.arange(len(by_part)), by_part.mean(axis=(1, 2))
    while len(kept) > count:
        shares = learn_weights(by_part[kept], labels) * means[kept]
        heaviest = np.argsort(-shares, kind="stable")[: max(count, 3 * len(kept) // 4)]
        kept = kept[np.sort(heaviest)]
    return kept


def _slopes(distances: Array, labels: Array) -> list[Array]:
    """How the two terms of the likelihood change with each pair's nearness."""
    values, vectors = np.linalg.eigh(centred(-bent(distances)))
    inverse = centred((vectors / (abs(values) + _NOISE)) @ vectors.T)
    weights = inverse @ targets(labels)
    kernel = np.exp(-_BEND * distances)
    return [centred(term * kernel) for term in (weights @ weights.T, inverse)]
