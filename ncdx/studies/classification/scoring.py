"""From predictions to the metrics, columns and notices of a job."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.distance.space import MetricSpace
from ncdx.interfaces import Array
from ncdx.statistics import error_rates
from ncdx.studies.job import Job
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

from .controls import trivial_cues


@dataclass
class Evaluation:
    """A row is one test of one item: repeat by repeat, and in content order within each."""

    space: MetricSpace
    metrics: dict[str, float]
    columns: dict[str, list[Any]]
    tested: Array
    """The item number of each row."""
    confusion: Array
    """Labels (rows) against predictions, summed over the repeats."""
    curves: dict[str, dict[str, list[float]]]
    notices: list[str]
    split_digest: str = ""
    """Equal between two jobs only if each item has the same folds in both."""
    nearest: Array | None = None
    """Each row's nearest training item."""
    nearest_of_predicted: Array | None = None
    """For each mistake, the nearest training item of the predicted class; -1 in other rows."""
    matrix: Array | None = None
    """The distances that were used, if they are few enough to keep."""
    matrix_items: tuple[Array, Array] | None = None
    """The numbers of its rows and columns, unless it is all items by all."""
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that were not the same in every fold."""


def scored(
    job: Job,
    indexed: IndexedDataset,
    space: MetricSpace,
    tested: Array,
    predicted: Array,
    folds: Array,
) -> Evaluation:
    data, truth, units = indexed.data, indexed.labels[tested], indexed.units[tested]
    notices, wrong = [], predicted != truth
    if len(np.unique(units)) == 1 < len(tested):
        units = np.arange(len(tested))
        notices.append("the test items are one group, so the interval holds for that group only")
    rate = error_rates.rate(wrong, units)
    trained = folds != UNUSED if job.cv and job.cv.crossed else folds == TRAIN_ONLY
    metrics = {
        "error_rate": rate.value,
        "error_rate_se": rate.standard_error,
        "error_rate_low": rate.low,
        "error_rate_high": rate.high,
        "majority_error_rate": float(
            np.mean(truth != np.bincount(indexed.labels[trained]).argmax())
        ),
        "balanced_accuracy": float(
            np.mean([1 - wrong[truth == label].mean() for label in np.unique(truth)])
        ),
    }
    guessing = error_rates.chance(len(tested), len(indexed.classes), job.seed)
    metrics |= {f"random_error_{name}": value for name, value in guessing.items()}
    if job.cv and not job.cv.crossed:
        copied = np.isin(indexed.copies[tested], indexed.copies[trained])
        if copied.any():
            notices.append(f"{copied.sum()} test items are duplicates of training items")
        if copied.any() and not copied.all():
            metrics["error_rate_without_duplicates"] = float(wrong[~copied].mean())
        if data.groups and {data.groups[at] for at in tested} & {
            data.groups[at] for at in np.flatnonzero(trained)
        }:
            notices.append(
                "the split has items of one group on both sides, which flatters the error rate"
            )
    if job.cv and job.cv.crossed and len(set(data.splits or ())) > 1:
        notices.append("the data's own train/test split was not used: cv=holdout uses it")
    if data.kind == "image":
        intensities = np.array([item.mean() for item in space.prepared.items])
        cue_metrics, cue_notices = trivial_cues(indexed, intensities)
        metrics, notices = metrics | cue_metrics, notices + cue_notices
    columns = {
        "item": [data.names[at] for at in tested],
        "label": [indexed.classes[label] for label in truth],
        "predicted": [indexed.classes[label] for label in predicted],
        "fold": folds[tested].tolist(),
        "repeat": [0] * len(tested),
        "nearest_of_predicted": [""] * len(tested),
        "unit": units.tolist(),
    }
    by_fold = np.bincount(folds[tested], wrong) / np.maximum(1, np.bincount(folds[tested]))
    curves = {"fold_error_rate": {"x": list(range(len(by_fold))), "y": by_fold.tolist()}}
    classes = len(indexed.classes)
    confusion = np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, -1)
    return Evaluation(space, metrics, columns, tested, confusion, curves, notices)
