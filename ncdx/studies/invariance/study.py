"""The distance from each image to its transformed copy (Mortensen et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from ncdx.digests import digest
from ncdx.errors import NcdxError
from ncdx.interfaces import Array, Signal, Transform, param
from ncdx.registry import create_short
from ncdx.studies.job import Job, Outcome, Study, settled_by
lazy from ncdx.data.indexed import IndexedDataset
lazy from ncdx.distance.prepared import PreparedItems
lazy from ncdx.distance.space import MetricSpace
lazy from ncdx.engines.runtime import Runtime
lazy from ncdx.reporting.results import Result
lazy from ncdx.reporting.summary import Section
lazy from ncdx.statistics.means import mean_interval, rank_correlation

lazy from .summary import section

_PAPER = (
    "original",
    "down_shift",
    "left_shift",
    "rot90",
    "rot180",
    "rot270",
    "reflect_x",
    "reflect_y",
)


@dataclass(frozen=True)
class Invariance(Study):
    """How far each transform moves an image, with an ANOVA across the jobs of a sweep."""

    name = "invariance"
    default_dataset = "photos"
    transforms: tuple[str, ...] = param(_PAPER, "each a name, or name:strength")
    curves: tuple[str, ...] = param((), "transforms to try at a range of strengths")
    unequal_heights: Literal["pad", "blank"] = param("pad", "for compressors that take images")
    anova: Literal["all", "strings"] = param("all", "the jobs that it compares")

    def plan(self, job: Job, indexed: IndexedDataset) -> Job:
        items = indexed.data.items
        if indexed.data.kind != "image":
            raise NcdxError("study=invariance needs images")
        if not (self.transforms or self.curves):
            raise NcdxError("study.transforms and study.curves are both empty")
        extremes = [min(items, key=lambda item: item.shape[axis]) for axis in (0, 1)]
        for transform in self._all_transforms():
            for image in extremes:
                _transformed(transform, image, job.seed)
        return super().plan(job, indexed)

    def pairs(self, job: Job, indexed: IndexedDataset) -> int:
        return len(indexed.data) * len(self._all_transforms())

    def run(self, job: Job, indexed: IndexedDataset, runtime: Runtime) -> Outcome:
        if job.pipeline.tree and job.pipeline.tree.substring:
            raise NcdxError(
                "study=invariance does not transform masks, so cannot use tree.substring"
            )
        order = indexed.order
        data = indexed.data.take(order.tolist())
        images = data.items
        prepared, numbers = PreparedItems(job.pipeline, data, runtime), np.arange(len(images))
        compressor = job.pipeline.compressor
        takes_images = bool(compressor and compressor.dimensions == 2)
        outcome = Outcome(
            {},
            {"item": data.names},
            np.argsort(order),
            details={"takes_strings": not takes_images},
            settled=settled_by(MetricSpace(prepared)),
        )

        def measure(transform: Transform) -> Array | None:
            copies = [_transformed(transform, image, job.seed) for image in images]
            bar.update(1)
            uneven = any(
                len(copy) != len(image) for copy, image in zip(copies, images, strict=True)
            )
            if uneven and self.unequal_heights == "blank" and takes_images:
                return None
            return MetricSpace(prepared.extended(replace(data, items=copies))).matched(
                numbers, len(images) + numbers
            )

        with runtime.bar(len(self._all_transforms()), "invariance", "transforms") as bar:
            for name in self.transforms:
                values = measure(create_short("transform", name))
                outcome.columns[name] = [None] * len(images) if values is None else values.tolist()
                if values is not None:
                    outcome.metrics[f"mean_ncd.{name}"] = float(values.mean())
                    for side, bound in zip(
                        ("low", "high"), mean_interval(values) or (), strict=False
                    ):
                        outcome.metrics[f"mean_ncd_{side}.{name}"] = bound
            for name in self.curves:
                measured = {
                    strength: measure(each) for strength, each in _by_strength(name).items()
                }
                _add_curve(
                    outcome,
                    name,
                    {key: value for key, value in measured.items() if value is not None},
                )
        return outcome

    @classmethod
    def summarise(cls, results: Sequence[Result]) -> Section:
        return section(results)

    @classmethod
    def brief(cls, result: Result) -> dict[str, Any]:
        transforms = result.settings["study.transforms"]
        return {"mean_ncd": {name: result.metrics.get(f"mean_ncd.{name}") for name in transforms}}

    def _all_transforms(self) -> list[Transform]:
        named = [create_short("transform", name) for name in self.transforms]
        return named + [each for name in self.curves for each in _by_strength(name).values()]


def _transformed(transform: Transform, image: Signal, seed: int) -> Signal:
    # Seeded by content, so that an image's noise does not depend on the other images.
    return np.ascontiguousarray(
        transform.apply(image, np.random.default_rng([seed, int(digest(image), 16)]))
    )


def _by_strength(name: str) -> dict[float, Transform]:
    transform = create_short("transform", name)
    if not transform.strengths:
        raise NcdxError(f"study.curves: the transform {name} has no strength")
    return {
        each: replace(transform, **{fields(transform)[0].name: each})
        for each in transform.strengths
    }


def _add_curve(outcome: Outcome, name: str, measured: dict[float, Array]) -> None:
    if not measured:
        return
    values = np.stack(list(measured.values()))
    outcome.curves[f"curve.{name}"] = {"x": list(measured), "y": values.mean(axis=1).tolist()}
    outcome.columns |= {f"{name}:{strength}": each.tolist() for strength, each in measured.items()}
    correlation = rank_correlation(np.repeat(list(measured), values.shape[1]), values.ravel())
    if correlation is not None:
        outcome.metrics[f"rank_correlation.{name}"] = correlation
