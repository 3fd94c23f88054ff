"""Settings and data for the commands that take paths and run no sweep."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ncdx.config.commands import all_settings
from ncdx.data import sources
from ncdx.data.preprocess import Preprocess
from ncdx.distance.prepared import PreparedItems
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

log = logging.getLogger(__name__)
DISTANCE_AXES = (
    "experiment",
    "dataset",
    "preprocess",
    "metric",
    "compressor",
    "linearizer",
    "tree",
    "combiner",
    "distance",
    "engine",
    "cache",
)


class CommandContext:
    def __init__(
        self,
        overrides: Sequence[str],
        axes: Sequence[str] = DISTANCE_AXES,
        config_dir: str | None = None,
    ) -> None:
        settings, *others = all_settings(overrides, axes, config_dir)
        if others:
            raise NcdxError("only `ncdx run` sweeps: give each key one value")
        self.job, self.runtime = settings.job, settings.runtime()

    def load(
        self, paths: Sequence[str], queries: bool = False, preprocess: Preprocess | None = None
    ) -> Dataset:
        assert isinstance(self.job.source, sources.Files)
        source = replace(self.job.source, path=tuple(paths))
        data = sources.load(source, preprocess or self.job.preprocess, text_is_item=queries)
        for notice in data.notices:
            log.warning("%s", notice)
        return replace(data, names=sources.unique_names(data.names))

    def prepared(self, data: Dataset) -> PreparedItems:
        return PreparedItems(self.job.pipeline.resolved(data.kind), data, self.runtime)
