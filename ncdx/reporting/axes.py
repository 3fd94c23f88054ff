"""The geometry of a chart in the page, in per cent of its frame, so that it fits any screen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ncdx.interfaces import Array

from .figures import Chart, Intervals, Numbers, Series

_TICKS = 5
_MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def over(cls, parts: Iterable[Numbers]) -> Axis:
        values = np.concatenate([np.empty(0), *parts])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        if high - low < 1e-9:
            low, high = min(0, low), max(1, high)
        elif 0 < low < high / 3:
            low = 0
        rough = (high - low) / _TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        is_whole = high > 1 and not np.any(values % 1)
        margin = _MARGIN * (high - low)
        return cls(low - margin, high + margin, max(1, step) if is_whole else step)

    def at(self, value: float) -> float:
        return round(float(self.places([value])[0]), 2)

    def places(self, values: Numbers) -> Array:
        return np.interp(values, (self.low, self.high), (0, 100))

    def ticks(self) -> list[tuple[float, str]]:
        steps = range(math.ceil(self.low / self.step), math.floor(self.high / self.step) + 1)
        return [(self.at(each * self.step), f"{each * self.step:g}") for each in steps]


class Frame:
    """SVG paths for a chart's series."""

    def __init__(self, chart: Chart) -> None:
        self.x = Axis.over(series.x for series in chart.series)
        self.y = Axis.over(ys for series in chart.series for ys in (series.y, *(series.band or ())))
        self.is_sparse = all(len(series.x) <= 8 for series in chart.series)

    def line(self, series: Series) -> str:
        return "M" + "L".join(self._points(series.x, series.y))

    def dots(self, series: Series) -> str:
        """Strokes of no length, whose round caps stay round however the frame is stretched."""
        return "".join(f"M{point}h0" for point in self._points(series.x, series.y))

    def band(self, series: Series) -> str:
        low, high = (self._points(series.x, edge) for edge in series.band or ())
        return "M" + "L".join(low + high[::-1]) + "Z"

    def _points(self, xs: Numbers, ys: Numbers) -> list[str]:
        points = np.column_stack([self.x.places(xs), 100 - self.y.places(ys)])
        return [f"{x:.4g} {y:.4g}" for x, y in points[np.isfinite(points).all(axis=1)].tolist()]


def interval_axis(figure: Intervals) -> Axis:
    marks = [[row.value, *(row.ends or ())] for row in figure.rows]
    return Axis.over([*marks, [] if figure.reference is None else [figure.reference]])
