"""Settings and data for the commands that take paths and run no sweep."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ncdx.config.composer import Composer, parse_arguments
from ncdx.config.expand import Expansion
from ncdx.config.settings import Settings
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


def all_settings(overrides: Sequence[str], axes: Sequence[str]) -> list[Settings]:
    """One for each job that the keys ask for. A key outside `axes` is refused."""
    expansion = Expansion(Composer(parse_arguments([])), ["dataset=files", *overrides])
    for key in (override.lstrip("+").partition("=")[0] for override in overrides):
        if key.partition(".")[0] not in axes or key in ("dataset", "dataset.path"):
            raise NcdxError(f"{key} does not apply to this command")
    return [request.settings for request in expansion.requests()]


class CommandContext:
    def __init__(self, overrides: Sequence[str], axes: Sequence[str] = DISTANCE_AXES) -> None:
        settings, *others = all_settings(overrides, axes)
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
