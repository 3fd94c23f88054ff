"""One experiment: its settings, the study that runs it, and what comes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Pipeline
from ncdx.interfaces import Array, Classifier, Component, DataSource
from ncdx.tables import Table
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.distance.prepared import PreparedItems
lazy from ncdx.distance.space import MetricSpace
lazy from ncdx.engines.runtime import Runtime
lazy from ncdx.reporting.figures import Figure
lazy from ncdx.reporting.ranked_section import ranked_section
lazy from ncdx.reporting.ranking import standings
lazy from ncdx.reporting.results import COSTS, Curve, Result, Settings
lazy from ncdx.reporting.scores import Headline
lazy from ncdx.reporting.summary import Section

from .splits import FitOn, Scheme

ARTIFACT_PAIRS = 4_000_000
"""Past this, a job stores no distance matrix, and draws nothing that needs one."""
Files = dict[str, str | dict[str, Array]]
"""For a job's folder, by name: text, or the arrays of an .npz."""


@dataclass(frozen=True)
class Job:
    study: Study
    source: DataSource
    preprocess: Preprocess
    pipeline: Pipeline
    classifier: Classifier | None = None
    cv: Scheme | None = None
    fit_on: FitOn | None = None
    seed: int = 0

    def space(self, indexed: IndexedDataset, runtime: Runtime) -> MetricSpace:
        """The items under this job's distance, whichever metric that is."""
        return MetricSpace(PreparedItems(self.pipeline, indexed.data, runtime))


@dataclass
class Outcome:
    """What a study found. It is plain data, which goes into the job's `Result` and folder."""

    metrics: dict[str, float]
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """A row for each item that was tested. For paired tests, they must be in `indexed.order`."""
    listing: Array | None = None
    """The order in which the rows go into the CSV file, if it is another."""
    curves: dict[str, Curve] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    """Anything else that JSON can hold."""
    notices: list[str] = field(default_factory=list)
    settled: Settings = field(default_factory=dict)
    """What settings such as `auto` turned out to be."""
    split_digest: str = ""
    files: Files = field(default_factory=dict)


@dataclass(frozen=True)
class Study(Component, ABC):
    """A question put to the distances. Only `headline` and `run` are required.

    The class methods get stored results alone, since `compare` and `report` have no data.
    """

    kind = "study"
    headline: ClassVar[Headline | None] = None
    """The metric that ranks jobs, and that a search optimises. Without one, define `summarise`."""
    default_dataset: ClassVar[str] = "textures"
    rows_file: ClassVar[str] = "per_item.csv"
    internal_columns: ClassVar[tuple[str, ...]] = ("unit",)
    """Kept in the result, and left out of `rows_file`."""

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        """The job with its defaults filled in and its unused axes dropped. Raises on bad input."""
        pipeline = job.pipeline.resolved(indexed.data.kind)
        return Job(self, job.source, job.preprocess, pipeline, seed=job.seed)

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        """About how many pairs it compresses."""
        return len(indexed.data) * (len(indexed.data) - 1) // 2

    @abstractmethod
    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome: ...

    def figure_files(self, job: Job, indexed: IndexedDataset, outcome: Outcome) -> Files:
        """What figures will need of the data, such as thumbnails. Asked only if they are wanted."""
        return {}

    @classmethod
    def ranked_by(cls, metrics: Mapping[str, float]) -> Headline | None:
        """The headline of a job with these metrics. Override it if that depends on the data."""
        return cls.headline

    @classmethod
    def summarise(cls, results: Sequence[Result]) -> Section:
        """Tables, tests and figures over finished jobs. By default, a ranking by the headline."""
        assert cls.headline
        own = {cls.headline.metric + end for end in ("", "_low", "_high")} | set(COSTS)
        keys = (key for result in results for key in result.metrics if key not in own)
        extras = {key: key.replace("_", " ") for key in keys}
        found = standings(results, cls.headline)
        return ranked_section(found, cls.name, cls.name.capitalize(), extras)

    @classmethod
    def job_figures(cls, result: Result) -> Sequence[Figure | Table]:
        """What the report shows of one job."""
        return []

    @classmethod
    def brief(cls, result: Result) -> dict[str, Any]:
        """The job's main values, for --json."""
        return {cls.headline.metric: result.metrics[cls.headline.metric]} if cls.headline else {}


def settled_by(space: MetricSpace) -> Settings:
    """The compressor's settings and a tree's bins as they were used, in place of `auto`."""
    used = space.compressor.params() if space.pipeline.compressor else {}
    settled = {f"compressor.{key}": value for key, value in used.items()}
    bins = space.prepared.fitted.get("bins")
    return settled if bins is None else settled | {"tree.bins": int(bins)}


def matrix_file(
    indexed: IndexedDataset, matrix: Array | None, items: tuple[Array, Array] | None = None
) -> Files:
    """`items` are the numbers of its rows and columns, unless it is all items by all."""
    if matrix is None or matrix.size > ARTIFACT_PAIRS:
        return {}
    names = np.array(indexed.data.names)
    rows, columns = (names[numbers] for numbers in items) if items else (names, names)
    return {"distances.npz": {"distances": matrix, "rows": rows, "columns": columns}}
