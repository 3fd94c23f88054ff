"""Rank methods by a study's headline, and test them against each other within each contest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ncdx.statistics.error_rates import holm
from ncdx.tables import Table, p_text

from .figures import Figure, Grid, Interval, Intervals
from .grouping import Contest, contests, method
from .results import Result
from .scores import Headline, Score
from .summary import tidy_settings

SIGNIFICANT = 0.05
_MOST_DRAWN = 60


@dataclass(frozen=True)
class Standing:
    """How one contest came out."""

    contest: Contest
    scores: dict[str, Score]
    """By method, the best first."""
    tests: list[dict[str, Any]]

    @property
    def best(self) -> Score:
        return next(iter(self.scores.values()))

    @property
    def place(self) -> dict[str, Any]:
        """The columns that say which contest a row is of."""
        return place(self.contest)

    def lead(self) -> dict[str, Any] | None:
        """The test of the best against the next."""
        top = set(list(self.scores)[:2])
        return next((test for test in self.tests if {test["a"], test["b"]} == top), None)

    def file_name(self, stem: str) -> str:
        return f"{stem}.{self.contest.title}" if self.contest.title else stem


def place(contest: Contest) -> dict[str, Any]:
    return {"dataset": contest.dataset, **tidy_settings(contest.protocol)}


def standings(
    results: Sequence[Result], headline: Headline, score: type[Score] = Score
) -> list[Standing]:
    found = []
    for contest in contests(results, score.tested_items):
        scores = {name: score(jobs, headline) for name, jobs in contest.methods.items()}
        ranked = dict(sorted(scores.items(), key=lambda each: headline.loss(each[1].value)))
        found.append(Standing(contest, ranked, _tests(contest, scores)))
    return found


def _tests(contest: Contest, scores: dict[str, Score]) -> list[dict[str, Any]]:
    splits = {name: [job.split_digest for job in jobs] for name, jobs in contest.methods.items()}
    tests = [
        {"a": a, "b": b, **place(contest), **test}
        for a, b in combinations(scores, 2)
        if splits[a] == splits[b] and (test := scores[a].against(scores[b]))
    ]
    adjusted = holm([test["p_value"] for test in tests])
    return [test | {"p_holm": p_holm} for test, p_holm in zip(tests, adjusted, strict=True)]


def verdict(standing: Standing) -> str:
    """What won, by how much, and whether that is significant."""
    (name, best), *others = standing.scores.items()
    headline, where = best.headline, standing.contest.title
    unit, gap_unit = ("%", " points") if headline.percent else ("", "")
    value, start = headline.number(best.value) + unit, f"On {where}, " if where else ""
    if not others:
        ends = " to ".join(headline.number(end) + unit for end in best.ends or ())
        interval = f" (95% interval: {ends})" if ends else ""
        return f"{start}{name}: {headline.title} {value}{interval}."
    rival, second = others[0]
    extreme = f"the {'highest' if headline.higher_is_better else 'lowest'} {headline.title}"
    if tied := [other for other, score in others if np.isclose(score.value, best.value)]:
        rivals = rival if len(tied) == 1 else f"{len(tied)} others"
        return f"{start}{name} and {rivals} share {extreme}, {value}."
    gap = headline.number(abs(second.value - best.value)) + gap_unit
    sentence = f"{start}{name} has {extreme}, {value}, which is {gap} ahead of {rival}."
    if test := standing.lead():
        word = "significant" if test["p_holm"] < SIGNIFICANT else "not significant"
        sentence += f" That lead is {word} (Holm-adjusted p: {p_text(test['p_holm'])})."
    return sentence


def ranking_table(
    found: Sequence[Standing], name: str, title: str, extras: Mapping[str, str]
) -> Table:
    """`extras` are further metrics, with their headings. A column with nothing in it is dropped."""
    headline, shown, records = found[0].best.headline, [], []
    several_runs = len({job.origin for each in found for job in _jobs(each)}) > 1
    for standing in found:
        for job, score in standing.scores.items():
            others = {key: score.mean(key) for key in extras}
            seconds, cached = score.mean("seconds"), score.mean("from_cache")
            sweeps = ", ".join(dict.fromkeys(each.origin.name for each in score.results))
            low, high = score.ends or (None, None)
            shown.append(
                {
                    "tested on": standing.contest.title,
                    "job": job,
                    headline.title: _decimals(score.value),
                    "deviation": _decimals(score.deviation),
                    "95% interval": "" if low is None else f"{low:.3f} to {high:.3f}",
                    **{extras[key]: _decimals(value) for key, value in others.items()},
                    "seconds": _time(seconds, cached),
                    "sweep": sweeps if several_runs else "",
                }
            )
            ends = {"": score.value, "_std": score.deviation, "_low": low, "_high": high}
            records.append(
                {"job": job, **standing.place, **tidy_settings(method(score.results[0]))}
                | {"seeds": ",".join(str(each.settings.get("seed")) for each in score.results)}
                | {headline.metric + end: value for end, value in ends.items()}
                | others
                | {"seconds": seconds, "from_cache": cached, "sweep": sweeps}
            )
    for heading in (headline.title, *extras.values()):
        _shorten_counts(shown, heading)
    return Table.of(name, title, shown, records)


def tests_table(found: Sequence[Standing]) -> Table:
    kind = type(found[0].best)
    shown = [
        {
            "tested on": standing.contest.title,
            "a": test["a"],
            "b": test["b"],
            "a - b": f"{test['difference']:+.4f}",
            "95% interval": f"{test['low']:+.3f} to {test['high']:+.3f}",
            "p": p_text(test["p_value"]),
            "p (Holm)": p_text(test["p_holm"]),
            **{
                heading: p_text(test[key]) if isinstance(test[key], float) else str(test[key])
                for key, heading in kind.test_columns
            },
        }
        for standing in found
        for test in standing.tests
    ]
    records = [test for standing in found for test in standing.tests]
    return Table.of(kind.test_name, kind.test_title, shown, records)


def ranking_figure(standing: Standing, reference: tuple[str, str] | None = None) -> Figure:
    """`reference` is a metric to mark, and what it is."""
    rows = [Interval(name, score.value, score.ends) for name, score in standing.scores.items()]
    notes = ["Lines are 95% intervals."] if standing.best.ends else []
    notes += [f"These are the best {_MOST_DRAWN}."] if len(rows) > _MOST_DRAWN else []
    return Intervals(
        standing.file_name("ranking"),
        "Ranking",
        standing.best.headline.title,
        rows[:_MOST_DRAWN],
        standing.best.mean(reference[0]) if reference else None,
        note=" ".join(notes + ([f"Dotted: {reference[1]}."] if reference else [])),
        group=standing.contest.title,
    )


def significance_figure(standing: Standing) -> Figure:
    """Lan and Harvey's Fig. 8, with adjusted p-values on a fixed scale."""
    names = list(standing.scores)[:_MOST_DRAWN]
    places = {name: at for at, name in enumerate(names)}
    cells, shades = [[""] * len(names) for _ in names], np.zeros((len(names), len(names)))
    for test in standing.tests:
        if test["a"] in places and test["b"] in places:
            a, b, p = places[test["a"]], places[test["b"]], test["p_holm"]
            text = "<.001" if p < 0.001 else "1" if p == 1 else f"{p:.3f}".removeprefix("0")
            cells[a][b] = cells[b][a] = text
            shades[a, b] = shades[b, a] = sum(p < level for level in (SIGNIFICANT, 0.01, 0.001)) / 3
    return Grid(
        standing.file_name("p_values"),
        "Significance",
        [f"{at}. {name}" for at, name in enumerate(names, 1)],
        [str(at) for at in range(1, len(names) + 1)],
        cells,
        shades,
        note="Holm-adjusted p for each pair. Only p under 0.05 is shaded, "
        "and darker under 0.01 and 0.001.",
        group=standing.contest.title,
    )


def _jobs(standing: Standing) -> list[Result]:
    return [job for jobs in standing.contest.methods.values() for job in jobs]


def _decimals(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"


def _shorten_counts(rows: list[dict[str, str]], heading: str) -> None:
    """A column of whole numbers, unless they could be shares, needs no decimals."""
    values = [float(row[heading]) for row in rows if row[heading]]
    if max(values, default=0) > 1 and all(value.is_integer() for value in values):
        for row in rows:
            row[heading] = row[heading].partition(".")[0]


def _time(seconds: float | None, cached: float | None) -> str:
    source = " (perhaps cached)" if cached is None else " (cached)" if cached else ""
    return "" if seconds is None else f"{seconds:.1f}{source}"
