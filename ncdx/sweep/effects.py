"""What each axis of a sweep does to the error rate."""

from collections.abc import Sequence

import numpy as np

from ncdx.tables import Table

from .results import Result


def effects(results: Sequence[Result]) -> Table:
    """Each option against the axis's first, over the pairs of jobs that differ in nothing else.

    A plain mean would mislead whenever the sweep is not a full grid.
    """
    rows = []
    for key in dict.fromkeys(key for result in results for key in result.params):
        by_value: dict[str, dict[str, float]] = {}
        for result in results:
            others = {
                name: value
                for name, value in result.params.items()
                if name != key and not name.startswith(f"{key}.")
            }
            if key in result.params:
                by_value.setdefault(result.params[key], {})[str(sorted(others.items()))] = (
                    result.metrics["error_rate"]
                )
        (first, baseline), *rest = by_value.items()
        for value, rates in rest:
            changes = [
                rates[others] - baseline[others] for others in rates.keys() & baseline.keys()
            ]
            if changes:
                spread = f"{min(changes):+.4f} to {max(changes):+.4f}"
                rows.append(
                    [key, first, value, f"{np.mean(changes):+.4f}", spread, str(len(changes))]
                )
    header = ["key", "from", "to", "mean change in error", "range", "pairs of jobs"]
    return Table("effects", "The effect of each axis, all else equal", header, rows)
