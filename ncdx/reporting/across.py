"""Methods over several contests: the table by datasets, learning curves, and mean ranks."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ncdx.data.names import some
from ncdx.tables import Table, p_text
lazy from ncdx.statistics.ranks import rank_methods

from .figures import Chart, Figure, RankDiagram, Series
from .grouping import frozen, grouped
from .ranking import SIGNIFICANT, Standing
from .scores import Score
from .summary import Section


def by_dataset_table(found: Sequence[Standing]) -> Table:
    """A row for each method under each protocol. The best of each contest is marked."""
    headline, methods = found[0].best.headline, _methods(found)
    datasets = list(dict.fromkeys(each.contest.dataset for each in found))
    protocols = grouped(found, lambda each: each.contest.protocol_name)
    first = ["protocol"] if len(protocols) > 1 else []
    rows: list[list[str]] = []
    marked, records = set(), []
    for protocol, same in protocols.items():
        for name in methods:
            entered = {each.contest.dataset: each for each in same if name in each.scores}
            if not entered:
                continue
            cells = dict.fromkeys(datasets, "")
            for dataset, standing in entered.items():
                score = standing.scores[name]
                cells[dataset] = _mean_and_deviation(score)
                if len(standing.scores) > 1 and np.isclose(score.value, standing.best.value):
                    marked.add((len(rows), len(first) + 1 + datasets.index(dataset)))
                values = {headline.metric: score.value, f"{headline.metric}_std": score.deviation}
                records.append({"method": name, **standing.place, **values})
            rows.append([*[protocol] * len(first), name, *cells.values()])
    spread = any(score.deviation is not None for each in found for score in each.scores.values())
    title = f"Methods by datasets: {headline.title}{', %' if headline.percent else ''}"
    title += ", as mean ± deviation over repeats and seeds" if spread else ""
    return Table("datasets", title, [*first, "method", *datasets], rows, records, marked)


def curves_over(found: Sequence[Standing], key: str, label: str) -> list[Figure]:
    """Learning curves: the headline against a key of the protocol, on fixed test items."""

    def rest(standing: Standing) -> object:
        others = {each: value for each, value in standing.contest.protocol.items() if each != key}
        tested = standing.best.tested_items(standing.best.results[0])
        return standing.contest.dataset, frozen(others), tested

    figures: list[Figure] = []
    for same in grouped((each for each in found if each.contest.protocol.get(key)), rest).values():
        if len(same) < 2:
            continue
        same.sort(key=lambda each: each.contest.protocol[key])
        series = [_series(same, method, key) for method in _methods(same)]
        dataset, headline = same[0].contest.dataset, same[0].best.headline
        note = "Bands are one deviation each way." if any(each.band for each in series) else ""
        name, title = f"learning_curve.{dataset}", f"Learning curve: {dataset}"
        figures.append(Chart(name, title, label, headline.title, series, note=note))
    return figures


def across_datasets(found: Sequence[Standing]) -> Section:
    """Friedman's and Wilcoxon's tests. A dataset counts once, by the mean of its contests."""
    by_dataset = grouped(found, lambda each: each.contest.dataset)
    everywhere = [
        name
        for name in _methods(found)
        if all(any(name in each.scores for each in same) for same in by_dataset.values())
    ]
    shared = [
        [each for each in same if set(everywhere) <= set(each.scores)]
        for same in by_dataset.values()
    ]
    if len(everywhere) < 2 or len(shared) < 2 or not all(shared):
        return Section()
    headline = found[0].best.headline
    losses = [
        [fmean(headline.loss(each.scores[name].value) for each in same) for same in shared]
        for name in everywhere
    ]
    ranking = rank_methods(np.array(losses))
    ranks = dict(sorted(zip(everywhere, ranking.mean_ranks, strict=True), key=lambda each: each[1]))
    pairs = [
        vars(pair) | {"a": everywhere[pair.a], "b": everywhere[pair.b]} for pair in ranking.pairs
    ]
    section = Section(metrics={"friedman_p": ranking.friedman_p})
    section.headlines = [_verdict(ranks, pairs, len(shared), ranking.friedman_p)]
    section.tables = [_ranks_table(ranks, len(shared), ranking.friedman_p), _wilcoxon_table(pairs)]
    test = {"friedman_p": ranking.friedman_p, "critical_difference": ranking.critical_difference}
    section.records = {"ranks": [row | test for row in section.tables[0].tidy()], "wilcoxon": pairs}
    bars = [(ranking.mean_ranks[run[0]], ranking.mean_ranks[run[-1]]) for run in ranking.cliques]
    note = (
        "A bar joins methods that Wilcoxon's test, with Holm's adjustment, cannot tell apart. "
        f"Nemenyi's critical difference is {ranking.critical_difference:.2f}."
    )
    title = "Critical-difference diagram"
    section.figures = [
        RankDiagram(
            "critical_difference", title, ranks, bars, test["critical_difference"], note=note
        )
    ]
    if ranking.least_p >= SIGNIFICANT:
        section.notices.append(
            f"{len(shared)} datasets are too few for any two methods to differ significantly "
            "across them; the tests within each dataset still hold"
        )
    if left_out := [name for name in _methods(found) if name not in everywhere]:
        section.notices.append(f"not ranked across datasets, for lack of some: {some(left_out)}")
    return section


def _verdict(
    ranks: dict[str, float], pairs: list[dict[str, Any]], datasets: int, friedman_p: float
) -> str:
    (best, rank), (rival, next_rank) = list(ranks.items())[:2]
    start, friedman = f"Over {datasets} datasets,", f"Friedman's p: {p_text(friedman_p)}"
    if rank == next_rank:
        return f"{start} {best} and {rival} share the best mean rank, {rank:.2f} ({friedman})."
    p_holm = next(pair["p_holm"] for pair in pairs if {pair["a"], pair["b"]} == {best, rival})
    return (
        f"{start} {best} has the best mean rank, {rank:.2f} against {next_rank:.2f} for {rival}. "
        f"That lead is {'' if p_holm < SIGNIFICANT else 'not '}significant across datasets "
        f"(Wilcoxon's p, Holm-adjusted: {p_text(p_holm)}; {friedman})."
    )


def _ranks_table(ranks: dict[str, float], datasets: int, friedman_p: float) -> Table:
    return Table.of(
        "ranks",
        f"Mean ranks over {datasets} datasets (Friedman's p: {p_text(friedman_p)})",
        [{"method": name, "mean rank": f"{rank:.2f}"} for name, rank in ranks.items()],
        [{"method": name, "mean_rank": rank} for name, rank in ranks.items()],
    )


def _wilcoxon_table(pairs: list[dict[str, Any]]) -> Table:
    shown = [
        {"a": pair["a"], "b": pair["b"], "a wins": pair["wins"], "b wins": pair["losses"]}
        | {"p": p_text(pair["p_value"]), "p (Holm)": p_text(pair["p_holm"])}
        for pair in pairs
    ]
    return Table.of("wilcoxon", "Wilcoxon's signed-rank test across datasets", shown, pairs)


def _methods(found: Sequence[Standing]) -> list[str]:
    return list(dict.fromkeys(name for each in found for name in each.contest.methods))


def _series(found: Sequence[Standing], method: str, key: str) -> Series:
    entered = [each for each in found if method in each.scores]
    values = np.array([each.scores[method].value for each in entered])
    spread = np.array([each.scores[method].deviation or 0 for each in entered])
    band = (np.maximum(0, values - spread), values + spread) if spread.any() else None
    return Series(method, [each.contest.protocol[key] for each in entered], values, band)


def _mean_and_deviation(score: Score) -> str:
    values = [score.value] + ([] if score.deviation is None else [score.deviation])
    return " ± ".join(map(score.headline.number, values))
