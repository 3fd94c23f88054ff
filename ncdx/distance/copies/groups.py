"""The groups of copies among the items of a catalogue."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np

from ncdx.data.linking import Link, Propose, linked
from ncdx.digests import digest
from ncdx.interfaces import Array

from . import image_keys, shingles
from .catalogue import IMAGE, STRINGS, Catalogue
from .judging import SAME, Judge, Verdict, image_verdicts

_PROPOSALS = 4
_FEWEST_FOR_WORKERS, _PAIRS_A_TASK = 500, 50
_LISTED_IN_FULL = 4
"""A group of up to this many items lists all its pairs, and a larger one enough to connect it."""


class Pair(NamedTuple):
    first: int
    second: int
    verdict: Verdict


class Group(NamedTuple):
    items: list[int]
    """The one with the most pixels first, and then by bytes."""
    pairs: list[Pair]


def copy_groups(catalogue: Catalogue, judge: Judge, place: str) -> list[Group]:
    """The closest group first. `place` names what is searched, for remembering its verdicts."""
    roots = firsts = catalogue.firsts()
    verdicts = _Verdicts(catalogue, judge, place)
    with verdicts.remembered():
        for form in (IMAGE, *STRINGS):
            roots = _roots(catalogue, form, verdicts)[roots]
        members: dict[int, list[int]] = {}
        for at in np.flatnonzero(np.bincount(roots)[roots] > 1).tolist():
            members.setdefault(roots[at], []).append(at)
        links: dict[int, list[Link]] = {root: [] for root in members}
        for first, second in verdicts.accepted:
            links[roots[first]].append((first, second))
        groups = [_group(members[root], links[root], firsts, verdicts) for root in members]
    return sorted(groups, key=lambda group: (group.pairs[0].verdict.score, min(group.items)))


class _Verdicts:
    """Judges each pair of contents once, over this search and the last one of the same place."""

    def __init__(self, catalogue: Catalogue, judge: Judge, place: str) -> None:
        self.catalogue, self.judge = catalogue, judge
        self.accepted: list[Link] = []
        self._key = digest("verdicts", place, judge.long_range.fingerprint())
        self._earlier: dict[bytes, Verdict] = {}
        self._used: dict[bytes, Verdict] = {}

    @contextmanager
    def remembered(self) -> Iterator[None]:
        summaries = self.catalogue.summaries
        if stored := summaries.find(self._key):
            verdicts = itertools.starmap(Verdict, stored[1].tolist())
            self._earlier = dict(zip(stored[0].tolist(), verdicts, strict=True))
        try:
            with summaries.runtime.bar(0, "comparing", "pairs") as self._bar:
                yield
        finally:
            if self._used.keys() - self._earlier.keys():
                pairs, values = np.array(list(self._used)), np.array(list(self._used.values()))
                summaries.keep(self._key, [pairs, values])

    def of_copies(self, first: int, second: int) -> Verdict | None:
        """None unless the two are copies."""
        facts, key = self.catalogue.facts, self._pair_key(first, second)
        if facts["digest"][first] == facts["digest"][second]:
            return SAME
        verdict = self._used.get(key) or self._earlier.get(key)
        if verdict is None:
            verdict = self.judge.verdict(self.catalogue, first, self.catalogue, second)
            self._bar.update(1)
        self._used[key] = verdict
        return verdict if self.judge.accepts(verdict.score, facts["form"][first]) else None

    def judge_ahead(self, images: list[Link]) -> None:
        """On all cores, if there are enough pairs to pay for starting the workers."""
        by_key = {self._pair_key(*pair): pair for pair in images}
        new = [key for key in by_key if key not in self._used and key not in self._earlier]
        if len(new) < _FEWEST_FOR_WORKERS:
            return
        summaries, sketch = self.catalogue.summaries, cache(self.catalogue.sketch)
        with summaries.runtime.engine.start("processes") as workers:
            running = []
            for at in range(0, len(new), _PAIRS_A_TASK):
                keys = new[at : at + _PAIRS_A_TASK]
                pairs = [tuple(map(sketch, by_key[key])) for key in keys]
                running.append((keys, workers.submit(image_verdicts, summaries.aligner, pairs)))
            for keys, future in running:
                self._used.update(zip(keys, future.result(), strict=True))
                self._bar.update(len(keys))

    def _pair_key(self, *pair: int) -> bytes:
        return b"".join(sorted(self.catalogue.facts["digest"][list(pair)].tolist()))


def _roots(catalogue: Catalogue, form: int, verdicts: _Verdicts) -> Array:
    """For each item, one that stands for its group. Only items of this form are moved."""
    items, roots = catalogue.distinct(form), np.arange(len(catalogue))

    def are_copies(first: int, second: int) -> bool:
        pair = int(items[first]), int(items[second])
        if verdicts.of_copies(*pair) is None:
            return False
        verdicts.accepted.append(pair)
        return True

    def foresee(pairs: list[Link]) -> None:
        if form == IMAGE:
            verdicts.judge_ahead([(items[first], items[second]) for first, second in pairs])

    if len(items) > 1:
        propose = (_image_proposals if form == IMAGE else _string_proposals)(catalogue, items)
        roots[items] = items[linked(len(items), propose, are_copies, foresee)]
    return roots


def _image_proposals(catalogue: Catalogue, items: Array) -> Propose:
    def propose(asked: Array, known: Array, groups: Array) -> Array:
        ours, theirs = (catalogue.keys.take(items[side]) for side in (asked, known))
        rows, columns = image_keys.proposals(
            ours, groups[asked], theirs, groups[known], _PROPOSALS
        ).T
        return np.stack([asked[rows], known[columns]], axis=1)

    return propose


def _string_proposals(catalogue: Catalogue, items: Array) -> Propose:
    hashes, lengths = [catalogue.shingles(at) for at in items], catalogue.facts["bytes"][items]

    def propose(asked: Array, known: Array, groups: Array) -> Array:
        # Any member of a group may be the one that holds an excerpt, so none is left out.
        return shingles.proposals(hashes, lengths, groups, asked, _PROPOSALS)

    return propose


def _group(items: list[int], links: list[Link], firsts: Array, verdicts: _Verdicts) -> Group:
    if len(items) <= _LISTED_IN_FULL:
        links = list(itertools.combinations(items, 2))
    else:
        links = links + [(int(firsts[at]), at) for at in items if firsts[at] != at]
    judged = [(min(link), max(link), verdicts.of_copies(*link)) for link in links]
    pairs = [Pair(first, second, verdict) for first, second, verdict in judged if verdict]
    facts = verdicts.catalogue.facts[items]
    order = np.lexsort((-facts["bytes"], -facts["width"].astype(np.int64) * facts["height"]))
    return Group([items[at] for at in order], sorted(pairs, key=lambda pair: (pair.verdict, pair)))
