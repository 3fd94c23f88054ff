"""Scores a pair: the share of one item's bits that the other does not save."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ncdx.distance.compression.formulas import ncd
from ncdx.interfaces import AligningCompressor, Comparison, Compressor, Sketch

from .catalogue import DNA, IMAGE, STRING, STRINGS, Catalogue, string_of

COMPRESSORS = {"image": "aligned", "strings": "zstd"}
"""Those that see copies."""
THRESHOLDS = {IMAGE: 0.75, STRING: 0.5, DNA: 0.25}
"""Unrelated photos save nothing, but a shared language or a shared ancestor saves much."""


class Verdict(NamedTuple):
    score: float
    distance: float
    """The NCD under the same compressor."""


SAME, UNRELATED = Verdict(0.0, 0.0), Verdict(1.0, 1.0)


def image_verdict(comparison: Comparison) -> Verdict:
    """The lesser share counts, since a photo explains its crop or its thumbnail but not back."""
    first, second, same_scene = comparison
    joint = (first.alone + second.given + second.alone + first.given) / 2
    score = min(first.unsaved, second.unsaved) if same_scene else 1.0
    return Verdict(score, _ncd(joint, first.alone, second.alone))


def image_verdicts(
    aligner: AligningCompressor, pairs: Sequence[tuple[Sketch, Sketch]]
) -> list[Verdict]:
    return [image_verdict(aligner.compare(*pair)) for pair in pairs]


@dataclass(frozen=True)
class Judge:
    long_range: Compressor
    threshold: float | None = None
    """For every form of item; by default each has its own."""

    def verdict(self, ours: Catalogue, first: int, theirs: Catalogue, second: int) -> Verdict:
        one, other = ours.facts[first], theirs.facts[second]
        if one["digest"] == other["digest"]:
            return SAME
        if one["form"] == other["form"] == IMAGE:
            aligner = ours.summaries.aligner
            return image_verdict(aligner.compare(ours.sketch(first), theirs.sketch(second)))
        if one["form"] == other["form"] and one["form"] in STRINGS:
            return self._of_strings(string_of(ours.read(first)), string_of(theirs.read(second)))
        return UNRELATED

    def accepts(self, score: float, form: int) -> bool:
        threshold = THRESHOLDS.get(form, 0) if self.threshold is None else self.threshold
        return score <= threshold and score < 1

    def _of_strings(self, *strings: bytes) -> Verdict:
        ordered = sorted(strings, key=lambda string: (len(string), string))
        if ordered[0] == ordered[1]:
            return SAME
        shorter, longer = (np.frombuffer(string, np.uint8) for string in ordered)
        size = self.long_range.size
        header = size(shorter[:0])  # saving it would make any two short strings look alike
        short, long, joint = (
            size(shorter),
            size(longer),
            self.long_range.joint_size(longer, shorter),
        )
        score = float(np.clip((joint - long) / max(1, short - header), 0, 1))
        return Verdict(score, _ncd(joint, short, long))


def _ncd(*sizes: float) -> float:
    return float(ncd(*map(np.asarray, sizes)))
