"""Fit and test a classifier on each fold of a job."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ncdx.data.indexed import IndexedDataset
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import MATRIX_PAIRS, Runtime, free_memory
from ncdx.interfaces import Array, State
from ncdx.models import calibration, training
from ncdx.models.fold import FoldView, Shortlist
from ncdx.studies.job import ARTIFACT_PAIRS, Job
from ncdx.studies.splits import TRAIN_ONLY, UNUSED

Candidates = list[tuple[MetricSpace, Shortlist | None]]
_BATCHES = 10
_FEWEST = 50
"""Of the held-out items that a calibration is fitted on."""
_latest: WeakKeyDictionary[IndexedDataset, Candidates] = WeakKeyDictionary()
"""Those of the last job, if they are small."""


@dataclass(frozen=True)
class TestedFold:
    repeat: int
    space: MetricSpace
    test: Array
    predicted: Array
    chances: Array | None
    """The probability of each test item's prediction, and of its label."""
    scalars: dict[str, float]
    """The single numbers of the classifier's state."""
    by_k: dict[int, Array]
    nearest: Array | None


def candidates(
    job: Job, indexed: IndexedDataset, runtime: Runtime, fit_rows: Array, shortlists: bool = False
) -> Candidates:
    """The items under each compressor that a fold may choose."""
    prepared = PreparedItems(job.pipeline, indexed.data, runtime, fit_rows=fit_rows)
    return [
        (space, Shortlist(space, indexed.order, indexed.units) if shortlists else None)
        for space in training.candidate_spaces(prepared)
    ]


def shared_candidates(job: Job, indexed: IndexedDataset, runtime: Runtime) -> Candidates | None:
    """One set of distances for all folds and repeats, unless each is to fit its own."""
    assert job.cv and job.classifier
    pool = job.cv.pool(indexed) if job.fit_on == "all" else None
    earlier = _latest.pop(indexed, None)
    _latest.clear()
    if pool is None:
        return None
    measures = job.classifier.needs in ("neighbours", "distances")
    is_kept = measures and job.cv.crossed and len(pool) ** 2 <= ARTIFACT_PAIRS
    if not (runtime.cache and is_kept):
        return candidates(job, indexed, runtime, pool, job.cv.crossed)
    if earlier and earlier[0][0].pipeline == job.pipeline:
        _latest[indexed] = _inheriting(earlier, runtime)
        runtime.cache.reused += bool(job.pipeline.compressor)
    else:
        _latest[indexed] = candidates(job, indexed, runtime, pool, shortlists=True)
    return _latest[indexed]


def _inheriting(earlier: Candidates, runtime: Runtime) -> Candidates:
    """In a sweep over classifiers, this spares each job reading and sorting the same distances."""
    inherited: Candidates = []
    for old_space, shortlist in earlier:
        space = old_space.under(runtime)
        inherited.append((space, shortlist and replace(shortlist, space=space)))
    return inherited


def measures_all_pairs(job: Job, splits: Array) -> bool:
    assert job.classifier
    trained = np.sum((splits[0] != UNUSED) & (splits[0] != 0))
    return job.classifier.measures_all_pairs(int(trained))


def keeps_details(job: Job, splits: Array) -> bool:
    """Whether the job has distances, and so few that figures may use them all."""
    assert job.classifier and job.cv
    tested, used = np.sum(splits[0] >= 0), np.sum((splits != UNUSED).any(axis=0))
    small = tested * (used if job.cv.crossed else used - tested) <= ARTIFACT_PAIRS
    return bool(small) and job.classifier.needs in ("neighbours", "distances")


@dataclass(frozen=True, eq=False)
class FoldRunner:
    job: Job
    indexed: IndexedDataset
    splits: Array
    runtime: Runtime
    shared: Candidates | None
    details: bool = False
    """Whether to find each test item's nearest, and its class by each number of neighbours."""
    probabilities: bool = True
    """Whether to calibrate the classifier's scores, if it has any."""

    def test_all(self) -> Iterator[TestedFold]:
        assert self.job.classifier and self.job.cv
        folds = [
            (repeat, number)
            for repeat, split in enumerate(self.splits)
            for number in np.unique(split[split >= 0])
        ]
        independent = self._measure_training_items()
        with ThreadPoolExecutor(self._folds_at_once()) as threads:
            first = self._test(folds[0])  # alone, since it computes what the others reuse
            with self.runtime.bar(len(folds) - 1, self.job.classifier.name, "folds") as bar:
                yield first
                for result in (threads.map if independent else map)(self._test, folds[1:]):
                    bar.update(1)
                    yield result

    def _measure_training_items(self) -> bool:
        """For a classifier that needs every pair. True if no fold has any left to measure."""
        assert self.job.classifier and self.job.cv
        if not self.shared or not measures_all_pairs(self.job, self.splits):
            return False
        drawn, each = self._ever_drawn(), np.sum(self.splits[0] == TRAIN_ONLY)
        for space, _ in self.shared:
            if self.job.cv.crossed:
                space.matrix()
            elif len(drawn) ** 2 <= len(self.splits) * each**2:
                space.distances(drawn, drawn)
        return self.job.cv.crossed

    def _measure_test_items(self, space: MetricSpace, test: Array) -> None:
        """Against the training items of every draw at once, since the draws overlap."""
        assert self.job.classifier
        drawn, by_neighbours = self._ever_drawn(), self.job.classifier.needs == "neighbours"
        measures = by_neighbours or measures_all_pairs(self.job, self.splits)
        if self.shared and measures and 0 < len(test) * len(drawn) <= MATRIX_PAIRS:
            space.distances(test, drawn)

    def _ever_drawn(self) -> Array:
        return np.flatnonzero((self.splits == TRAIN_ONLY).any(axis=0))

    def _folds_at_once(self) -> int:
        """One a thread, as far as the free memory goes."""
        assert self.job.classifier
        threads = self.runtime.engine.threads
        each = self.job.classifier.memory(len(self.indexed.data))
        return int(np.clip(free_memory() // each, 1, threads)) if each else threads

    def _test(self, which: tuple[int, int]) -> TestedFold:
        classifier, (repeat, number) = self.job.classifier, which
        assert classifier
        placed = self.splits[repeat][self.indexed.order]
        fold, state = self._fit((placed != number) & (placed != UNUSED))
        test, classes = self.indexed.order[placed == number], self._classes(fold)
        self._measure_test_items(fold.space, test)
        tested, chances = replace(fold, test=test), None
        scores = calibration.checked_scores(classifier, tested, state) if self._scored else None
        if scores is None:
            predicted = training.predict(classifier, tested, state)
        else:
            predicted = scores.argmax(axis=1)
            sharpness = self._batch_sharpness.get((repeat, number % _BATCHES))
            shares = calibration.probabilities(
                scores, sharpness or self._sharpness(fold, state, len(test))
            )
            true_class = classes == self.indexed.labels[test, None]
            chances = np.column_stack([shares.max(axis=1), (shares * true_class).sum(axis=1)])
        by_k = classifier.predict_by_k(tested, state) if self.details else {}
        scalars = {
            key: float(value)
            for key, value in state.items()
            if np.ndim(value) == 0 and np.asarray(value).dtype.kind in "biuf"
        }
        return TestedFold(
            repeat,
            fold.space,
            test,
            classes[predicted],
            chances,
            scalars,
            {k: classes[numbers] for k, numbers in by_k.items()},
            fold.train[fold.neighbours(test, 1)[0][:, 0]] if self.details else None,
        )

    def _fit(self, chosen: Array) -> tuple[FoldView, State]:
        """On the items that are marked, in content order."""
        job, indexed, train = self.job, self.indexed, self.indexed.order[chosen]
        assert job.classifier
        # Numbered afresh, so that not even a class's number depends on the test labels.
        known = np.unique(indexed.labels[train], return_inverse=True)[1]
        views = [
            FoldView(space, train, known, indexed.units[train], job.seed, shortlist=shortlist)
            for space, shortlist in self.shared or candidates(job, indexed, self.runtime, train)
        ]
        return training.fit(job.classifier, views)

    def _classes(self, fold: FoldView) -> Array:
        return np.unique(self.indexed.labels[fold.train])

    @property
    def _scored(self) -> bool:
        assert self.job.classifier
        return self.probabilities and calibration.gives_scores(self.job.classifier)

    def _sharpness(self, fold: FoldView, state: State, tested: int) -> float:
        """From so many training items that calibrating costs less than testing, if it can."""
        assert self.job.classifier
        free = fold.shortlist and self.job.classifier.needs == "neighbours"
        sample = calibration.SAMPLE if free else np.clip(tested // 10, _FEWEST, calibration.SAMPLE)
        return calibration.fit_sharpness(self.job.classifier, fold, state, int(sample))

    @cached_property
    def _batch_sharpness(self) -> dict[tuple[int, int], float]:
        """Many folds share a calibration, made on the items that none of them tests."""
        found = {}
        for repeat, placed in enumerate(self.splits[:, self.indexed.order]):
            for batch in range(_BATCHES) if placed.max() >= 3 * _BATCHES else ():
                inside = (placed >= 0) & (placed % _BATCHES == batch)
                fold, state = self._fit(~inside & (placed != UNUSED))
                found[repeat, batch] = self._sharpness(fold, state, int(inside.sum()))
        return found
