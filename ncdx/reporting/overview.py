"""Figures that set the jobs of a sweep side by side. They need only the stored results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .canvas import MOST_LABELS, figure, heat_map, short
from .results import Result
from .summary import Summary, finished, transforms


def draw_overview(results: Sequence[Result], summary: Summary, folder: Path) -> None:
    classified = sorted(
        finished(results, "classification"), key=lambda each: each.metrics["error_rate"]
    )[:MOST_LABELS]
    if len(classified) > 1:
        _ranking(folder / "ranking.png", classified)
        _error_against_time(folder / "error_against_time.png", classified)
        _substrings(folder / "substrings.png", classified)
        _p_values(folder / "p_values.png", classified, summary)
    _curves(
        folder / "error_by_k.png",
        classified,
        {"error_by_k": "k"},
        "test error (choosing k from this would flatter it)",
    )
    _curves(
        folder / "compression_rates.png",
        classified,
        {"compression_rate": "compressed size / raw size"},
        "items",
    )
    if measured := finished(results, "invariance"):
        _invariance(folder, measured, summary)
        names = dict.fromkeys(name for each in measured for name in each.curves)
        _curves(
            folder / "curves.png",
            measured,
            {name: name.partition(".")[2] for name in names},
            "mean NCD",
        )


def _style(number: int, size: int = 4) -> dict[str, Any]:
    return {"color": f"C{number}", "marker": "os^vDx"[number // 10 % 6], "markersize": size}


def _ranking(path: Path, results: Sequence[Result]) -> None:
    error, low, high = (
        np.array([each.metrics[f"error_rate{end}"] for each in results])
        for end in ("", "_low", "_high")
    )
    with figure(path, 8, 1 + 0.26 * len(results)) as drawing:
        axes = drawing.subplots()
        axes.errorbar(
            error, range(len(results)), xerr=[error - low, high - error], fmt="o", capsize=3
        )
        axes.axvline(results[0].metrics["majority_error_rate"], color="0.6", linestyle=":")
        axes.set_yticks(range(len(results)), [short(each.name, 60) for each in results])
        axes.set(
            xlabel="error rate and 95% interval; dotted: guessing the largest class",
            ylim=(len(results) - 0.5, -0.5),
            xlim=(0, None),
        )


def _error_against_time(path: Path, results: Sequence[Result]) -> None:
    with figure(path, 9, max(4, 0.2 * len(results))) as drawing:
        axes = drawing.subplots()
        for number, each in enumerate(results):
            axes.plot(
                each.metrics["seconds"],
                each.metrics["error_rate"],
                linestyle="",
                label=short(each.name),
                **_style(number, size=7),
            )
        axes.set(
            xlabel="seconds, with whatever was already cached", ylabel="error rate", xlim=(0, None)
        )
        drawing.legend(loc="outside right upper", frameon=False)


def _p_values(path: Path, results: Sequence[Result], summary: Summary) -> None:
    """Lan and Harvey, Fig. 8."""
    place = {each.name: at for at, each in enumerate(results)}
    values = np.full((len(place), len(place)), np.nan)
    for test in summary.comparisons:
        if test["a"] in place and test["b"] in place:
            values[place[test["a"]], place[test["b"]]] = values[
                place[test["b"]], place[test["a"]]
            ] = test["p_value"]
    if np.isfinite(values).any():
        cells = [
            ["" if np.isnan(p) else "<.001" if p < 0.001 else f"{p:.3f}" for p in row]
            for row in values
        ]
        strength = -np.log10(np.maximum(values, 1e-6))
        heat_map(
            path,
            strength,
            (list(place), list(place)),
            "McNemar p-values (colour: -log10 p)",
            cells=cells,
        )


def _substrings(path: Path, results: Sequence[Result]) -> None:
    """Lan and Harvey, Fig. 11."""
    pairs: dict[str, dict[str, float]] = {}
    for each in results:
        if "tree.substring" in each.params:
            name = each.name.replace(" substring=true", "")
            pairs.setdefault(name, {})[each.params["tree.substring"]] = each.metrics["error_rate"]
    pairs = {name: both for name, both in sorted(pairs.items()) if len(both) == 2}
    if pairs:
        with figure(path, 8, 1.2 + 0.5 * len(pairs)) as drawing:
            axes, at = drawing.subplots(), np.arange(len(pairs))
            for shift, key, label in ((-0.2, "false", "whole string"), (0.2, "true", "substring")):
                axes.bar_label(
                    axes.barh(at + shift, [both[key] for both in pairs.values()], 0.4, label=label),
                    fmt=" %.3f",
                )
            axes.set_yticks(at, list(map(short, pairs)))
            axes.set_xlabel("error rate")
            axes.invert_yaxis()
            drawing.legend(loc="outside upper center", ncols=2, frameon=False)


def _curves(path: Path, results: Sequence[Result], titles: dict[str, str], ylabel: str) -> None:
    """A panel for each named curve, and a line for each job: Lan and Harvey's Fig. 2 and 7 too."""
    drawn: dict[str, Result] = {}
    for each in results:
        if titles.keys() & each.curves.keys():
            drawn.setdefault(str([each.curves.get(name) for name in titles]), each)
    if not drawn:
        return
    across = min(4, len(titles))
    down = -(-len(titles) // across)
    with figure(
        path, 3 + (6 if across == 1 else 2.6 * across), max(4, 2.6 * down, 0.2 * len(drawn))
    ) as drawing:
        panels, lines = drawing.subplots(down, across, squeeze=False, sharey=True).ravel(), {}
        for axes, (name, title) in zip(panels, titles.items(), strict=False):
            for number, each in enumerate(drawn.values()):
                if name in each.curves:
                    (lines[short(each.name)],) = axes.plot(
                        each.curves[name]["x"],
                        each.curves[name]["y"],
                        linewidth=1,
                        **_style(number),
                    )
            axes.set_xlabel(title)
        for axes in panels[len(titles) :]:
            axes.set_axis_off()
        drawing.supylabel(ylabel, fontsize=9)
        drawing.legend(lines.values(), lines, loc="outside right upper", frameon=False)


def _invariance(folder: Path, results: Sequence[Result], summary: Summary) -> None:
    names = transforms(results)
    values = np.array(
        [[each.metrics.get(f"mean_ncd.{name}", np.nan) for each in results] for name in names]
    )
    if np.isfinite(values).any():
        cells = [["" if np.isnan(value) else f"{value:.3f}" for value in row] for row in values]
        labels = names, [each.name for each in results]
        heat_map(
            folder / "mean_ncd.png",
            values,
            labels,
            "Mean NCD to the transformed copy",
            cells=cells,
            colours="viridis",
        )
    f_values = np.array([[test["f"], test["repeated_f"]] for test in summary.anova], float)
    if np.isfinite(f_values).any():
        cells = [
            ["" if np.isnan(value) else f"F = {value:,.1f}" for value in row] for row in f_values
        ]
        labels = [test["transform"] for test in summary.anova], ["one-way", "repeated measures"]
        heat_map(
            folder / "anova.png",
            np.log10(1 + f_values),
            labels,
            "ANOVA (colour: log10 F)",
            cells=cells,
        )
