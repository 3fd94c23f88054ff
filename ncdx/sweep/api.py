"""`ncdx.run`: a sweep from Python."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from ncdx.config.flags import Flags
from ncdx.config.syntax import quote
from ncdx.data.items import as_items
from ncdx.data.preprocess import Preprocess
from ncdx.errors import NcdxError
from ncdx.interfaces import Dataset, DataSource
from ncdx.reporting.summary import tidy_settings

from .start import Asked
from .tracking.background import Tracker

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Results:
    jobs: DataFrame
    """A row for each job, with a column for each key and each metric."""
    comparisons: DataFrame
    """A row for each test of two jobs."""
    trials: DataFrame
    """A row for each trial, if it was a search."""
    folder: Path
    _tables: str

    def __repr__(self) -> str:
        return self._tables


def run(
    *overrides: str,
    data: Any = None,
    labels: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
) -> Results:
    """What `ncdx run` does with these keys, such as "compressor=ppm,zlib", one to an argument.

    `data` is a path, a `Dataset`, a dict of datasets by name, or items with their `labels` and
    perhaps `groups`. Results go to `outputs/` and to MLflow, as the `output` keys say.
    """
    if not all(isinstance(each, str) for each in overrides):
        raise NcdxError("ncdx.run takes keys such as 'compressor=ppm'; pass your items as data=")
    is_path = isinstance(data, str | os.PathLike)
    if (labels is not None or groups is not None) and (data is None or is_path):
        raise NcdxError("labels and groups go with items that are given as data=")
    if data is not None and any(
        each.startswith(("dataset=", "dataset.path=")) for each in overrides
    ):
        raise NcdxError("the data is named twice: as data=, and by a dataset key")
    keys = [*overrides, f"dataset.path={quote(os.fspath(data))}"] if is_path else list(overrides)
    sources = [] if data is None or is_path else _in_memory(data, labels, groups)
    flags = Flags(keys, os.fspath(config_dir) if config_dir else None)
    with closing(Tracker()) as tracker:
        command = f"ncdx.run({', '.join(map(repr, keys))}{', data=...' if sources else ''})"
        finished = Asked(flags, sources=sources).run(command, tracker)
    summary = finished.summary
    if not any(result.status == "ok" for result in summary.results):
        raise NcdxError("; ".join(finished.problems()))
    for notice in [*summary.notices, *finished.problems()]:
        log.warning("%s", notice)
    trials = [
        {"name": each.name, "status": each.status} | tidy_settings(each.used) | each.metrics
        for each in finished.trials
    ]
    return Results(
        DataFrame(summary.jobs()),
        DataFrame(summary.comparisons or {"a": [], "b": [], "p_value": [], "p_holm": []}),
        DataFrame(trials),
        finished.folder,
        "\n".join(table.text() for table in summary.tables[:1]),
    )


@dataclass(frozen=True)
class InMemory(DataSource):
    """Data that was handed to `ncdx.run`. Only its name is a setting."""

    data: Any = field(default=None, repr=False)
    title: str = ""

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.title

    def params(self) -> dict[str, Any]:
        return {}

    def load(self) -> Dataset:
        data: Dataset = self.data
        return data


def _in_memory(
    data: Any, labels: Iterable[Any] | None, groups: Iterable[Any] | None
) -> list[DataSource]:
    named = data if isinstance(data, Mapping) else {"memory": data}
    if not named or (len(named) > 1 and (labels is not None or groups is not None)):
        raise NcdxError("give a dict of one or more datasets, each with its own labels")
    return [InMemory(_dataset(each, labels, groups), str(name)) for name, each in named.items()]


def _dataset(given: Any, labels: Iterable[Any] | None, groups: Iterable[Any] | None) -> Dataset:
    data = given if isinstance(given, Dataset) else as_items(given, Preprocess(max_side=None))
    columns: dict[str, Any] = {}
    for name, new in (("labels", labels), ("groups", groups)):
        values = getattr(data, name) if new is None else new
        columns[name] = None if values is None else [str(value) for value in values]
        if values is not None and len(columns[name]) != len(data):
            raise NcdxError(f"there are {len(data)} items, but {len(columns[name])} {name}")
    return replace(data, **columns)
