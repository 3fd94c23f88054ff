"""The section of a study whose jobs are ranked by one number."""

from collections.abc import Mapping, Sequence

from .across import across_datasets, by_dataset_table
from .effects import effects
from .figures import Chart, Figure, Series
from .grouping import grouped
from .ranking import (
    SIGNIFICANT,
    Standing,
    ranking_figure,
    ranking_table,
    significance_figure,
    tests_table,
    verdict,
)
from .summary import Section

_MOST_VERDICTS = 4


def ranked_section(
    found: Sequence[Standing],
    name: str,
    title: str,
    extras: Mapping[str, str],
    reference: tuple[str, str] | None = None,
) -> Section:
    """`name` and `title` are the ranking's. See `ranking_table` and `ranking_figure` too."""
    section = across_datasets(found) if len(found) > 1 else Section()
    few = len(found) <= _MOST_VERDICTS
    section.headlines += [verdict(each) for each in found] if few else [_tally(found)]
    tables = [
        *([by_dataset_table(found)] if len(found) > 1 else []),
        *section.tables,
        ranking_table(found, name, title, extras),
        effects(found),
        tests_table(found),
    ]
    section.tables = [table for table in tables if table.rows]
    section.comparisons = [test for standing in found for test in standing.tests]
    for standing in found:
        if len(standing.scores) > 1:
            section.figures.append(ranking_figure(standing, reference))
        if standing.tests:
            section.figures.append(significance_figure(standing))
        splits = {
            tuple(job.split_digest for job in jobs) for jobs in standing.contest.methods.values()
        }
        if len(splits) > 1:
            section.notices.append("jobs whose folds differ are not tested against each other")
    if len(found) == 1:
        section.metrics[f"best_{found[0].best.headline.metric}"] = found[0].best.value
        if lead := found[0].lead():
            section.metrics["p_holm_of_lead"] = lead["p_holm"]
    return section


def curve_chart(
    standing: Standing, name: str, curve: str, title: str, labels: tuple[str, str], note: str = ""
) -> list[Figure]:
    """Each method's stored curve, if any has it. Of several seeds, the first stands for all."""
    curves = {
        method: jobs[0].curves[curve]
        for method, jobs in standing.contest.methods.items()
        if curve in jobs[0].curves
    }
    series = [
        Series(first, curves[first]["x"], curves[first]["y"], twins=len(twins))
        for first, *twins in grouped(curves, lambda method: repr(curves[method])).values()
    ]
    group = standing.contest.title
    chart = Chart(standing.file_name(name), title, *labels, series, note=note, group=group)
    return [chart] if series else []


def _tally(found: Sequence[Standing]) -> str:
    """Which methods led the most contests, and how often significantly."""
    led: dict[str, list[bool]] = {}
    for standing in found:
        (name, best), *others = standing.scores.items()
        if others and others[0][1].value != best.value:
            test = standing.lead()
            led.setdefault(name, []).append(bool(test and test["p_holm"] < SIGNIFICANT))
    if not led:
        return f"No method led another in any of the {len(found)} rankings."
    tested = any(standing.tests for standing in found)
    leaders = [
        f"{name} leads {len(wins)}" + (f" ({sum(wins)} significantly)" if tested else "")
        for name, wins in sorted(led.items(), key=lambda each: -len(each[1]))
    ]
    rest = f"; {len(leaders) - 3} more lead some" if len(leaders) > 3 else ""
    return f"Of the {len(found)} rankings, {', '.join(leaders[:3])}{rest}."
