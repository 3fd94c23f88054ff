"""An ordinary distance beside a search's scores: the one that the keys set, or the default."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ncdx.data.files import Listing, Reading, read_named
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Dataset

from .catalogue import IMAGE, Catalogue
from .groups import Group, Pair
from .queries import Hit, Query


@dataclass(frozen=True)
class Ranking:
    prepared: Callable[[Dataset], PreparedItems]
    reading: Reading

    def remeasured(self, catalogue: Catalogue, groups: list[Group]) -> list[Group]:
        """With this distance for each pair of the leading form, which is what keys are for."""
        forms = catalogue.facts["form"]
        leading = IMAGE if 4 * np.sum(forms == IMAGE) >= len(forms) else np.bincount(forms).argmax()
        items = [at for group in groups for at in group.items if forms[at] == leading]
        if not items:
            return groups
        data, loaded = self._loaded(catalogue, items)
        place = {at: number for number, at in enumerate(loaded.tolist())}
        pairs = [pair for group in groups for pair in group.pairs if place.keys() >= set(pair[:2])]
        contents = data.digests or range(len(data))
        pairs = [pair for pair in pairs if len({contents[place[at]] for at in pair[:2]}) == 2]
        if not pairs:
            return groups
        sides = np.array([(place[pair.first], place[pair.second]) for pair in pairs]).T
        distances = dict(
            zip(pairs, MetricSpace(self.prepared(data)).matched(*sides).tolist(), strict=True)
        )

        def changed(pair: Pair) -> Pair:
            distance = distances.get(pair, pair.verdict.distance)
            return pair._replace(verdict=pair.verdict._replace(distance=distance))

        return [Group(group.items, list(map(changed, group.pairs))) for group in groups]

    def nearest(self, queries: Sequence[Query], k: int, copies_first: bool) -> list[list[Hit]]:
        """For queries of one form. An excerpt is far by most distances, hence `copies_first`."""
        asked, known = queries[0].asked, queries[0].known
        items = np.flatnonzero(known.facts["form"] == queries[0].form)
        by_content = items[np.argsort(known.facts["digest"][items], kind="stable")]
        data, items = self._loaded(known, by_content.tolist())
        extra, kept = self._loaded(asked, [query.at for query in queries], like=data)
        if len(kept) < len(queries):
            raise NcdxError(
                f"the queries are not all of the other items' kind, which is {data.kind}"
            )
        space = MetricSpace(self.prepared(data).extended(extra))
        rows = range(len(data), len(data) + len(queries))
        place = {at: number for number, at in enumerate(items.tolist())}
        positions, distances = space.nearest(
            np.array(rows), np.arange(len(data)), min(k, len(data))
        )
        found = []
        for query, row, near, gaps in zip(queries, rows, items[positions], distances, strict=True):
            hits = {
                at: query.hit(at, gap) for at, gap in zip(near.tolist(), gaps.tolist(), strict=True)
            }
            for hit in query.best(k) if copies_first else ():
                if hit.is_copy and hit.item in place and hit.item not in hits:
                    gap = space.distances(np.array([row]), np.array([place[hit.item]]))
                    hits[hit.item] = hit._replace(distance=gap.item())
            ranked = list(hits.values())
            if copies_first:
                ranked.sort(key=lambda hit: not query.judge.accepts(hit.score, query.form))
            found.append(ranked[:k])
        return found

    def _loaded(
        self, catalogue: Catalogue, items: list[int], like: Dataset | None = None
    ) -> tuple[Dataset, Array]:
        """The items as any other command would read them, and which of them those are."""
        if catalogue.data is not None:
            return catalogue.data.take(items), np.array(items)
        assert catalogue.paths
        listings = [Listing(Path(catalogue.paths[at]), str(at)) for at in items]
        data = read_named(listings, replace(self.reading, like=like))
        whole = data.take([at for at, name in enumerate(data.names) if name.isdecimal()])
        return whole, np.array(whole.names, int)
