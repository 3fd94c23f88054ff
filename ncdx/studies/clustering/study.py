"""Whether a tree of the items, and its flat clusters, agree with what is known of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
lazy from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array, param
from ncdx.reporting.scores import Headline
from ncdx.studies.job import Job, Outcome, Study, matrix_file, settled_by
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.data.sources import existing
lazy from ncdx.engines.runtime import Runtime
lazy from ncdx.reporting.figures import Figure
lazy from ncdx.reporting.grouping import grouped
lazy from ncdx.reporting.ranked_section import ranked_section
lazy from ncdx.reporting.ranking import standings
lazy from ncdx.reporting.results import Result
lazy from ncdx.reporting.summary import Section

lazy from . import figures
lazy from .dendrogram import Dendrogram, Method, cluster, symmetric
lazy from .flat import item_clusters, silhouette
lazy from .reference import reference_splits, robinson_foulds

_ARI = Headline("ari", "ARI")
_HEADLINES = (
    Headline("robinson_foulds", "Robinson-Foulds distance", higher_is_better=False, decimals=0),
    _ARI,
    Headline("silhouette", "silhouette"),
)
"""Jobs are ranked by the first that they have."""
_EXTRAS = {"ari": "ARI", "nmi": "NMI", "silhouette": "silhouette", "clusters": "clusters"}


@dataclass(frozen=True)
class Clustering(Study):
    """A tree and flat clusters, scored against the labels or against a reference tree."""

    name = "clustering"
    headline = _ARI
    rows_file = "clusters.csv"
    method: Method = param("nj", "neighbour joining, or a linkage")
    clusters: int | None = param(None, "by default, as many as classes, or by the silhouette", 1)
    reference: str | None = param(None, "a Newick file with a leaf for each item")

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        count, study = len(indexed.data), self
        if count < 2:
            raise NcdxError("a tree needs at least two items")
        if (self.clusters or 0) > count:
            raise Incompatible(f"study.clusters is {self.clusters}, but there are {count} items")
        if self.reference:
            study = replace(self, reference=str(existing(self.reference).absolute()))
            reference_splits(existing(self.reference), indexed.data.names)
        return replace(super().plan(job, indexed), study=study)

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        space, order, names = job.space(indexed, runtime), indexed.order, indexed.data.names
        matrix, labels, method = space.matrix(), indexed.data.labels, self.method
        tree, distances = cluster(matrix, order, method), symmetric(matrix, order)
        count = self.clusters or class_count(labels)
        clusters = item_clusters(indexed, tree, matrix, method, count)[order]
        metrics = {"clusters": clusters.max(), "silhouette": silhouette(distances, clusters)}
        columns: dict[str, list[Any]] = {"item": [names[at] for at in order]}
        if labels and class_count(labels):
            columns["label"] = [labels[at] for at in order]
            metrics |= _agreement(indexed.labels[order], clusters)
        if self.reference:
            apart, most = robinson_foulds(tree, reference_splits(Path(self.reference), names))
            metrics |= {"robinson_foulds": apart, "robinson_foulds_share": apart / max(1, most)}
        x, y = figures.item_coordinates(distances, indexed.copies[order]).round(6).T.tolist()
        row_of = np.argsort(order).tolist()
        by_row = [None if item is None else row_of[item] for item in tree.item]
        return Outcome(
            metrics,
            columns | {"cluster": clusters.tolist(), "x": x, "y": y},
            np.argsort(order),
            details={"tree": vars(replace(tree, item=by_row))},
            settled=settled_by(space),
            files={"tree.nwk": tree.newick(names)} | matrix_file(indexed, matrix),
        )

    @classmethod
    def ranked_by(cls, metrics: Mapping[str, float]) -> Headline:
        return next((each for each in _HEADLINES if each.metric in metrics), _HEADLINES[-1])

    @classmethod
    def summarise(cls, results: Sequence[Result]) -> Section:
        section = Section()
        for headline, jobs in grouped(results, lambda job: cls.ranked_by(job.metrics)).items():
            extras = {key: title for key, title in _EXTRAS.items() if key != headline.metric}
            found = standings(jobs, headline)
            section.extend(ranked_section(found, cls.name, "The tree and its clusters", extras))
        return section

    @classmethod
    def job_figures(cls, result: Result) -> Sequence[Figure]:
        columns = result.columns
        points = np.array([columns["x"], columns["y"]], float).T
        maps = [
            figures.item_map(points, list(map(str, columns[key])), key)
            for key in ("label", "cluster")
            if key in columns
        ]
        return [*maps, figures.branching(Dendrogram(**result.details["tree"]), columns["item"])]

    @classmethod
    def brief(cls, result: Result) -> dict[str, Any]:
        return {key: result.metrics.get(key) for key in ("ari", "nmi", "robinson_foulds")}


def class_count(labels: Sequence[str] | None) -> int | None:
    """None unless there are several."""
    count = len(set(labels or ()))
    return count if count > 1 else None


def _agreement(labels: Array, clusters: Array) -> dict[str, float]:
    return {
        "ari": adjusted_rand_score(labels, clusters),
        "nmi": normalized_mutual_info_score(labels, clusters),
    }
