"""Could something trivial tell the classes apart? (Lan and Harvey, section 3)"""

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.interfaces import Array
from ncdx.statistics.error_rates import wilson
from ncdx.statistics.means import welch


def trivial_cues(indexed: IndexedDataset, intensities: Array) -> tuple[dict[str, float], list[str]]:
    """Welch's test on mean intensity, and a notice for each cue that beats guessing."""
    labels = indexed.labels
    test = welch([intensities[labels == label] for label in np.unique(labels)])
    metrics, notices = {f"intensity_welch_{name}": value for name, value in test.items()}, []
    guessing = 1 - np.bincount(labels).max() / len(labels)
    for key, title, cue in (
        ("intensity", "mean intensity", intensities[:, None]),
        ("size", "image size", np.array([item.shape[:2] for item in indexed.data.items], float)),
    ):
        error = metrics[f"{key}_only_error_rate"] = _nearest_mean_error(cue, labels)
        if wilson(error, indexed.units.max() + 1)[1] < guessing:
            evidence = f", Welch p = {test['p']:.2g}" if test and key == "intensity" else ""
            remedy = "preprocess.steps=[equalize]" if key == "intensity" else "preprocess.size=N"
            notices.append(
                f"{title} alone separates the classes ({error:.0%} error against {guessing:.0%} "
                f"for guessing{evidence}); {remedy} removes that cue"
            )
    return metrics, notices


def _nearest_mean_error(cue: Array, labels: Array) -> float:
    """Leave-one-out, by the nearest class mean."""
    own, other = np.full(len(labels), np.inf), np.full(len(labels), np.inf)
    for label in np.unique(labels):
        inside = labels == label
        gaps = np.linalg.norm(cue - cue[inside].mean(axis=0), axis=1)
        if inside.sum() > 1:
            own[inside] = gaps[inside] * inside.sum() / (inside.sum() - 1)
        other[~inside] = np.minimum(other[~inside], gaps[~inside])
    return float(np.mean(own >= other - 1e-9))
