"""The settings that turn two items into a distance."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from ncdx.data.preprocess import Preprocess
from ncdx.errors import Incompatible
from ncdx.interfaces import (
    Combiner,
    Component,
    Compressor,
    FeatureTree,
    ItemKind,
    Linearizer,
    Metric,
    Preprocessor,
    param,
)
from ncdx.interfaces.classifier import Needs
from ncdx.registry import create, create_short

from .compression.formulas import Formula, Order

DEFAULTS = {
    "image": "ppm2d",
    "strings": "ppm",
    "dna": "ppm_dna",
    "series": "ppm_series",
    "linearizer": "row",
    "combiner": "concat",
    "metric": "ncd",
}
"""The compressor for a kind of item, or else for any string; then the other axes."""


@dataclass(frozen=True)
class Distance(Component):
    """The formula, the orders of a pair, and fusion over several views of it."""

    kind = name = "distance"
    formula: Formula = param("ncd", "how compressed sizes become a distance")
    order: Order = param("mean", "of C(xy) and C(yx); forward is C(xy) alone")
    linearizers: tuple[str, ...] = param((), "fuse over these scans, such as [row,column]")
    symmetries: bool = param(False, "fuse over the eight rotations and reflections")
    fusion: Literal["min", "mean"] = param("min", "how fused distances become one")


@dataclass(frozen=True)
class Pipeline:
    """As asked for, None means "the default"; after `resolved`, it means "not used"."""

    compressor: Compressor | None = None
    linearizers: tuple[Linearizer, ...] = ()
    tree: FeatureTree | None = None
    combiner: Combiner | None = None
    distance: Distance = field(default_factory=Distance)
    steps: tuple[Preprocessor, ...] = ()
    image_params: tuple[tuple[str, Any], ...] = ()
    """Parameters for the default compressor of images, should that be the one used."""
    metric: Metric | None = None
    colour: bool | Literal["auto"] = "auto"
    """Whether images keep their colour. `auto` keeps it unless they become strings."""

    def after(self, preprocess: Preprocess) -> Self:
        """With the steps and the colour that `preprocess` asks for."""
        steps = tuple(create_short("preprocessor", step) for step in preprocess.steps)
        return replace(self, steps=steps, colour=preprocess.color)

    def resolved(self, kind: ItemKind, needs: Needs = "distances") -> Self:
        """Fill in the defaults for this kind of item, and drop what the job would not use."""
        if kind != "image" and (self.tree or self.distance.symmetries or needs == "images"):
            raise Incompatible(f"trees, symmetries and pixels need images, not {_PLURALS[kind]}")
        for step in self.steps:
            _require_kind(step, step.takes, kind)
        bare = type(self)(steps=self.steps, colour=self.colour)
        if needs == "symbols":
            return replace(bare, tree=self.tree, colour=self.colour is True)
        if needs in ("labels", "images"):
            return bare
        metric = self.metric or create("metric", DEFAULTS["metric"])
        _require_kind(metric, metric.takes, kind)
        if metric.uses_compressor:
            return replace(self._compressing(kind, needs), metric=metric)
        if needs == "models":
            raise Incompatible(f"a model of a class needs a compressor, and {metric.name} has none")
        turned = self.distance.symmetries
        distance = Distance(symmetries=True, fusion=self.distance.fusion) if turned else Distance()
        return replace(bare, metric=metric, distance=distance)

    @property
    def fused(self) -> bool:
        return len(self.linearizers) > 1 or self.distance.symmetries

    @property
    def feature_metric(self) -> Metric | None:
        """The metric, if it measures by features of its own."""
        return self.metric if self.metric and not self.metric.uses_compressor else None

    def _compressing(self, kind: ItemKind, needs: Needs) -> Self:
        combiner = self.combiner or create("combiner", DEFAULTS["combiner"])
        fused_scans = tuple(create("linearizer", name) for name in self.distance.linearizers)
        scans = (fused_scans or self.linearizers) if kind == "image" else ()
        as_they_are = not (scans or self.tree) and combiner.sequential
        compressor = self.compressor or self._default_compressor(kind, as_they_are)
        _require_kind(compressor, compressor.takes, kind)
        if compressor.dimensions == 2:
            _require_kind(compressor, ("image",), kind)
            if self.tree:
                raise Incompatible(f"{compressor.name} takes images, and a tree gives a string")
            if not combiner.sequential:
                raise Incompatible(
                    f"{compressor.name} takes images, and {combiner.name} joins strings"
                )
        if kind == "image" and not self.tree and compressor.dimensions == 1:
            scans = scans or (create("linearizer", DEFAULTS["linearizer"]),)
        else:
            scans = ()
        distance = self.distance if scans else replace(self.distance, linearizers=())
        colour = self.colour is True if scans or self.tree else self.colour
        pipeline = type(self)(
            compressor, scans, self.tree, combiner, distance, self.steps, colour=colour
        )
        if needs == "models" and (pipeline.fused or not combiner.sequential):
            raise Incompatible("a model of a class is made by concatenation, without fusion")
        return pipeline

    def _default_compressor(self, kind: ItemKind, as_they_are: bool) -> Compressor:
        name = DEFAULTS[kind if as_they_are and kind in DEFAULTS else "strings"]
        params = dict(self.image_params) if name == DEFAULTS["image"] else {}
        compressor: Compressor = create("compressor", name, **params)
        return compressor


_PLURALS = {"image": "images", "text": "texts", "dna": "DNA", "series": "series", "bytes": "bytes"}


def _require_kind(component: Component, takes: tuple[ItemKind, ...], kind: ItemKind) -> None:
    if kind not in takes:
        wanted = " or ".join(_PLURALS[each] for each in takes)
        raise Incompatible(f"{component.name} takes {wanted}, and these items are {_PLURALS[kind]}")
