"""Items as a method sees them. Everything that is fitted without labels is fitted here."""

import logging
from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from ncdx import pixels
from ncdx.digests import digests
from ncdx.distance.compression.schedule import Signals
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array, Compressor, Signal, State
from ncdx.represent import signals, tree_strings

from .pipeline import Pipeline

log = logging.getLogger(__name__)
View = tuple[int, int]
"""The number of a linearizer, and of a symmetry."""


def are_images(items: Sequence[Signal]) -> bool:
    kinds = {item.ndim > 1 for item in items}
    if len(kinds) != 1:
        raise NcdxError(
            "images and other items cannot be compared" if items else "there are no items"
        )
    return kinds.pop()


class PreparedItems:
    """Each item's signal, for each linearizer and symmetry, made on demand.

    Whatever `fitted` lacks is fitted on the items at `fit_rows` (all, by default) and added to it.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        items: Sequence[Signal],
        runtime: Runtime,
        *,
        fit_rows: Array | None = None,
        masks: Sequence[Array] | None = None,
        fitted: State | None = None,
    ) -> None:
        if pipeline.tree and pipeline.tree.substring and masks is None:
            raise Incompatible("tree.substring needs masks: set dataset.masks=FOLDER")
        self.pipeline, self.runtime, self.masks = pipeline, runtime, masks
        self.fit_rows = np.arange(len(items)) if fit_rows is None else fit_rows
        self.fitted = {} if fitted is None else fitted
        self.items = self._stepped(self._one_depth(items))
        self._made: dict[View, Signals] = {}
        self._parts: list[PreparedItems] = []
        self._settled: dict[Compressor, Compressor] = {}

    def extended(self, items: Sequence[Signal], masks: Sequence[Array] | None = None) -> Self:
        """These items with more items after them, which take no part in any fitting."""
        if are_images(items) != are_images(self.items[:1]):
            raise NcdxError("images and other items cannot be compared")
        self.signals()
        both = copy(self)
        more = PreparedItems(self.pipeline, items, self.runtime, masks=masks, fitted=self.fitted)
        both.items, both._made, both._parts = [*self.items, *more.items], {}, [self, more]
        return both

    def signals(self, view: View = (0, 0)) -> Signals:
        if view not in self._made:
            if self._parts:
                self._made[view] = self._parts[0].signals(view) + self._parts[1].signals(view)
            else:
                self._made[view] = Signals.of(self._represent(*view))
        return self._made[view]

    def settled(self, compressor: Compressor) -> Compressor:
        if self._parts:
            return self._parts[0].settled(compressor)
        if compressor not in self._settled:
            self._settled[compressor] = compressor.settle(self.signals().take(self.fit_rows).items)
        return self._settled[compressor]

    def _one_depth(self, items: Sequence[Signal]) -> list[Signal]:
        """Images are 16-bit only if all are: else depth alone would tell them apart."""
        depths = {items[at].itemsize for at in self.fit_rows.tolist()}
        if not are_images(items):
            wide = self.fitted.setdefault("depth", np.array(max(depths))) == 2
            if not wide and any(item.itemsize == 2 for item in items):
                raise NcdxError("a string of 16-bit symbols cannot be compared with 8-bit ones")
            return [item.astype(np.uint16, copy=False) for item in items] if wide else list(items)
        depth = self.fitted.setdefault("depth", np.array(min(depths)))
        if others := sum(item.itemsize != depth for item in items):
            log.warning(
                "8- and 16-bit images are mixed: %d were put on the %d-bit scale", others, 8 * depth
            )
        if depth == 1:
            return [pixels.to_8_bit(item) for item in items]
        return [item if item.itemsize == 2 else item.astype(np.uint16) * 257 for item in items]

    def _stepped(self, items: list[Signal]) -> list[Signal]:
        for number, step in enumerate(self.pipeline.steps):
            prefix = f"step{number}."
            if prefix not in self.fitted:
                state = step.fit([items[at] for at in self.fit_rows])
                self.fitted |= {prefix: np.array(True)} | {
                    prefix + key: state[key] for key in state
                }
            state = {
                key[len(prefix) :]: value
                for key, value in self.fitted.items()
                if key.startswith(prefix)
            }
            items = [step.apply(item, state) for item in items]
        return items

    def _represent(self, linearizer: int, turn: int) -> list[Signal]:
        pipeline, means = self.pipeline, (self.runtime.cache, self.runtime.engine.threads)
        images = [signals.symmetry(item, turn) for item in self.items]
        if pipeline.linearizers:
            return signals.scan(pipeline.linearizers[linearizer], images, *means)
        if not pipeline.tree:
            return images
        inputs: list[signals.Inputs] = [(image,) for image in images]
        if self.masks and pipeline.tree.substring:
            inputs = [
                (image, signals.symmetry(mask, turn))
                for image, mask in zip(images, self.masks, strict=True)
            ]
        strings = signals.area_strings(pipeline.tree, inputs, *means)
        if "edges" not in self.fitted:
            known = [strings[at] for at in self.fit_rows]
            by_content = [known[at] for at in np.argsort(digests(known))]
            self.fitted["edges"] = tree_strings.bin_edges(by_content, pipeline.tree.bins)
        return [tree_strings.quantise(string, self.fitted["edges"]) for string in strings]
