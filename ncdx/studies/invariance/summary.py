"""Invariance jobs side by side: Mortensen et al.'s Tables 1 and 2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ncdx.interfaces import Array
from ncdx.reporting.figures import Chart, Figure, Grid, Series
from ncdx.reporting.grouping import Contest, contests, grouped
from ncdx.reporting.results import Curve, Result
from ncdx.reporting.summary import Section
from ncdx.statistics.means import mean_interval
from ncdx.tables import Table

from .anova import NO_VARIANCE, anova_section


@dataclass(frozen=True)
class Moved:
    """How far the transforms moved each image under one method, as a mean over its seeds."""

    distances: dict[str, Array | None]
    """By transform. None where it was left blank."""
    curves: dict[str, Curve]
    correlations: dict[str, float | None]
    in_anova: bool
    scale: tuple[str, str]
    """The metric and the formula. Distances on two scales cannot be set against each other."""

    @classmethod
    def of(cls, jobs: Sequence[Result]) -> Self:
        first = jobs[0]
        distances = {
            name: np.mean([list(map(float, job.columns[name])) for job in jobs], axis=0)
            if f"mean_ncd.{name}" in first.metrics
            else None
            for name in first.settings["study.transforms"]
        }
        curves = {
            key.removeprefix("curve."): {
                "x": curve["x"],
                "y": np.mean([job.curves[key]["y"] for job in jobs], axis=0).tolist(),
            }
            for key, curve in first.curves.items()
        }
        correlations = {}
        for name in curves:
            values = np.array([job.metrics.get(f"rank_correlation.{name}") for job in jobs], float)
            correlations[name] = None if np.isnan(values).any() else float(values.mean())
        in_anova = first.details["takes_strings"] or first.settings["study.anova"] == "all"
        scale = first.settings.get("metric", "ncd"), first.settings.get("distance.formula", "ncd")
        return cls(distances, curves, correlations, in_anova, scale)


def section(results: Sequence[Result]) -> Section:
    whole = Section()
    for contest in contests(results):
        methods = {name: Moved.of(jobs) for name, jobs in contest.methods.items()}
        scales = grouped(methods.items(), lambda each: each[1].scale)
        for (metric, formula), alike in scales.items():
            scale = "" if len(scales) == 1 else formula if formula != "ncd" else metric
            title = ", ".join(filter(None, [contest.title, scale]))
            whole.extend(_placed(_on_one_scale(dict(alike)), replace(contest, title=title)))
        if len(scales) > 1:
            whole.notices.append("each metric and formula has its own scale, so is tested apart")
    return whole


def _on_one_scale(methods: dict[str, Moved]) -> Section:
    transforms = list(dict.fromkeys(name for each in methods.values() for name in each.distances))
    measured = {
        transform: {
            name: values
            for name, each in methods.items()
            if (values := each.distances.get(transform)) is not None
        }
        for transform in transforms
    }
    part = Section()
    if any(measured.values()):
        part.headlines.append(_least_moved(measured))
        part.tables.append(_means_table(measured, list(methods)))
        part.figures.append(_means_figure(measured, list(methods)))
    part.extend(_strengths(methods))
    compared = {
        transform: {name: values for name, values in groups.items() if methods[name].in_anova}
        for transform, groups in measured.items()
    }
    part.extend(anova_section(compared))
    return part


def _placed(part: Section, contest: Contest) -> Section:
    """With several datasets or scales, everything says which one it is about."""
    if not (title := contest.title):
        return part
    where = {"dataset": contest.dataset}
    return Section(
        [f"On {title}: {headline}" for headline in part.headlines],
        [replace(t, name=f"{t.name}.{title}", title=f"{t.title}: {title}") for t in part.tables],
        [replace(each, name=f"{each.name}.{title}", group=title) for each in part.figures],
        [row | where for row in part.comparisons],
        {f"{key} {title}": value for key, value in part.metrics.items()},
        [f"{title}: {notice}" for notice in part.notices],
        {name: [row | where for row in rows] for name, rows in part.records.items()},
    )


def _least_moved(measured: dict[str, dict[str, Array]]) -> str:
    means = {
        (transform, name): float(values.mean())
        for transform, groups in measured.items()
        for name, values in groups.items()
    }
    least, most = (
        f"{means[pair]:.3f} ({pair[0]} under {pair[1]})"
        for pair in (min(means, key=means.__getitem__), max(means, key=means.__getitem__))
    )
    return f"The mean distance to a transformed copy runs from {least} to {most}."


def _means_table(measured: dict[str, dict[str, Array]], methods: list[str]) -> Table:
    rows, records = [], []
    for transform, groups in measured.items():
        cells = dict.fromkeys(methods, "")
        for name, values in groups.items():
            mean, (low, high) = float(values.mean()), mean_interval(values) or (None, None)
            cells[name] = f"{mean:.3f}" + ("" if high is None else f" ±{high - mean:.3f}")
            ends = {"mean_ncd": mean, "mean_ncd_low": low, "mean_ncd_high": high}
            records.append({"transform": transform, "job": name, **ends})
        rows.append([transform, *cells.values()])
    title = "Mean distance to the transformed copy, with 95% intervals"
    return Table("mean_ncd", title, ["transform", *methods], rows, records)


def _means_figure(measured: dict[str, dict[str, Array]], methods: list[str]) -> Figure:
    means = np.array(
        [[np.mean(groups.get(name, np.nan)) for name in methods] for groups in measured.values()]
    )
    cells = [["" if np.isnan(mean) else f"{mean:.3f}" for mean in row] for row in means]
    shades = np.nan_to_num(1 - means / max(1, np.nanmax(means)))
    note = "The darker a cell, the less the transform moves an image."
    return Grid("mean_ncd", "Mean distance", list(measured), methods, cells, shades, note=note)


def _strengths(methods: dict[str, Moved]) -> Section:
    transforms = list(dict.fromkeys(name for each in methods.values() for name in each.curves))
    part, shown, records = Section(), [], []
    for transform in transforms:
        tried = {name: each for name, each in methods.items() if transform in each.curves}
        values = {name: each.correlations[transform] for name, each in tried.items()}
        shown.append(
            {"transform": transform}
            | {name: NO_VARIANCE if rho is None else f"{rho:.3f}" for name, rho in values.items()}
        )
        records += [
            {"transform": transform, "job": name, "rank_correlation": rho}
            for name, rho in values.items()
        ]
        series = [
            Series(name, each.curves[transform]["x"], each.curves[transform]["y"])
            for name, each in tried.items()
        ]
        title = f"Distance against the strength of {transform}"
        part.figures.append(Chart(f"curves.{transform}", title, transform, "mean distance", series))
    if shown:
        title = "Spearman's correlation of distance with strength"
        part.tables.append(Table.of("rank_correlation", title, shown, records))
    return part
