"""Compare results: the tables and significance tests of a sweep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from ncdx.interfaces import Array
from ncdx.statistics import error_rates, means
from ncdx.tables import Table

from .results import Result

NO_VARIANCE = "no variance"


@dataclass
class Summary:
    tables: list[Table] = field(default_factory=list)
    comparisons: list[dict[str, Any]] = field(default_factory=list)
    anova: list[dict[str, Any]] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def document(self, results: Sequence[Result]) -> dict[str, Any]:
        """What --json prints."""
        anova = {"anova": self.anova} if self.anova else {}
        return {
            "jobs": [_job_entry(result) for result in results],
            "comparisons": self.comparisons,
            **anova,
        }


def finished(results: Sequence[Result], study: str) -> list[Result]:
    return [result for result in results if result.status == "ok" and result.study == study]


def comparable(results: Sequence[Result]) -> list[list[Result]]:
    """The sets of results that have the same items and folds."""
    sets: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        sets.setdefault((result.study, result.data_digest, result.split_digest), []).append(result)
    return list(sets.values())


def summarise(results: Sequence[Result]) -> Summary:
    summary = Summary()
    steps: dict[str, Callable[[list[Result], Summary], None]] = {
        "classification": _classification,
        "invariance": _invariance,
        "retrieval": _retrieval,
    }
    for study, step in steps.items():
        if done := finished(results, study):
            step(done, summary)
    summary.notices += dict.fromkeys(notice for result in results for notice in result.notices)
    return summary


def _job_entry(result: Result) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": result.name, "status": result.status}
    if result.status != "ok":
        entry["reason"] = result.reason
    elif result.study == "classification":
        entry |= {
            "error_rate": result.metrics["error_rate"],
            "predictions": str(result.folder / "predictions.csv"),
        }
    elif result.study == "invariance":
        entry["mean_ncd"] = {
            name: result.metrics.get(f"mean_ncd.{name}") for name in transforms([result])
        }
    else:
        entry["map"] = result.metrics["map"]
    details = {"metrics": result.metrics, "params": result.params, "folder": str(result.folder)}
    return entry | {"mlflow_run_id": result.mlflow_run_id} | details


def _p(value: float | None) -> str:
    return NO_VARIANCE if value is None else "<1e-300" if value < 1e-300 else f"{value:.3g}"


def _interval(result: Result, low: str, high: str) -> str:
    return (
        f"{result.metrics[low]:.3f} to {result.metrics[high]:.3f}" if low in result.metrics else ""
    )


def _classification(results: list[Result], summary: Summary) -> None:
    copies = "error_rate_without_duplicates"
    extra = [copies] if any(copies in result.metrics for result in results) else []
    rows = [
        [
            result.name,
            f"{result.metrics['error_rate']:.4f}",
            _interval(result, "error_rate_low", "error_rate_high"),
            *(
                f"{result.metrics[key]:.4f}" if key in result.metrics else ""
                for key in [*extra, "majority_error_rate"]
            ),
            f"{result.metrics['seconds']:.1f}",
        ]
        for result in sorted(results, key=lambda result: result.metrics["error_rate"])
    ]
    header = [
        "job",
        "error",
        "95% interval",
        *["without duplicates"] * len(extra),
        "largest class",
        "seconds",
    ]
    summary.tables.append(Table("ranking", "Error rates", header, rows))
    sets = comparable(results)
    if len(sets) > 1:
        summary.notices.append("jobs whose items or folds differ are not tested against each other")
    pairs = [pair for same in sets for pair in combinations(same, 2)]
    p_values = [
        error_rates.mcnemar(mistakes(a), mistakes(b), np.array(a.columns["unit"])) for a, b in pairs
    ]
    rows = []
    for (a, b), p_value, adjusted in zip(pairs, p_values, error_rates.holm(p_values), strict=True):
        only_a = int(np.sum(mistakes(a) > mistakes(b)))
        only_b = int(np.sum(mistakes(b) > mistakes(a)))
        summary.comparisons.append(
            {"a": a.name, "b": b.name, "p_value": p_value, "p_holm": adjusted}
        )
        summary.metrics |= {
            f"mcnemar_p/{a.name} vs {b.name}": p_value,
            f"mcnemar_p_holm/{a.name} vs {b.name}": adjusted,
        }
        rows.append([a.name, b.name, str(only_a), str(only_b), _p(p_value), _p(adjusted)])
    if rows:
        grouped = any(len(set(a.columns["unit"])) < len(a.columns["unit"]) for a, _ in pairs)
        title = "McNemar's exact test, two-sided" + (", on whole groups" if grouped else "")
        summary.tables.append(
            Table(
                "mcnemar", title, ["a", "b", "only a wrong", "only b wrong", "p", "p (Holm)"], rows
            )
        )


def mistakes(result: Result) -> Array:
    wrong: Array = np.array(result.columns["label"]) != np.array(result.columns["predicted"])
    return wrong


def _retrieval(results: list[Result], summary: Summary) -> None:
    depths = list(
        dict.fromkeys(
            key for result in results for key in result.metrics if key.startswith("precision_at_")
        )
    )
    rows = [
        [
            result.name,
            f"{result.metrics['map']:.4f}",
            _interval(result, "map_low", "map_high"),
            *(f"{result.metrics[key]:.4f}" if key in result.metrics else "" for key in depths),
        ]
        for result in sorted(results, key=lambda result: -result.metrics["map"])
    ]
    header = ["job", "mAP", "95% interval", *(key.replace("_", " ") for key in depths)]
    summary.tables.append(Table("retrieval", "Retrieval", header, rows))


def transforms(results: Sequence[Result]) -> list[str]:
    listed = (result.params["study.transforms"].strip("[]").split(",") for result in results)
    return list(dict.fromkeys(name for names in listed for name in names if name))


def _invariance(results: list[Result], summary: Summary) -> None:
    def cell(result: Result, name: str) -> str:
        mean, high = (result.metrics.get(f"{key}.{name}") for key in ("mean_ncd", "mean_ncd_high"))
        return (
            "" if mean is None else f"{mean:.3f}" + ("" if high is None else f" ±{high - mean:.3f}")
        )

    names = [result.name for result in results]
    rows = [[name, *(cell(result, name) for result in results)] for name in transforms(results)]
    summary.tables.append(
        Table(
            "mean_ncd",
            "Mean NCD to the transformed copy, with 95% intervals",
            ["transform", *names],
            rows,
        )
    )
    curves = list(
        dict.fromkeys(key.partition(".")[2] for result in results for key in result.curves)
    )
    if curves:
        correlations = [
            [result.metrics.get(f"rank_correlation.{name}") for result in results]
            for name in curves
        ]
        rows = [
            [name, *(NO_VARIANCE if value is None else f"{value:.3f}" for value in values)]
            for name, values in zip(curves, correlations, strict=True)
        ]
        summary.tables.append(
            Table(
                "rank_correlation",
                "Spearman's correlation of NCD with strength",
                ["transform", *names],
                rows,
            )
        )
    for same in comparable(
        [each for each in results if each.takes_strings or each.params["study.anova"] == "all"]
    ):
        if len(same) > 1 and len(same[0].columns["item"]) == 1:
            summary.notices.append("no ANOVA is possible with a single image")
        elif len(same) > 1:
            _anova(same, summary)


def _anova(results: list[Result], summary: Summary) -> None:
    one_way, repeated, pairwise = [], [], []
    for name in transforms(results):
        groups = {
            each.name: np.array(each.columns[name])
            for each in results
            if f"mean_ncd.{name}" in each.metrics
        }
        if len(groups) < 2:
            continue
        values = np.stack(list(groups.values()))
        plain, within = means.one_way(values), means.repeated_measures(values)
        one_way += [
            [name, "between", *_squares(plain.between, plain.between_df), _f(plain), _p(plain.p)],
            ["", "within", *_squares(plain.within, plain.within_df), "", ""],
            [
                "",
                "total",
                f"{plain.between + plain.within:.6f}",
                str(plain.between_df + plain.within_df),
                "",
                "",
                "",
            ],
        ]
        repeated.append(
            [
                name,
                f"{within.between_df}, {within.within_df}",
                f"{within.sphericity:.3f}",
                _f(within),
                _p(within.p),
            ]
        )
        tests = {
            "f": plain.f,
            "p_value": plain.p,
            "repeated_f": within.f,
            "repeated_p_value": within.p,
        }
        summary.anova.append({"transform": name, "jobs": list(groups), **tests})
        summary.metrics |= {
            f"anova_{key}/{name}": value for key, value in tests.items() if value is not None
        }
        p_values = {
            (a, b): means.paired_p(groups[a], groups[b]) for a, b in combinations(groups, 2)
        }
        defined = {pair: p_value for pair, p_value in p_values.items() if p_value is not None}
        adjusted = dict(zip(defined, error_rates.holm(list(defined.values())), strict=True))
        for (a, b), p_value in p_values.items():
            summary.comparisons.append(
                {
                    "a": a,
                    "b": b,
                    "transform": name,
                    "p_value": p_value,
                    "p_holm": adjusted.get((a, b)),
                }
            )
            pairwise.append(
                [
                    name,
                    a,
                    b,
                    f"{np.mean(groups[a] - groups[b]):.4f}",
                    _p(p_value),
                    _p(adjusted.get((a, b))),
                ]
            )
    summary.tables += [
        Table(
            "anova",
            "One-way ANOVA",
            ["transform", "groups", "sum of squares", "df", "mean square", "F", "p"],
            one_way,
        ),
        Table(
            "anova_repeated",
            "Repeated-measures ANOVA (Greenhouse-Geisser)",
            ["transform", "df", "epsilon", "F", "p"],
            repeated,
        ),
        Table(
            "pairwise",
            "Paired t-tests",
            ["transform", "a", "b", "mean a - b", "p", "p (Holm)"],
            pairwise,
        ),
    ]


def _squares(total: float, df: int) -> list[str]:
    return [f"{total:.6f}", str(df), f"{total / df:.4g}"]


def _f(anova: means.Anova) -> str:
    return NO_VARIANCE if anova.f is None else f"{anova.f:.1f}"
