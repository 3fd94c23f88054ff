"""Fit and test a classifier on each fold of a job."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime, free_memory
from ncdx.interfaces import Array, State
from ncdx.models import training
from ncdx.models.fold import FoldView, Shortlist
from ncdx.studies.job import ARTIFACT_PAIRS, Job
from ncdx.studies.splits import UNUSED


@dataclass(frozen=True)
class TestedFold:
    """What one fold gave."""

    space: MetricSpace
    test: Array
    predicted: Array
    scalars: State
    by_k: dict[int, Array]
    nearest: Array | None


class FoldRunner:
    def __init__(self, job: Job, indexed: IndexedDataset, folds: Array, runtime: Runtime) -> None:
        assert job.classifier and job.cv
        self.job, self.indexed, self.folds, self.runtime = job, indexed, folds, runtime
        self.classifier = job.classifier
        tested, used = np.sum(folds >= 0), np.sum(folds != UNUSED)
        small = tested * (used if job.cv.crossed else used - tested) <= ARTIFACT_PAIRS
        self.details = bool(small) and self.classifier.needs in ("neighbours", "distances")
        self.shared = self._spaces(None) if job.fit_on == "all" else None

    def test_all(self) -> Iterator[TestedFold]:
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

    def _test(self, number: int) -> TestedFold:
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
        return TestedFold(
            fold.space,
            test,
            predicted,
            {key: value for key, value in state.items() if np.ndim(value) == 0},
            {k: classes[numbers] for k, numbers in by_k.items()},
            train[fold.neighbours(test, 1)[0][:, 0]] if self.details else None,
        )
