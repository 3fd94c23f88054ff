"""What a plan would cost, from timing a sample of each job's items."""

import time
from collections.abc import Sequence

import numpy as np

from ncdx.distance.compression import tiles
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible
from ncdx.tables import Table

from .plan import Planned


def estimates(jobs: Sequence[Planned]) -> list[dict[str, object]]:
    """Seconds are for the distances alone, with nothing cached."""
    found: list[dict[str, object]] = []
    for planned in jobs:
        try:
            if planned.skipped:
                raise Incompatible(planned.skipped)
            pairs = planned.job.study.pairs(planned.job, planned.indexed)
            seconds = _seconds(planned, pairs) if pairs and planned.job.pipeline.compressor else 0.0
            found.append(
                {"name": planned.name, "status": "planned", "pairs": pairs, "seconds": seconds}
            )
        except Incompatible as reason:
            found.append({"name": planned.name, "status": "skipped", "reason": str(reason)})
    return found


def estimate_table(found: Sequence[dict[str, object]]) -> Table:
    rows = [
        [str(job["name"]), f"{job['pairs']:,}", f"{job['seconds']:,.1f}", ""]
        if "pairs" in job
        else [str(job["name"]), "", "", f"skipped: {job['reason']}"]
        for job in found
    ]
    return Table("plan", "", ["job", "pairs", "estimated seconds", ""], rows)


def _seconds(planned: Planned, pairs: int) -> float:
    data, pipeline = planned.indexed.data, planned.job.pipeline
    assert pipeline.compressor and pipeline.combiner
    # A block method is only quick on a sample of some size.
    size = 64 if tiles.Pairing(pipeline.compressor, pipeline.combiner).batch_bytes else 3
    longest = int(np.argmax([item.nbytes for item in data.items]))
    sample = [*planned.indexed.order[:size], longest]
    space = MetricSpace(PreparedItems(pipeline, data.take(sample), Runtime()))
    space.check()
    pairing = tiles.Pairing(space.compressor, pipeline.combiner)
    signals = space.prepared.signals().items[:-1]
    tiles.tile(pairing, tiles.prepare(pairing, signals[:1]), None)  # loads and compiles
    start = time.perf_counter()
    batch = tiles.prepare(pairing, signals)
    prepared = time.perf_counter()
    tiles.tile(pairing, batch, None)
    per_item = (prepared - start) / len(signals)
    per_pair = (time.perf_counter() - prepared) / (len(signals) ** 2 / 2)
    views = max(1, len(pipeline.linearizers)) * (8 if pipeline.distance.symmetries else 1)
    work = views * len(pipeline.compressor.candidates()) * (len(data) * per_item + pairs * per_pair)
    return work / planned.settings.engine.threads
