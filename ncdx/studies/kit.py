"""What a plugin's study builds on, besides `ncdx.Study`, `Outcome`, `Headline` and `Section`."""

from ncdx.data.indexed import IndexedDataset
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible
from ncdx.reporting.figures import Chart, Drawing, Figure, Grid, Interval, Intervals, Series
from ncdx.reporting.results import Result
from ncdx.tables import Table

from .job import Job

__all__ = [
    "Chart",
    "Drawing",
    "Figure",
    "Grid",
    "Incompatible",
    "IndexedDataset",
    "Interval",
    "Intervals",
    "Job",
    "Result",
    "Runtime",
    "Series",
    "Table",
]
