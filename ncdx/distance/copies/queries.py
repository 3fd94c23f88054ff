"""The copies of one item among the items of a catalogue."""

import os
from typing import NamedTuple

import numpy as np

from . import image_keys, shingles
from .catalogue import IMAGE, STRINGS, Catalogue
from .judging import Judge, Verdict

_LEAST_PROPOSALS = 8


class Hit(NamedTuple):
    item: int
    score: float
    is_copy: bool
    distance: float
    """What the hits are ranked by."""


class Query:
    """One item of `asked`, to be looked for in `known`."""

    def __init__(self, asked: Catalogue, at: int, known: Catalogue, judge: Judge) -> None:
        self.asked, self.at, self.known, self.judge = asked, at, known, judge
        self.form = int(asked.facts["form"][at])
        self._verdicts: dict[bytes, Verdict] = {}

    def hit(self, item: int, distance: float | None = None) -> Hit:
        content = self.known.facts["digest"][item]
        if content not in self._verdicts:
            self._verdicts[content] = self.judge.verdict(self.asked, self.at, self.known, item)
        verdict = self._verdicts[content]
        is_copy = self.judge.accepts(verdict.score, self.form) and not self._is_itself(item)
        return Hit(item, verdict.score, is_copy, verdict.score if distance is None else distance)

    def best(self, k: int) -> list[Hit]:
        """By score. Images that save nothing follow, the most alike in look first."""
        same = self.known.facts["digest"] == self.asked.facts["digest"][self.at]
        likely = [*np.flatnonzero(same)[:k].tolist(), *self._proposed(max(k, _LEAST_PROPOSALS))]
        if self.form != IMAGE:
            return sorted(map(self.hit, dict.fromkeys(likely)), key=lambda hit: hit.score)[:k]
        gaps = image_keys.look_gaps(self.asked.keys[self.at], self.known.keys)
        images = np.flatnonzero(self.known.facts["form"] == IMAGE)
        alike = images[np.argsort(gaps[images], kind="stable")[:k]].tolist()
        hits = [
            hit._replace(distance=1 + float(gaps[hit.item])) if hit.score == 1 else hit
            for hit in map(self.hit, dict.fromkeys([*alike, *likely]))
        ]
        return sorted(hits, key=lambda hit: hit.distance)[:k]

    def _proposed(self, most: int) -> list[int]:
        """Those of other forms are in the query's own group, and so are passed over."""
        groups = (self.known.facts["form"] == self.form).astype(int)
        if self.form == IMAGE:
            key = self.asked.keys[self.at : self.at + 1]
            pairs = image_keys.proposals(key, np.zeros(1, int), self.known.keys, groups, most)
            return list(pairs[:, 1].tolist())
        if self.form not in STRINGS:
            return []
        items = np.flatnonzero(groups)
        hashes = [self.asked.shingles(self.at), *map(self.known.shingles, items.tolist())]
        lengths = np.append(self.asked.facts["bytes"][self.at], self.known.facts["bytes"][items])
        pairs = shingles.proposals(hashes, lengths, np.arange(len(hashes)), np.zeros(1, int), most)
        return list(items[pairs[:, 1] - 1].tolist())

    def _is_itself(self, item: int) -> bool:
        ours, theirs = self.asked.paths, self.known.paths
        return bool(ours and theirs and os.path.samefile(ours[self.at], theirs[item]))
