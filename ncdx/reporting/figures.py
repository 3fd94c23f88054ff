"""Figures as plain data. The report shows them as HTML, and `drawing` turns them into files."""

import colorsys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ncdx.interfaces import Array

Numbers = Sequence[float] | Array
_PALETTE = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"),
)
_MOST_LEAVES = 400
_GOLDEN_TURN = 0.381966


@dataclass(frozen=True)
class Figure:
    name: str
    """For its file, and its place in the page."""
    title: str
    note: str = field(default="", kw_only=True)
    """How to read it."""
    group: str = field(default="", kw_only=True)
    """The figures of one group are folded away under this heading."""


@dataclass(frozen=True)
class Series:
    name: str
    x: Numbers
    y: Numbers
    band: tuple[Numbers, Numbers] | None = None
    """The low and the high edge of a band around `y`."""
    twins: int = 0
    """How many other jobs have the very same line."""

    @property
    def label(self) -> str:
        return f"{self.name}, and {self.twins} more" if self.twins else self.name


@dataclass(frozen=True)
class Chart(Figure):
    """Lines, or points alone."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    joined: bool = True
    of_jobs: bool = True
    """Whether the series are jobs, each of which keeps one colour in every figure."""


@dataclass(frozen=True)
class Interval:
    name: str
    value: float
    ends: tuple[float, float] | None = None


@dataclass(frozen=True)
class Intervals(Figure):
    """A value for each job, on one axis."""

    label: str
    rows: Sequence[Interval]
    reference: float | None = None
    """Where to draw a dotted line."""


@dataclass(frozen=True)
class RankDiagram(Figure):
    """A critical-difference diagram (Demšar, 2006)."""

    ranks: dict[str, float]
    """Each method's mean rank, the best first."""
    bars: Sequence[tuple[float, float]]
    """The ranks between which no two methods differ significantly."""
    critical_difference: float


@dataclass(frozen=True)
class Grid(Figure):
    """A table of shaded cells."""

    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[str]]
    shades: Array
    """From 0, which is blank, to 1."""


@dataclass(frozen=True)
class Branching(Figure):
    """A tree with its root on the left."""

    places: Array
    """Each node's distance from the root, and its row."""
    parents: Sequence[int]
    leaves: Sequence[str]
    """The name in each row."""

    @property
    def named(self) -> bool:
        return len(self.leaves) <= _MOST_LEAVES

    def elbows(self) -> list[list[tuple[float, float]]]:
        """The line from each node's parent to it."""
        pairs = zip(self.places[list(self.parents)].tolist(), self.places.tolist(), strict=True)
        return [[(left, top), (left, row), (right, row)] for (left, top), (right, row) in pairs]


@dataclass(frozen=True)
class Thumbnail:
    picture: str
    """A JPEG, in base 64."""
    caption: Sequence[str]


@dataclass(frozen=True)
class Gallery(Figure):
    """Thumbnails, in sets that stay side by side."""

    sets: Sequence[Sequence[Thumbnail]]


@dataclass(frozen=True)
class Drawing(Figure):
    """Anything else. It is slow, and the page shows it as a picture."""

    draw: Callable[[Any], None]
    """Fills a matplotlib figure."""
    inches: tuple[float, float] = (6, 4)


@dataclass(frozen=True)
class Picture(Figure):
    png: bytes


class Colours:
    """A colour for each name, which stays the same however often it is asked for."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}

    def __getitem__(self, name: str) -> str:
        number = self._numbers.setdefault(name, len(self._numbers))
        if number < len(_PALETTE):
            return _PALETTE[number]
        shades = colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, 0.28 + 0.14 * (number % 3), 0.7)
        return "#" + bytes(round(255 * shade) for shade in shades).hex()

    def of(self, chart: Chart) -> list[str]:
        colours = self if chart.of_jobs else Colours()
        return [colours[series.name] for series in chart.series]
