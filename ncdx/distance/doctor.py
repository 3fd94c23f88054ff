"""How close a compressor comes, on given data, to the "normal" one that NCD assumes."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ncdx.distance.compression.formulas import ncd
from ncdx.errors import Incompatible
from ncdx.interfaces import Array, Compressor
from ncdx.registry import registry

from .compression import tiles
from .prepared import PreparedItems
from .space import MetricSpace

_BLIND, _MISSES_COPIES, _SEES_COPIES = 0.9, 0.8, 0.05  # self-distances
_ALTERNATIVE_ITEMS = 3


class Finding(NamedTuple):
    check: str
    measured: str
    advice: str = ""
    """Empty if all is well."""


def examine(space: MetricSpace) -> list[Finding]:
    """Measures every pair of `space`, so give it a sample."""
    longest_pair = 2 * int(space.prepared.signals().nbytes.max())
    compressor, reach = space.compressor, space.compressor.reach()
    window = f"the longest pair has {longest_pair:,} bytes; it sees across " + (
        f"{reach:,}" if reach else "any length"
    )
    if reach and longest_pair > reach:
        return [Finding("window", window, _alternative(space, longest_pair))]
    assert space.pipeline.combiner
    pairing, signals = (
        tiles.Pairing(compressor, space.pipeline.combiner),
        space.prepared.signals().items,
    )
    sizes = tiles.tile(pairing, tiles.prepare(pairing, signals), None)
    alone, joint = np.maximum(sizes.rows, 1e-9), sizes.forward
    larger, distances = (
        np.maximum.outer(alone, alone),
        ncd(sizes.joint("mean"), sizes.rows[:, None], sizes.columns),
    )
    own = float(np.median(distances.diagonal()))
    recognised = np.mean(distances.diagonal() <= distances.min(axis=1))
    asymmetry = float(np.max(abs(joint - joint.T) / larger))
    shrinkage = max(0.0, float(np.max((larger - joint) / larger)))
    broken = _triangle_violations(distances)
    smallest = signals[0][:0] if compressor.dimensions == 1 else signals[0][:1, :1]
    header = compressor.size(smallest)
    overhead = header / float(np.median(alone))
    longest = int(np.argmax([signal.nbytes for signal in signals]))
    copy = float(distances[longest, longest])
    alternative = cache(lambda: _alternative(space, longest_pair))

    def advice(problem: object, text: str = "") -> str:
        return (text or alternative()) if problem else ""

    # A model of an image's statistics is not meant to see copies; a string's may be taken to.
    blind_to_copies = compressor.dimensions == 1 and copy > _MISSES_COPIES

    return [
        Finding("window", window),
        Finding(
            "self-distance",
            f"median {own:.3f} (ideally 0); {recognised:.0%} of items are nearest to themselves",
            advice(recognised < 0.8 or (own > _BLIND and np.median(distances) - own < 0.1)),
        ),
        Finding(
            "copies",
            f"a near copy of the longest item would be at about {copy:.3f}",
            f"to tell copies and versions from items that are only alike, {alternative()}"
            if blind_to_copies
            else "",
        ),
        Finding(
            "symmetry",
            f"C(xy) and C(yx) differ by up to {asymmetry:.1%}",
            advice(
                asymmetry > 0.05 and space.pipeline.distance.order == "forward",
                "use distance.order=mean",
            ),
        ),
        Finding(
            "monotonicity",
            f"C(xy) falls below C(x) by up to {shrinkage:.1%}",
            advice(shrinkage > 0.05),
        ),
        Finding("triangle inequality", f"broken by {broken:.2%} of triples", advice(broken > 0.01)),
        Finding(
            "header overhead",
            f"{header:.0f} bytes, {overhead:.1%} of a typical size",
            advice(
                overhead > 0.1,
                "the items are too short for it: use compressor=ppm, which has no header",
            ),
        ),
    ]


def _triangle_violations(distances: Array) -> float:
    apart = distances - np.diag(distances.diagonal())
    broken = apart[:, None, :] > apart[:, :, None] + apart[None, :, :] + 1e-9
    return float(broken.sum() / max(1, len(apart) * (len(apart) - 1) * (len(apart) - 2)))


def _alternative(space: MetricSpace, longest_pair: int) -> str:
    """The other compressors that fit, by their self-distance on a few of the items.

    Of those that see a copy, the one that models the items best comes first.
    """
    few, measured, ranks = np.arange(min(len(space), _ALTERNATIVE_ITEMS)), {}, {}
    data = space.prepared.data.take(few.tolist())
    for name, (entry, *_) in registry().entries["compressor"].items():
        other = entry.component()
        assert isinstance(other, Compressor)
        if name == space.compressor.name or (other.reach() or longest_pair) < longest_pair:
            continue
        try:
            pipeline = replace(space.pipeline, compressor=other).resolved(data.kind)
            prepared = PreparedItems(pipeline, data, space.runtime)
            trial = MetricSpace(prepared)
            measured[name] = own = float(np.median(trial.matched(few, few)))
        except Incompatible:
            continue
        first = prepared.signals().items[0]
        ranks[name] = (0, trial.compressor.size(first)) if own < _SEES_COPIES else (1, own)
    best = sorted(ranks, key=ranks.__getitem__)[:3]
    options = " or ".join(
        f"compressor={name} (self-distance {measured[name]:z.2f})" for name in best
    )
    return f"use {options}" if best else "make the items smaller"
