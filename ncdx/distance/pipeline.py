"""The settings that turn two items into a distance."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from ncdx.errors import Incompatible
from ncdx.interfaces import (
    Combiner,
    Component,
    Compressor,
    FeatureTree,
    Linearizer,
    Preprocessor,
    param,
)
from ncdx.interfaces.classifier import Needs
from ncdx.registry import create

DEFAULTS = {"images": "ppm2d", "strings": "ppm", "linearizer": "row", "combiner": "concat"}


@dataclass(frozen=True)
class Distance(Component):
    """The orders of a pair, and fusion over several views of it."""

    kind = name = "distance"
    order: Literal["mean", "min", "forward"] = param(
        "mean", "of C(xy) and C(yx); forward is C(xy) alone"
    )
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

    def resolved(self, images: bool, needs: Needs = "distances") -> Self:
        """Fill in the defaults for this kind of data, and drop what the job would not use."""
        if not images and (
            self.tree or self.steps or self.distance.symmetries or needs == "images"
        ):
            raise Incompatible("trees, symmetries, preprocessing steps and pixels need images")
        if needs in ("labels", "images", "symbols"):
            return type(self)(tree=self.tree if needs == "symbols" else None, steps=self.steps)
        combiner = self.combiner or create("combiner", DEFAULTS["combiner"])
        scans = (
            tuple(create("linearizer", name) for name in self.distance.linearizers)
            or self.linearizers
        )
        unscanned = images and not (scans or self.tree) and combiner.sequential
        compressor = self.compressor or (
            create("compressor", DEFAULTS["images"], **dict(self.image_params))
            if unscanned
            else create("compressor", DEFAULTS["strings"])
        )
        if compressor.dimensions == 2:
            if not images:
                raise Incompatible(f"{compressor.name} takes images, and these items are not")
            if self.tree:
                raise Incompatible(f"{compressor.name} takes images, and a tree gives a string")
            if not combiner.sequential:
                raise Incompatible(
                    f"{compressor.name} takes images, and {combiner.name} joins strings"
                )
        if images and not self.tree and compressor.dimensions == 1:
            scans = scans or (create("linearizer", DEFAULTS["linearizer"]),)
        else:
            scans = ()
        distance = self.distance if scans else replace(self.distance, linearizers=())
        pipeline = type(self)(compressor, scans, self.tree, combiner, distance, self.steps)
        if needs == "models" and (pipeline.fused or not combiner.sequential):
            raise Incompatible("a model of a class is made by concatenation, without fusion")
        return pipeline

    @property
    def fused(self) -> bool:
        return len(self.linearizers) > 1 or self.distance.symmetries
