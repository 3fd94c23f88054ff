"""Settings and data for the commands that take paths and run no sweep."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ncdx.config.commands import all_settings
from ncdx.data import sources
from ncdx.data.names import unique_names
from ncdx.data.preprocess import Preprocess
from ncdx.distance.prepared import PreparedItems
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset

log = logging.getLogger(__name__)
LOADING_AXES = ("dataset", "engine", "cache")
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
        self,
        paths: Sequence[str],
        like: Dataset | None = None,
        preprocess: Preprocess | None = None,
    ) -> Dataset:
        """`like` is what the items will be compared with: they are read as its items were."""
        return _shown(sources.load(self._files(paths), preprocess or self.job.preprocess, like))

    def load_sides(
        self, queries: Sequence[str], references: Sequence[str]
    ) -> tuple[Dataset, Dataset]:
        """Two sets that are to be compared, read in one way."""
        sides = self._files(queries), self._files(references)
        asked, known = sources.load_sides(*sides, self.job.preprocess)
        return _shown(asked), _shown(known)

    def _files(self, paths: Sequence[str]) -> sources.Files:
        assert isinstance(self.job.source, sources.Files)
        return replace(self.job.source, path=tuple(paths))

    def prepared(self, data: Dataset) -> PreparedItems:
        return PreparedItems(self.job.pipeline.resolved(data.kind), data, self.runtime)


def _shown(data: Dataset) -> Dataset:
    for notice in data.notices:
        log.warning("%s", notice)
    return replace(data, names=unique_names(data.names))
