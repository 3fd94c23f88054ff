"""Could something trivial tell the classes apart? (Lan and Harvey, section 3)"""

from collections.abc import Iterator, Sequence

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.interfaces import Array, Signal
from ncdx.statistics.error_rates import wilson
from ncdx.statistics.means import welch

_TIE = 1e-9


def trivial_cues(
    indexed: IndexedDataset, images: Sequence[Signal], stepped: bool
) -> tuple[dict[str, float], list[str]]:
    """Welch's test on mean intensity, and a notice for each cue that beats guessing.

    `images` are as the classifier gets them, and `stepped` if after any preprocessing step.
    """
    labels, intensities = indexed.labels, np.array([image.mean() for image in images], float)
    test = welch([intensities[labels == label] for label in np.unique(labels)])
    metrics, notices = {f"intensity_welch_{name}": value for name, value in test.items()}, []
    guessing = 1 - np.bincount(labels).max() / len(labels)
    # Any step may be one that was meant to remove the cue, so none is advised again.
    about_intensity = (
        ", even after preprocessing"
        if stepped
        else "; preprocess.steps=[equalize] removes that cue"
    )
    sizes = np.array([image.shape[:2] for image in images], float)
    for key, title, cue, remedy in (
        ("intensity", "mean intensity", intensities[:, None], about_intensity),
        ("size", "image size", sizes, "; preprocess.size=N removes that cue"),
    ):
        error = metrics[f"{key}_only_error_rate"] = nearest_mean_error(cue, labels)
        if wilson(error, indexed.units.max() + 1)[1] < guessing:
            evidence = f", Welch p = {test['p']:.2g}" if test and key == "intensity" else ""
            notices.append(
                f"{title} alone separates the classes ({error:.0%} error against {guessing:.0%} "
                f"for guessing{evidence}){remedy}"
            )
    return metrics, notices


def nearest_mean_error(cue: Array, labels: Array) -> float:
    """Leave-one-out, by the nearest class mean.

    A tie goes to the largest class, or evenly to the largest, so a cue that says nothing scores
    as guessing does.
    """
    least, sizes = np.full(len(labels), np.inf), np.bincount(labels)
    for gaps in _gaps_to_means(cue, labels):
        np.minimum(least, gaps, out=least)
    largest, rivals, own = np.zeros((3, len(labels)))
    for label, gaps in enumerate(_gaps_to_means(cue, labels)):
        claim = np.where(gaps <= least + _TIE, sizes[label], 0)
        rivals = np.where(claim > largest, 1, rivals + (claim == largest))
        largest = np.maximum(largest, claim)
        own = np.where(labels == label, claim, own)
    return float(1 - np.mean((own == largest) / rivals))


def _gaps_to_means(cue: Array, labels: Array) -> Iterator[Array]:
    """For each class, every item's distance to the mean of its other members."""
    for label, size in enumerate(np.bincount(labels)):
        inside = labels == label
        gaps = np.linalg.norm(cue - cue[inside].mean(axis=0), axis=1)
        gaps[inside] = gaps[inside] * size / (size - 1) if size > 1 else np.inf
        yield gaps
