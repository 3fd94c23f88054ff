"""Which test items a classifier got wrong, in each repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ncdx.data import duplicates
from ncdx.digests import digest
from ncdx.interfaces import Array

from . import error_rates


@dataclass(frozen=True, eq=False)
class Predictions:
    wrong: Array
    """A row for each repeat, and a column for each test item."""
    units: Array
    crossed: bool
    """Whether the test items also train each other, as in cross-validation."""
    items_key: str
    """Equal between two results on one dataset if they tested the same items."""

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Any]]) -> Self:
        """From a result's `label`, `predicted`, `fold`, `unit` and, if it has one, `repeat`."""
        repeats = max(columns.get("repeat", [0])) + 1
        labels, predicted, folds, units = (
            np.reshape(columns[name], (repeats, -1))
            for name in ("label", "predicted", "fold", "unit")
        )
        crossed = bool(np.ptp(folds))
        # Folds test every item. Otherwise the units say which, whatever the files are called.
        which = "all" if crossed else units[0].astype(np.int64)
        return cls(labels != predicted, units[0], crossed, digest(which, *map(str, labels[0])))

    @classmethod
    def pooled(cls, runs: Sequence[Self]) -> Self:
        """Runs of one method with different seeds, as the repeats of one run."""
        units = shared_units(runs)
        return replace(runs[0], wrong=np.vstack([run.wrong for run in runs]), units=units)

    def rate(self) -> error_rates.Rate:
        """The mean error rate over the repeats."""
        return error_rates.rate(self.wrong, self.units, self.crossed)

    @property
    def deviation(self) -> float | None:
        """The standard deviation of the error rate between repeats."""
        return float(self.wrong.mean(axis=1).std(ddof=1)) if len(self.wrong) > 1 else None


def shared_units(runs: Sequence[Predictions]) -> Array:
    """What any of the runs keeps together: their preprocessing may have made other copies."""
    if len({run.items_key for run in runs}) != 1:
        raise ValueError("only runs on the same test items can be pooled or compared")
    if all(np.array_equal(run.units, runs[0].units) for run in runs):
        return runs[0].units
    return duplicates.units(np.arange(len(runs[0].units)), *(run.units for run in runs))
