"""From predictions to the metrics, curves and notices of a job."""

import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from ncdx.data.names import some
from ncdx.distance.space import MetricSpace
from ncdx.interfaces import Array
from ncdx.statistics import confidence, error_rates
from ncdx.statistics.predictions import Predictions
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

from .evaluation_rows import Rows

Curves = dict[str, dict[str, list[float]]]
_METRIC_NAMES = re.compile(
    r"(\w+_)?(error_rate|seconds)(_\w+)?|(random_error|intensity_welch)_\w+|error_by_k"
    r"|balanced_accuracy|log_loss|calibration_error|computed_pairs|compression_rate",
    re.IGNORECASE,
)
"""What a run may log, whether or not this one does."""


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
    curves: Curves
    notices: list[str]
    split_digest: str
    """Equal between two jobs only if each item has the same folds in both."""
    nearest_of_predicted: Array
    """For each mistake, the nearest training item of the predicted class; -1 in other rows."""
    nearest: Array | None = None
    """Each row's nearest training item."""
    matrix: Array | None = None
    """The distances that were used, if they are few enough to keep."""
    matrix_items: tuple[Array, Array] | None = None
    """The numbers of its rows and columns, unless it is all items by all."""
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that were not the same in every fold."""


def error_metrics(rows: Rows, predictions: Predictions, seed: int) -> dict[str, float]:
    rate, labels = predictions.rate(), rows.labels
    metrics = {
        "error_rate": rate.value,
        "error_rate_se": rate.standard_error,
        "error_rate_low": rate.low,
        "error_rate_high": rate.high,
        "majority_error_rate": _majority_error(rows),
        "balanced_accuracy": fmean(1 - rows.wrong[labels == each].mean() for each in set(labels)),
    }
    if predictions.deviation is not None:
        metrics["error_rate_std"] = predictions.deviation
    if all(fold.chances is not None for fold in rows.folds):
        of_prediction, of_label = rows.gather(lambda fold: fold.chances).T
        metrics["log_loss"] = confidence.log_loss(of_label)
        metrics["calibration_error"] = confidence.calibration_error(of_prediction, ~rows.wrong)
    copied = _copied(rows)
    if copied.any() and not copied.all():
        metrics["error_rate_without_duplicates"] = float(rows.wrong[~copied].mean())
    guessing = error_rates.chance(len(predictions.units), len(rows.indexed.classes), seed)
    return metrics | {f"random_error_{name}": value for name, value in guessing.items()}


def with_state(metrics: dict[str, float], rows: Rows) -> dict[str, float]:
    """Adds the means of the classifier's numbers, as `state.NAME` where NAME is a metric's."""
    state = {}
    for key in rows.folds[0].scalars:
        name = f"state.{key}" if key in metrics or _METRIC_NAMES.fullmatch(key) else key
        state[name] = fmean(fold.scalars.get(key, np.nan) for fold in rows.folds)
    return metrics | state


def confusion(rows: Rows) -> Array:
    classes = len(rows.indexed.classes)
    cells = np.bincount(rows.labels * classes + rows.predicted, minlength=classes**2)
    return cells.reshape(classes, classes)


def error_curves(rows: Rows) -> Curves:
    by_fold = [
        float(np.mean(fold.predicted != rows.indexed.labels[fold.test])) for fold in rows.folds
    ]
    curves: Curves = {"fold_error_rate": {"x": list(range(len(by_fold))), "y": by_fold}}
    ks = sorted(set.intersection(*(set(fold.by_k) for fold in rows.folds)))
    if ks:
        by_k = rows.gather(lambda fold: np.column_stack([fold.by_k[k] for k in ks]))
        rates = np.mean(by_k != rows.labels[:, None], axis=0)
        curves["error_by_k"] = {"x": list(ks), "y": rates.tolist()}
    return curves


def split_notices(rows: Rows, crossed: bool) -> list[str]:
    """What about the split makes the error rate better or worse than it seems."""
    data, notices = rows.indexed.data, []
    if rows.one_group:
        notices.append("the test items are one group, so the interval holds for that group only")
    if unseen := _unseen(rows):
        names = some([f"'{rows.indexed.classes[label]}'" for label in sorted(unseen)])
        where = "one fold" if crossed else "the test split"
        notices.append(
            f"classes that are only in {where} cannot be learnt, and all their items count as "
            f"mistakes: {names}"
        )
    if copies := len(np.unique(rows.items[_copied(rows)])):
        notices.append(f"{copies} test items are duplicates of training items")
    if data.groups:
        trained = np.flatnonzero((rows.splits == TRAIN_ONLY).any(axis=0))
        if {data.groups[at] for at in rows.items} & {data.groups[at] for at in trained}:
            notices.append(
                "the split has items of one group on both sides, which flatters the error rate"
            )
    if crossed and len(set(data.splits or ())) > 1:
        notices.append("the data's own train/test split was not used: cv=holdout uses it")
    return notices


def _majority_error(rows: Rows) -> float:
    """Of guessing the largest training class; of several, each as often."""
    split = rows.splits[0]
    trained = split == TRAIN_ONLY if TRAIN_ONLY in split else split != UNUSED
    sizes = np.bincount(rows.indexed.labels[trained])
    largest = np.flatnonzero(sizes == sizes.max())
    return float(1 - np.isin(rows.labels, largest).mean() / len(largest))


def _copied(rows: Rows) -> Array:
    """Which rows test a copy of one of their training items."""
    copies = rows.indexed.copies
    return np.concatenate(
        [
            np.isin(copies[rows.items[rows.repeats == repeat]], copies[split == TRAIN_ONLY])
            for repeat, split in enumerate(rows.splits)
        ]
    )


def _unseen(rows: Rows) -> set[int]:
    """The classes that are tested in some fold without any training item."""
    labels, unseen = rows.indexed.labels, set()
    for split in rows.splits:
        used = split != UNUSED
        label, fold = np.unique(np.column_stack([labels[used], split[used]]), axis=0).T
        in_one_place = np.bincount(label)[label] == 1
        unseen |= set(label[in_one_place & (fold >= 0)].tolist())
    return unseen
