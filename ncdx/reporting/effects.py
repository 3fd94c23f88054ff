"""What each axis of a sweep does to a study's headline."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean

from ncdx.interfaces.parameters import spelt
from ncdx.tables import Table

from .grouping import grouped, method
from .ranking import Standing
from .results import Settings

Scored = tuple[Settings, float]


def effects(found: Sequence[Standing]) -> Table:
    """Each option against the axis's first, over the pairs of jobs that differ in nothing else.

    A plain mean would mislead whenever the sweep is not a full grid.
    """
    contests = [
        [
            ({"tree": "none"} | method(jobs[0]), standing.scores[name].value)
            for name, jobs in standing.contest.methods.items()
        ]
        for standing in found
    ]
    everyone = [settings for contest in contests for settings, _ in contest]
    records = []
    for key in dict.fromkeys(key for settings in everyone for key in settings):
        first, *values = dict.fromkeys(settings[key] for settings in everyone if key in settings)
        by_value = [
            grouped((job for job in contest if key in job[0]), lambda job, key=key: job[0][key])  # type: ignore[misc]
            for contest in contests
        ]
        for value in values:
            changes = [
                change
                for jobs in by_value
                for change in _changes(jobs.get(first, []), jobs.get(value, []), key)
            ]
            if changes:
                records.append(
                    {"key": key, "from": spelt(first), "to": spelt(value), "mean": fmean(changes)}
                    | {"least": min(changes), "most": max(changes), "pairs": len(changes)}
                )
    shown = [
        {column: record[column] for column in ("key", "from", "to")}
        | {
            f"mean change in {found[0].best.headline.title}": f"{record['mean']:+.4f}",
            "range": f"{record['least']:+.4f} to {record['most']:+.4f}",
            "pairs of jobs": record["pairs"],
        }
        for record in records
    ]
    return Table.of("effects", "The effect of each axis, all else equal", shown, records)


def _changes(before: Sequence[Scored], after: Sequence[Scored], key: str) -> list[float]:
    return [
        new_value - old_value
        for (old, old_value), (new, new_value) in product(before, after)
        if _all_else_equal(old, new, key)
    ]


def _all_else_equal(a: Settings, b: Settings, key: str) -> bool:
    """A key that only one job has, such as a scan beside `ppm2d`, comes with the change."""
    shared = (name for name in a.keys() & b.keys() if key not in (name, name.partition(".")[0]))
    return all(a[name] == b[name] for name in shared)
