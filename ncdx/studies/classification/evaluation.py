"""Check, run and score the folds of a classification job."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.digests import digest
from ncdx.engines.runtime import Runtime
from ncdx.errors import NcdxError
from ncdx.interfaces import Array
from ncdx.models import training
from ncdx.studies.job import Job
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

from .evaluation_folds import FoldRunner
from .scoring import Evaluation, scored


def planned(job: Job, indexed: IndexedDataset) -> Job:
    assert job.classifier and job.cv
    indexed.require_classes()
    folds = job.cv.assign(indexed, job.seed)
    if folds.max() < 0:
        raise NcdxError(f"cv={job.cv.name} leaves no items to test")
    trained = int(np.sum(folds != UNUSED) - np.bincount(folds[folds >= 0]).max())
    if not trained:
        raise NcdxError(f"cv={job.cv.name} leaves no items to train on")
    training.check(job.classifier, trained)
    pipeline = job.pipeline.resolved(indexed.data.kind, job.classifier.needs)
    return replace(job, pipeline=pipeline, fit_on=job.fit_on if job.cv.crossed else "train")


def pairs(job: Job, indexed: IndexedDataset) -> int:
    assert job.classifier and job.cv
    folds = job.cv.assign(indexed, job.seed)
    tested, needs = int(np.sum(folds >= 0)), job.classifier.needs
    train = int(np.sum(folds != UNUSED)) - tested
    if needs == "models":
        return tested * len(indexed.classes)
    if not job.pipeline.compressor:
        return 0
    if job.cv.crossed:
        return tested * (tested - 1) // 2
    return tested * train + (needs == "distances") * train * (train - 1) // 2


def evaluate(job: Job, indexed: IndexedDataset, runtime: Runtime) -> Evaluation:
    assert job.cv
    folds = job.cv.assign(indexed, job.seed)
    results = list(FoldRunner(job, indexed, folds, runtime).test_all())
    tested = indexed.order[folds[indexed.order] >= 0]
    back = np.argsort(np.concatenate([result.test for result in results]))[
        np.argsort(np.argsort(tested))
    ]

    def gather(parts: list[Array]) -> Array:
        return np.concatenate(parts)[back]

    predicted = gather([result.predicted for result in results])
    truth = indexed.labels[tested]
    spaces = Counter(result.space for result in results)
    outcome = scored(job, indexed, spaces.most_common(1)[0][0], tested, predicted, folds)
    for key in results[0].scalars:
        outcome.metrics[key] = fmean(float(each.scalars.get(key, np.nan)) for each in results)
    ks = sorted(set.intersection(*(set(result.by_k) for result in results)))
    if ks:
        rates = [
            float(np.mean(gather([result.by_k[k] for result in results]) != truth)) for k in ks
        ]
        outcome.curves["error_by_k"] = {"x": list(ks), "y": rates}
    if results[0].nearest is not None:
        outcome.nearest = gather(
            [result.nearest for result in results if result.nearest is not None]
        )
        counts, edges = np.histogram(outcome.space.compression_rates().round(9), 20)
        outcome.curves["compression_rate"] = {
            "x": ((edges[1:] + edges[:-1]) / 2).tolist(),
            "y": counts.tolist(),
        }
        if job.fit_on == "all":
            outcome.matrix = outcome.space.matrix()
        elif not job.cv.crossed:
            outcome.matrix_items = (
                np.flatnonzero(folds == 0),
                np.flatnonzero(folds == TRAIN_ONLY),
            )
            outcome.matrix = outcome.space.distances(*outcome.matrix_items)
    if job.pipeline.compressor:
        for key in job.pipeline.compressor.params():
            chosen = Counter(str(result.space.compressor.params()[key]) for result in results)
            if len(chosen) > 1:
                outcome.settled[f"compressor.{key}"] = " or ".join(
                    value for value, _ in chosen.most_common()
                )
    outcome.split_digest = digest(
        folds[indexed.order].astype(np.int64), np.array(outcome.columns["unit"], np.int64)
    )
    outcome.nearest_of_predicted = np.full(len(tested), -1)
    return outcome
