"""One experiment: its settings, the kind of study that runs it, and what comes out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ncdx.data.indexed import IndexedDataset
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.interfaces import Array, Classifier, Component, Compressor, DataSource

from .splits import FitOn, Scheme


@dataclass(frozen=True)
class Job:
    study: "Study"
    source: DataSource
    preprocess: Preprocess
    pipeline: Pipeline
    classifier: Classifier | None = None
    cv: Scheme | None = None
    fit_on: FitOn | None = None
    seed: int = 0

    def with_compressor(self, compressor: Compressor) -> "Job":
        return replace(self, pipeline=replace(self.pipeline, compressor=compressor))


@dataclass
class Outcome:
    space: MetricSpace
    metrics: dict[str, float]
    columns: dict[str, list[Any]]
    """One entry for each item that was tested, in content order."""
    tested: Array
    """Those items' numbers."""
    nearest: Array | None = None
    """The number of each one's nearest training item."""
    matrix: Array | None = None
    """The distances that were used, if they are few enough to keep."""
    matrix_items: tuple[Array, Array] | None = None
    """The numbers of its rows and columns, unless it is all items by all."""
    confusion: Array | None = None
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that were not the same in every fold."""
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


ARTIFACT_PAIRS = 4_000_000
"""Past this, a job stores no distance matrix, and draws nothing that needs one."""


@dataclass(frozen=True)
class Study(Component, ABC):
    kind = "study"
    default_dataset: ClassVar[str] = "textures"

    @abstractmethod
    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        """The job with its defaults filled in and its unused axes dropped. Raises on bad input."""

    @abstractmethod
    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        """About how many pairs it compresses."""

    @abstractmethod
    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome: ...
