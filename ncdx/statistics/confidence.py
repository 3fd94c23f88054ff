"""How well predicted probabilities match what happened."""

import numpy as np

from ncdx.interfaces import Array

_BINS = 15
_LEAST_CHANCE = np.finfo(float).eps


def log_loss(chances_of_truth: Array) -> float:
    """In nats. A class that was never trained on has no chance, and costs much but finitely."""
    return float(-np.log(np.maximum(chances_of_truth, _LEAST_CHANCE)).mean())


def calibration_error(confidences: Array, right: Array) -> float:
    """The mean gap between confidence and accuracy, within equally wide bins of confidence."""
    bins = np.ceil(confidences * _BINS).astype(int)
    return float(abs(np.bincount(bins, confidences - right)).sum() / len(right))
