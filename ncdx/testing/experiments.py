"""The contracts of classifiers and studies."""

import copy
import json
import math
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.data.sources import Files
from ncdx.digests import digests
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.engines.workers import Local
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import (
    Array,
    Classifier,
    Dataset,
)
from ncdx.models import training
from ncdx.models.fold import FoldView
from ncdx.registry import create
from ncdx.reporting.page import page
from ncdx.reporting.results import Result
from ncdx.reporting.summary import Summary
from ncdx.studies.job import Job, Study
from ncdx.studies.recording import recorded
from ncdx.studies.splits import KFold

from .cases import case, require, twice


def check_classifier(classifier: Classifier) -> None:
    random, labels = np.random.default_rng(0), np.arange(30) % 3
    images = [
        (random.integers(0, 4, (12, 12)) * 15 + 90 * label).astype(np.uint8) for label in labels
    ]
    images[1] = images[0]  # the same content under two labels
    space = MetricSpace(
        PreparedItems(
            Pipeline().resolved("image", classifier.needs),
            Dataset(images, [""] * len(images)),
            Runtime(Local(workers=1)),
        )
    )
    for name, train in {
        "three classes": np.arange(24),
        "one class": np.arange(0, 24, 3),
        "one item a class": np.arange(3, 6),
    }.items():
        try:
            classifier.check(len(train))
        except NcdxError:
            continue
        with case(name):
            fold = FoldView(space, train, labels[train], np.arange(len(train)), seed=0)
            state = classifier.fit(fold)
            require(
                not any(np.asarray(value).dtype.hasobject for value in state.values()),
                "its state must be plain arrays",
            )

            def predict(test: Array, fold: FoldView = fold, state: Any = state) -> Array:
                return training.predict(classifier, replace(fold, test=test), copy.deepcopy(state))

            together = twice(predict, np.arange(24, 30))
            alone = [predict(np.array([item]))[0] for item in range(24, 30)]
            require(
                np.array_equal(together, alone),
                "a prediction must not depend on the other test items",
            )


def check_study(study: Study) -> None:
    random, labels = np.random.default_rng(0), [f"class {at % 3}" for at in range(15)]
    images = [(random.integers(0, 3 + at % 3, (40, 40)) * 40).astype(np.uint8) for at in range(15)]
    data = Dataset(
        images, [f"<{at}>" for at in range(15)], labels, digests=digests(images).tolist()
    )
    with case("its headline"):
        has_summary = type(study).summarise.__func__ is not Study.summarise.__func__  # type: ignore[attr-defined]
        require(study.headline or has_summary, "it needs one, or a `summarise` of its own")
    with case("three classes of images"), TemporaryDirectory() as scratch:
        try:
            first = _stored_job(study, data, "zlib", Path(scratch, "first"))
        except Incompatible:  # it may be for other kinds of item
            return
        backwards = _stored_job(study, data.take(range(15)[::-1]), "zlib", Path(scratch, "back"))
        alike = [
            math.isclose(value, backwards.metrics.get(key, math.nan), abs_tol=1e-9)
            for key, value in first.metrics.items()
        ]
        require(all(alike), "the order of the items must not matter")
        if study.headline and (column := study.headline.per_item):
            require(
                first.columns[column] == backwards.columns[column],
                "its rows must be in `indexed.order`, so that two jobs can be paired",
            )
        results = [first, _stored_job(study, data, "bzip2", Path(scratch, "second"))]
        for some in (results[:1], results):
            sections = {study.name: study.summarise(some)}
            summary = Summary(some, sections, {}, [], study.brief, study.job_figures)
            require(summary.tables, "its summary needs a table")
            json.dumps(summary.document(), allow_nan=False)
            page(summary)


def _stored_job(study: Study, data: Dataset, compressor: str, folder: Path) -> Result:
    """Its result, as read back from disk."""
    indexed, pipeline = IndexedDataset(data), Pipeline(create("compressor", compressor))
    knn = create("classifier", "knn")
    asked = Job(study, Files(), Preprocess(), pipeline, knn, KFold(folds=3), "all")
    job = study.plan(asked, indexed)
    require(job.study.pairs(job, indexed) >= 0, "it must count its pairs")
    settings = {f"study.{key}": value for key, value in job.study.params().items()}
    settings |= {"compressor": compressor, "seed": 0}
    blank = Result(compressor, study.name, "ok", settings, "ncdx run", indexed.digest(), {}, 0)
    folder.mkdir()
    outcome = job.study.run(job, indexed, Runtime(Local(workers=1)))
    recorded(replace(blank, folder=folder), job, indexed, outcome, figures=True)
    return Result.load(folder)
