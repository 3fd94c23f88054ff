"""Whether the method matters, for each transform."""

from itertools import combinations
from typing import Any

import numpy as np

from ncdx.interfaces import Array
from ncdx.reporting.figures import Figure, Grid
from ncdx.reporting.summary import Section
from ncdx.statistics import means
from ncdx.statistics.error_rates import holm
from ncdx.tables import Table, p_text

NO_VARIANCE = "no variance"
Anovas = dict[str, means.Anova]


def anova_section(measured: dict[str, dict[str, Array]]) -> Section:
    """`measured` has each image's distance, by transform and then by method."""
    measured = {transform: groups for transform, groups in measured.items() if len(groups) > 1}
    stacks = {transform: np.stack(list(groups.values())) for transform, groups in measured.items()}
    if not stacks:
        return Section()
    if any(values.shape[1] == 1 for values in stacks.values()):
        return Section(notices=["no ANOVA is possible with a single image"])
    plain = {transform: means.one_way(values) for transform, values in stacks.items()}
    repeated = {transform: means.repeated_measures(values) for transform, values in stacks.items()}
    section, tests = Section(), []
    for transform, groups in measured.items():
        values = {
            "f": plain[transform].f,
            "p_value": plain[transform].p,
            "repeated_f": repeated[transform].f,
            "repeated_p_value": repeated[transform].p,
        }
        tests.append({"transform": transform, "jobs": list(groups), **values})
        section.metrics |= {
            f"anova_{key}/{transform}": value for key, value in values.items() if value is not None
        }
        section.comparisons += _paired_tests(transform, groups)
    adjusted = holm([1 if each.p is None else each.p for each in repeated.values()])
    section.headlines.append(
        f"The method matters significantly for {sum(p < 0.05 for p in adjusted)} of "
        f"{len(adjusted)} transforms (repeated-measures ANOVA, Holm-adjusted)."
    )
    section.records["anova"] = tests
    section.tables = [_one_way(plain), _repeated(repeated), _pairwise(section.comparisons)]
    section.figures = _figure(plain, repeated)
    return section


def _paired_tests(transform: str, groups: dict[str, Array]) -> list[dict[str, Any]]:
    p_values = {(a, b): means.paired_p(groups[a], groups[b]) for a, b in combinations(groups, 2)}
    defined = {pair: p_value for pair, p_value in p_values.items() if p_value is not None}
    adjusted = dict(zip(defined, holm(list(defined.values())), strict=True))
    return [
        {
            "a": a,
            "b": b,
            "transform": transform,
            "difference": float(np.mean(groups[a] - groups[b])),
        }
        | {"p_value": p_value, "p_holm": adjusted.get((a, b))}
        for (a, b), p_value in p_values.items()
    ]


def _one_way(anovas: Anovas) -> Table:
    rows, records = [], []
    for transform, each in anovas.items():
        total = [f"{each.between + each.within:.6f}", str(each.between_df + each.within_df)]
        rows += [
            [transform, "between", *_squares(each.between, each.between_df), _f(each), _p(each.p)],
            ["", "within", *_squares(each.within, each.within_df), "", ""],
            ["", "total", *total, "", "", ""],
        ]
        records.append(_record(transform, each))
    header = ["transform", "groups", "sum of squares", "df", "mean square", "F", "p"]
    return Table("anova", "One-way ANOVA", header, rows, records)


def _repeated(anovas: Anovas) -> Table:
    rows = [
        [name, f"{a.between_df}, {a.within_df}", f"{a.sphericity:.3f}", _f(a), _p(a.p)]
        for name, a in anovas.items()
    ]
    records = [_record(transform, each) for transform, each in anovas.items()]
    title = "Repeated-measures ANOVA (Greenhouse-Geisser)"
    return Table("anova_repeated", title, ["transform", "df", "epsilon", "F", "p"], rows, records)


def _pairwise(tests: list[dict[str, Any]]) -> Table:
    shown = [
        {key: test[key] for key in ("transform", "a", "b")}
        | {"mean a - b": f"{test['difference']:.4f}"}
        | {"p": _p(test["p_value"]), "p (Holm)": _p(test["p_holm"])}
        for test in tests
    ]
    return Table.of("pairwise", "Paired t-tests", shown, tests)


def _figure(plain: Anovas, repeated: Anovas) -> list[Figure]:
    f_values = np.array([[plain[name].f, repeated[name].f] for name in plain], float)
    if np.isnan(f_values).all():
        return []
    cells = [["" if np.isnan(f) else f"{f:,.1f}" for f in row] for row in f_values]
    shades = np.nan_to_num(np.log10(1 + f_values) / 5).clip(0, 1)
    columns, note = ["one-way", "repeated"], "Shaded by the logarithm of F, up to 100,000."
    return [Grid("anova", "F of each ANOVA", list(plain), columns, cells, shades, note=note)]


def _record(transform: str, anova: means.Anova) -> dict[str, Any]:
    return {"transform": transform, **vars(anova), "f": anova.f, "p_value": anova.p}


def _squares(total: float, df: int) -> list[str]:
    return [f"{total:.6f}", str(df), f"{total / df:.4g}"]


def _f(anova: means.Anova) -> str:
    return NO_VARIANCE if anova.f is None else f"{anova.f:.1f}"


def _p(p_value: float | None) -> str:
    return NO_VARIANCE if p_value is None else p_text(p_value)
