"""Items as a method sees them. Everything that is fitted without labels is fitted here."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

import numpy as np

from ncdx.digests import digests
from ncdx.engines.runtime import Runtime
from ncdx.errors import Incompatible, NcdxError
from ncdx.interfaces import Array, Compressor, Dataset, Metric, Signal, State
from ncdx.represent import signals, tree_strings
from ncdx.represent.common_form import common_form

from .pipeline import Pipeline
from .signals import Signals

View = tuple[int, int]
"""The number of a linearizer, and of a symmetry."""


class PreparedItems:
    """Each item's signal, for each linearizer and symmetry, made on demand.

    Whatever `fitted` lacks is fitted on the items at `fit_rows` (all, by default) and added to it.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        data: Dataset,
        runtime: Runtime,
        *,
        fit_rows: Array | None = None,
        fitted: State | None = None,
    ) -> None:
        if pipeline.tree and pipeline.tree.substring and data.masks is None:
            raise Incompatible("tree.substring needs masks: set dataset.masks=FOLDER")
        self.pipeline, self.data, self.runtime = pipeline, data, runtime
        self.fit_rows = np.arange(len(data)) if fit_rows is None else fit_rows
        self.fitted = {} if fitted is None else fitted
        mixed = bool(pipeline.compressor and pipeline.compressor.mixes_colour)
        alike = common_form(data, self.fit_rows, self.fitted, pipeline.colour, mixed)
        self.items = self._stepped(alike)
        """After every preprocessing step, and before any scan, tree or features."""
        self._made: dict[View, Signals] = {}
        self._parts: list[PreparedItems] = []
        self._settled: dict[Compressor, Compressor] = {}

    def extended(self, queries: Dataset) -> Self:
        """These items with more after them, which take no part in any fitting."""
        if queries.kind != self.data.kind:
            raise NcdxError(f"{queries.kind} and {self.data.kind} items cannot be compared")
        self.signals()
        both = copy(self)
        more = PreparedItems(self.pipeline, queries, self.runtime, fitted=self.fitted)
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

    def _state(
        self, prefix: str, fit: Callable[[Sequence[Signal]], State], items: Sequence[Signal]
    ) -> State:
        """A component's own part of `fitted`, which is fitted now if it is not there yet."""
        if prefix not in self.fitted:
            state = fit([items[at] for at in self.fit_rows.tolist()])
            self.fitted[prefix] = np.array(True)
            self.fitted |= {prefix + key: value for key, value in state.items()}
        own = (key for key in self.fitted if key.startswith(prefix))
        return {key.removeprefix(prefix): self.fitted[key] for key in own}

    def _stepped(self, items: list[Signal]) -> list[Signal]:
        for number, step in enumerate(self.pipeline.steps):
            state = self._state(f"step{number}.", step.fit, items)
            items = [step.apply(item, state) for item in items]
        return items

    def _features(self, metric: Metric, items: Sequence[Signal]) -> list[Array]:
        state = self._state("metric.", metric.fit, self.items)
        vectors = [np.ravel(metric.features(item, state)) for item in items]
        length = self.fitted.setdefault("features", np.array(len(vectors[0])))
        if any(len(vector) != length or vector.dtype.kind not in "biuf" for vector in vectors):
            raise NcdxError(f"the metric {metric.name} must give as many numbers for every item")
        return vectors

    def _represent(self, linearizer: int, turn: int) -> list[Signal]:
        pipeline, means = self.pipeline, (self.runtime.cache, self.runtime.engine.threads)
        images = [signals.symmetry(item, turn) for item in self.items]
        if pipeline.feature_metric:
            return self._features(pipeline.feature_metric, images)
        if pipeline.linearizers:
            return signals.scan(pipeline.linearizers[linearizer], images, *means)
        if not pipeline.tree:
            return images
        inputs: list[signals.Inputs] = [(image,) for image in images]
        if self.data.masks and pipeline.tree.substring:
            inputs = [
                (image, signals.symmetry(mask, turn))
                for image, mask in zip(images, self.data.masks, strict=True)
            ]
        strings = signals.area_strings(pipeline.tree, inputs, *means)
        if "edges" not in self.fitted:
            known = [strings[at] for at in self.fit_rows]
            by_content = [known[at] for at in np.argsort(digests(known))]
            bins = pipeline.tree.bins
            bins = tree_strings.suitable_bins(known) if bins == "auto" else bins
            self.fitted["bins"] = np.array(bins)
            self.fitted["edges"] = tree_strings.bin_edges(by_content, bins)
        return [tree_strings.quantise(string, self.fitted["edges"]) for string in strings]
