"""The error rate of a classifier, by cross-validation or on a held-out split."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime, free_memory
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, State
from ncdx.models import training
from ncdx.models.fold import FoldView, Shortlist
from ncdx.statistics import error_rates
from ncdx.studies.job import ARTIFACT_PAIRS, Job, Outcome, Study
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

from .controls import trivial_cues


@dataclass(frozen=True)
class _Tested:
    """What one fold gave."""

    space: MetricSpace
    test: Array
    predicted: Array
    scalars: State
    by_k: dict[int, Array]
    nearest: Array | None


@dataclass(frozen=True)
class Classification(Study):
    """Error rates, with intervals and McNemar's test between the jobs of a sweep."""

    name = "classification"

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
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

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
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

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        assert job.cv
        folds = job.cv.assign(indexed, job.seed)
        results = list(_Folds(job, indexed, folds, runtime).test_all())
        tested = indexed.order[folds[indexed.order] >= 0]
        back = np.argsort(np.concatenate([result.test for result in results]))[
            np.argsort(np.argsort(tested))
        ]

        def gather(parts: list[Array]) -> Array:
            return np.concatenate(parts)[back]

        predicted = gather([result.predicted for result in results])
        truth = indexed.labels[tested]
        spaces = Counter(result.space for result in results)
        outcome = _scored(job, indexed, spaces.most_common(1)[0][0], tested, predicted, folds)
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
        return outcome


class _Folds:
    def __init__(self, job: Job, indexed: IndexedDataset, folds: Array, runtime: Runtime) -> None:
        assert job.classifier and job.cv
        self.job, self.indexed, self.folds, self.runtime = job, indexed, folds, runtime
        self.classifier = job.classifier
        tested, used = np.sum(folds >= 0), np.sum(folds != UNUSED)
        small = tested * (used if job.cv.crossed else used - tested) <= ARTIFACT_PAIRS
        self.details = bool(small) and self.classifier.needs in ("neighbours", "distances")
        self.shared = self._spaces(None) if job.fit_on == "all" else None

    def test_all(self) -> Iterator[_Tested]:
        numbers = np.unique(self.folds[self.folds >= 0])
        independent = self.shared and self.classifier.needs == "distances"
        for space, _ in self.shared or ():
            if independent:
                space.matrix()
        with ThreadPoolExecutor(self._folds_at_once()) as threads:
            first = self._test(numbers[0])  # alone, since it computes what the others reuse
            with self.runtime.bar(len(numbers) - 1, self.classifier.name, "folds") as bar:
                yield first
                for result in (threads.map if independent else map)(self._test, numbers[1:]):
                    bar.update(1)
                    yield result

    def _folds_at_once(self) -> int:
        """One a thread, as far as the free memory goes."""
        threads, each = self.runtime.engine.threads, self.classifier.memory(len(self.folds))
        return int(np.clip(free_memory() // each, 1, threads)) if each else threads

    def _spaces(self, fit_rows: Array | None) -> list[tuple[MetricSpace, Shortlist | None]]:
        data, order, units = self.indexed.data, self.indexed.order, self.indexed.units
        prepared = PreparedItems(self.job.pipeline, data, self.runtime, fit_rows=fit_rows)
        spaces = training.candidate_spaces(prepared)
        return [
            (space, Shortlist(space, order, units) if fit_rows is None else None)
            for space in spaces
        ]

    def _test(self, number: int) -> _Tested:
        order, labels, units = self.indexed.order, self.indexed.labels, self.indexed.units
        placed = self.folds[order]
        train, test = order[(placed != number) & (placed != UNUSED)], order[placed == number]
        # Numbered afresh, so that not even a class's number depends on the test labels.
        classes, known = np.unique(labels[train], return_inverse=True)
        candidates = [
            FoldView(space, train, known, units[train], self.job.seed, shortlist=shortlist)
            for space, shortlist in self.shared or self._spaces(train)
        ]
        fold, state = training.fit(self.classifier, candidates)
        fold = replace(fold, test=test)
        predicted = classes[training.predict(self.classifier, fold, state)]
        by_k = self.classifier.predict_by_k(fold, state) if self.details else {}
        return _Tested(
            fold.space,
            test,
            predicted,
            {key: value for key, value in state.items() if np.ndim(value) == 0},
            {k: classes[numbers] for k, numbers in by_k.items()},
            train[fold.neighbours(test, 1)[0][:, 0]] if self.details else None,
        )


def _scored(
    job: Job,
    indexed: IndexedDataset,
    space: MetricSpace,
    tested: Array,
    predicted: Array,
    folds: Array,
) -> Outcome:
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
        "unit": units.tolist(),
    }
    by_fold = np.bincount(folds[tested], wrong) / np.maximum(1, np.bincount(folds[tested]))
    curves = {"fold_error_rate": {"x": list(range(len(by_fold))), "y": by_fold.tolist()}}
    classes = len(indexed.classes)
    confusion = np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, -1)
    return Outcome(
        space, metrics, columns, tested, confusion=confusion, curves=curves, notices=notices
    )
