"""The values that a search may try, from Hydra's `choice`, `range` and `interval`."""

from collections.abc import Callable
from dataclasses import dataclass

from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from ncdx.errors import NcdxError

from . import syntax

_DEFINE_THE_TASK = ("dataset", "study", "cv", "seed", "fit_on", "engine", "cache", "output")


@dataclass(frozen=True)
class Numbers:
    low: float
    high: float
    """Inclusive. If both are ints, so is every value."""
    step: float | None = None
    log: bool = False

    @property
    def whole(self) -> bool:
        return all(isinstance(each, int) for each in (self.low, self.high, self.step or 1))


Dimension = Numbers | list[str]


def dimensions(
    written: dict[str, str], values_of: Callable[[str, str], list[str]]
) -> dict[str, Dimension]:
    """Those of the keys that have more than one value."""
    space: dict[str, Dimension] = {}
    for key, text in written.items():
        dimension = _interval(key, text) or _listed(key, text, values_of(key, text))
        if isinstance(dimension, Numbers) or len(dimension) > 1:
            if key.partition(".")[0] in _DEFINE_THE_TASK:
                raise NcdxError(f"a search compares methods on one task, so {key} cannot vary")
            space[key] = dimension
    if not space:
        raise NcdxError("there is nothing to search: give a key choice(), range() or interval()")
    return space


def _interval(key: str, text: str) -> Numbers | None:
    sweep = syntax.parse(f"{key}={text}").value() if "interval(" in text else None
    if not isinstance(sweep, IntervalSweep):
        return None
    assert sweep.start is not None and sweep.end is not None
    is_log = "log" in sweep.tags
    if sweep.start > sweep.end or (is_log and sweep.start <= 0):
        raise NcdxError(f"{key}={text}: an interval must rise, and for tag(log) start above 0")
    return Numbers(sweep.start, sweep.end, log=is_log)


def _listed(key: str, text: str, values: list[str]) -> Dimension:
    """A range keeps its order, which a sampler can use."""
    sweep = syntax.parse(f"{key}={text}").value() if text.startswith("range(") else None
    if not isinstance(sweep, RangeSweep) or len(values) < 2:
        return values
    numbers = [syntax.value_of(value) for value in values]
    step = sweep.step if isinstance(sweep.step, int) else float(sweep.step)
    return Numbers(min(numbers), max(numbers), abs(step))
