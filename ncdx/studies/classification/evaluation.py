"""Check, run and score the folds of a classification job."""

import math
from collections import Counter
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.digests import digest
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array
from ncdx.models import training
from ncdx.statistics.predictions import Predictions
from ncdx.studies.job import Job
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

from . import scoring
from .controls import trivial_cues
from .evaluation_folds import FoldRunner, keeps_details, measures_all_pairs, shared_candidates
from .evaluation_rows import Rows
from .scoring import Evaluation

_EXPLAINING_PAIRS = 500_000
"""The most that a job measures only to show what its mistakes were taken for."""
_cues: WeakKeyDictionary[PreparedItems, tuple[dict[str, float], list[str]]] = WeakKeyDictionary()
"""The jobs of a sweep over classifiers share their items."""


def planned(job: Job, indexed: IndexedDataset) -> Job:
    """With its defaults filled in. Raises `Incompatible` if this dataset cannot meet a setting."""
    assert job.classifier and job.cv
    indexed.require_classes()
    try:
        trained = _fewest_trained(job, job.cv.splits(indexed, job.seed))
    except Incompatible as reason:
        dataset = ", ".join(job.source.params().get("path") or [job.source.name])
        raise Incompatible(f"{dataset}: {reason}") from None
    training.check(job.classifier, trained)
    pipeline = job.pipeline.resolved(indexed.data.kind, job.classifier.needs)
    one_training_set = job.cv.pool(indexed) is None
    return replace(job, pipeline=pipeline, fit_on="train" if one_training_set else job.fit_on)


def _fewest_trained(job: Job, splits: Array) -> int:
    """The size of the smallest training set, which must be enough for the classifier."""
    assert job.classifier and job.cv
    if splits.max() < 0:
        raise Incompatible(f"cv={job.cv.name} leaves no items to test")
    trained = min(
        int(np.sum(each != UNUSED) - np.bincount(each[each >= 0]).max()) for each in splits
    )
    if not trained:
        raise Incompatible(f"cv={job.cv.name} leaves no items to train on")
    try:
        job.classifier.check(trained)
    except NcdxError as reason:
        raise Incompatible(str(reason)) from None
    return trained


def pairs(job: Job, indexed: IndexedDataset) -> int:
    """About how many pairs it compresses."""
    assert job.classifier and job.cv
    splits, needs = job.cv.splits(indexed, job.seed), job.classifier.needs
    tested = int(np.sum(splits[0] >= 0))
    if needs == "models":
        return len(splits) * tested * len(indexed.classes)
    if not job.pipeline.compressor:
        return 0
    if job.cv.crossed:
        return tested * (tested - 1) // 2
    each, ever = (int(np.sum((part == TRAIN_ONLY).any(axis=0))) for part in (splits[:1], splits))
    among_training = min(math.comb(ever, 2), len(splits) * math.comb(each, 2))
    return tested * ever + (needs == "distances") * among_training


def evaluate(job: Job, indexed: IndexedDataset, runtime: Runtime) -> Evaluation:
    assert job.classifier and job.cv
    splits = job.cv.splits(indexed, job.seed)
    shared, details = shared_candidates(job, indexed, runtime), keeps_details(job, splits)
    runner = FoldRunner(job, indexed, splits, runtime, shared, details)
    rows = Rows(indexed, splits, runner.test_all())
    space = Counter(fold.space for fold in rows.folds).most_common(1)[0][0]

    columns, taken_for = rows.columns(), _nearest_of_predicted(job, rows, details)
    names = indexed.data.names
    columns["nearest_of_predicted"] = [names[at] if at >= 0 else "" for at in taken_for]
    predictions = Predictions.of(columns)
    metrics = scoring.error_metrics(rows, predictions, job.seed)
    notices = scoring.split_notices(rows, job.cv.crossed)
    if indexed.data.kind == "image":
        if space.prepared not in _cues:
            _cues[space.prepared] = trivial_cues(
                indexed, space.prepared.items, bool(job.pipeline.steps)
            )
        cue_metrics, cue_notices = _cues[space.prepared]
        metrics, notices = metrics | cue_metrics, notices + cue_notices

    folds = splits[:, indexed.order].astype(np.int64)
    found = Evaluation(
        space,
        scoring.with_state(metrics, rows),
        columns,
        rows.items,
        scoring.confusion(rows),
        scoring.error_curves(rows),
        notices,
        digest(*folds, predictions.units.astype(np.int64)),
        taken_for,
        settled=_varying_settings(job, rows),
    )
    if details:
        found.nearest = rows.gather(lambda fold: fold.nearest)
        if job.pipeline.compressor:
            found.curves["compression_rate"] = _compression_rates(space)
        if not job.cv.crossed and (shared or len(splits) == 1):
            drawn = np.flatnonzero((splits == TRAIN_ONLY).any(axis=0))
            found.matrix_items = np.flatnonzero(splits[0] == 0), drawn
            found.matrix = space.distances(*found.matrix_items)
        elif shared:
            found.matrix = space.matrix()
    return found


def _nearest_of_predicted(job: Job, rows: Rows, all_measured: bool) -> Array:
    assert job.classifier
    if all_measured or measures_all_pairs(job, rows.splits):
        return rows.nearest_of_predicted(math.inf)
    has_distances = job.classifier.needs in ("neighbours", "models")
    return rows.nearest_of_predicted(_EXPLAINING_PAIRS if has_distances else 0)


def _compression_rates(space: MetricSpace) -> dict[str, list[float]]:
    counts, edges = np.histogram(space.compression_rates().round(9), 20)
    return {"x": ((edges[1:] + edges[:-1]) / 2).tolist(), "y": counts.tolist()}


def _varying_settings(job: Job, rows: Rows) -> dict[str, str]:
    """The compressor's settings that the folds chose differently, commonest first."""
    if not job.pipeline.compressor:
        return {}
    by_fold, varying = [fold.space.compressor.params() for fold in rows.folds], {}
    for key in by_fold[0]:
        chosen = Counter(str(params[key]) for params in by_fold)
        if len(chosen) > 1:
            varying[f"compressor.{key}"] = " or ".join(value for value, _ in chosen.most_common())
    return varying
