"""Keep a search away from the items on which its winner is reported."""

from dataclasses import replace

import numpy as np

from ncdx.config.settings import Settings
from ncdx.data.indexed import IndexedDataset
from ncdx.errors import NcdxError
from ncdx.interfaces import Array
from ncdx.statistics.folds import deal
from ncdx.studies.job import Job
from ncdx.studies.splits import TRAIN_ONLY, Holdout, KFold, Scheme

from .plan import Part, Planned, Planner

_HELD_ONE_IN = 3


class HeldOut:
    """The job's own test items, or the data's, or else a third of each class."""

    def __init__(self, planned: Planned) -> None:
        indexed, scheme = planned.indexed, planned.job.cv
        searched, held = _sides(planned.job, indexed)
        searched &= ~np.isin(indexed.copies, indexed.copies[held])
        if not (searched.any() and held.any()):
            raise NcdxError("there are too few items or groups to hold any out of a search")
        self.counts = int(searched.sum()), int(held.sum())
        self._for_trials = Planner(Part(_numbers(searched)))
        self._trial_scheme = _fitting(scheme, indexed, searched)
        self._winner_scheme = Holdout() if scheme and scheme.crossed else scheme
        rows, splits = _numbers(held), []
        if scheme:
            rows = tuple(range(len(held)))
            splits = np.where(held, "test", "train").tolist()
        if isinstance(scheme, Holdout):
            splits = indexed.data.splits or []
        notice = "a search on {} items chose this job, and its result is on {} others"
        self._for_winner = Planner(Part(rows, tuple(splits), (notice.format(*self.counts),)))

    def trial(self, asked: Settings) -> Planned:
        return self._for_trials.plan_one(_with_scheme(asked, self._trial_scheme))

    def winner(self, asked: Settings) -> Planned:
        return self._for_winner.plan_one(_with_scheme(asked, self._winner_scheme))


def _sides(job: Job, indexed: IndexedDataset) -> tuple[Array, Array]:
    """Marks the items to search on, and those to hold out."""
    data, order = indexed.data, indexed.order
    if isinstance(job.cv, Holdout):
        folds = job.cv.assign(indexed, job.seed)
        return folds == TRAIN_ONLY, folds == 0
    if data.splits and {"train", "test"} <= set(data.splits):
        held = np.array(data.splits) == "test"
    else:
        labels = indexed.labels if data.labels else np.zeros(len(data), int)
        folds = deal(labels[order], indexed.units[order], _HELD_ONE_IN, job.seed)
        held = folds[np.argsort(order)] == 0
    return ~held, held


def _fitting(scheme: Scheme | None, indexed: IndexedDataset, searched: Array) -> Scheme | None:
    """The scheme for trials: folds in place of a holdout, and no more than the items can fill."""
    scheme = KFold() if isinstance(scheme, Holdout) else scheme
    if not isinstance(scheme, KFold):
        return scheme
    smallest_class = np.unique(indexed.labels[searched], return_counts=True)[1].min()
    most = min(int(smallest_class), len(np.unique(indexed.units[searched])))
    return replace(scheme, folds=int(np.clip(most, 2, scheme.folds)))


def _with_scheme(settings: Settings, scheme: Scheme | None) -> Settings:
    return replace(settings, job=replace(settings.job, cv=scheme or settings.job.cv))


def _numbers(marked: Array) -> tuple[int, ...]:
    return tuple(np.flatnonzero(marked).tolist())
