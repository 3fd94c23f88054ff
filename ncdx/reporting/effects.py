"""What each axis of a sweep does to the error rate."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ncdx.tables import Table

from .results import Result


def effects(results: Sequence[Result]) -> Table:
    """Each option against the axis's first, over the pairs of jobs that differ in nothing else.

    A plain mean would mislead whenever the sweep is not a full grid.
    """
    jobs = [({"tree": "none"} | each.params, each.metrics["error_rate"]) for each in results]
    rows = []
    for key in dict.fromkeys(key for params, _ in jobs for key in params):
        first, *values = dict.fromkeys(params[key] for params, _ in jobs if key in params)
        for value in values:
            before, after = ([job for job in jobs if job[0].get(key) == v] for v in (first, value))
            changes = [
                new_rate - old_rate
                for (old, old_rate), (new, new_rate) in product(before, after)
                if _all_else_equal(old, new, key)
            ]
            if changes:
                spread = f"{min(changes):+.4f} to {max(changes):+.4f}"
                rows.append(
                    [key, first, value, f"{np.mean(changes):+.4f}", spread, str(len(changes))]
                )
    header = ["key", "from", "to", "mean change in error", "range", "pairs of jobs"]
    return Table("effects", "The effect of each axis, all else equal", header, rows)


def _all_else_equal(a: dict[str, str], b: dict[str, str], key: str) -> bool:
    """A key that only one job has, such as a scan beside `ppm2d`, comes with the change."""
    shared = (name for name in a.keys() & b.keys() if key not in (name, name.partition(".")[0]))
    return all(a[name] == b[name] for name in shared)
