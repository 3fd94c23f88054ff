"""Whether an item is unlike all that a model was fitted on.

An item's nearest training item is at some distance. So is each training item's own nearest, outside
its group. A new item of the same source is no likelier to be far than they are.
"""

import numpy as np
lazy from scipy.special import stdtr

from ncdx.errors import NcdxError
from ncdx.interfaces import Array

from .calibration import sampled
from .fold import FoldView

FALSE_ALARMS = 0.05
"""The default share of familiar items that are called unknown."""


def check_rate(rate: float, name: str) -> float:
    if not 0 <= rate < 1:
        raise NcdxError(f"{name} must be at least 0 and below 1, not {rate}")
    return rate


def usual_distances(fold: FoldView) -> Array:
    """From a sample of the training items to their nearest in another group, ascending."""
    distances = fold.neighbours(fold.train[sampled(fold)], 1)[1][:, 0]
    return np.sort(distances[np.isfinite(distances)])


def familiarity(distances: Array, usual: Array) -> Array:
    """The chance that a familiar item is at least this far: a p-value, which falls with distance.

    Among the usual distances it is their rank, interpolated. Past the last of them a rank could
    never fall below 1 in n + 1, so Student's tail takes over.
    """
    count = len(usual)
    if count < 2:
        return np.ones(len(distances))
    levels, first = np.unique(usual, return_index=True)
    ranks = (count - first) / (count + 1)
    if levels[0] > 0:
        levels, ranks = np.append(0, levels), np.append(1, ranks)
    chances: Array = np.interp(distances, levels, ranks)
    beyond = distances > usual[-1]
    if beyond.any():
        spread = max(float(usual.std(ddof=1)), 1e-9) * np.sqrt(1 + 1 / count)
        tails = stdtr(count - 1, (usual.mean() - np.append(usual[-1], distances[beyond])) / spread)
        chances[beyond] = tails[1:] / max(tails[0], 1e-300) / (count + 1)
    return chances
