"""The Python functions. They write nothing to disk unless `cache` is given."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ncdx.data import sources
from ncdx.data.items import as_items
from ncdx.data.kinds import ReadAs
from ncdx.data.preprocess import Preprocess
from ncdx.distance.pipeline import Distance, Pipeline
from ncdx.distance.prepared import PreparedItems
from ncdx.distance.space import MetricSpace
from ncdx.engines.cache import Cache, CacheSettings
from ncdx.engines.runtime import Runtime
from ncdx.engines.workers import Engine, Local, cores
from ncdx.errors import NcdxError, unknown
from ncdx.hookspecs import KINDS
from ncdx.interfaces import (
    Array,
    Combiner,
    Compressor,
    Dataset,
    FeatureTree,
    Linearizer,
    Metric,
    Signal,
    as_bytes,
)
from ncdx.registry import create

log = logging.getLogger(__name__)
CompressorLike = str | Compressor | Callable[[bytes], bytes] | None
LinearizerLike = str | Linearizer | Sequence[str | Linearizer] | None


@dataclass(frozen=True)
class FunctionCompressor(Compressor):
    """A plain function from bytes to compressed bytes."""

    name = "function"
    function: Any = None

    def size(self, signal: Signal) -> float:
        return len(self.function(as_bytes(signal)))

    def fingerprint(self) -> str:
        # What a function does cannot be known from outside, so nothing cached is its own.
        return os.urandom(16).hex()


def component(kind: str, given: Any) -> Any:
    """A component from itself or its name; None stays None."""
    if isinstance(given, str):
        return None if (kind, given) == ("tree", "none") else create(kind, given)
    if given is None or isinstance(given, KINDS[kind]):
        return given
    if kind == "compressor" and callable(given) and not isinstance(given, type):
        return FunctionCompressor(given)
    raise NcdxError(f"{kind} must be a name or a {KINDS[kind].__name__} object, not {given!r}")


def settings(
    options: dict[str, Any],
    compressor: CompressorLike,
    linearizer: LinearizerLike,
    tree: Any,
    combiner: Any,
    metric: Any,
) -> tuple[Preprocess, Pipeline]:
    """Keyword arguments as settings. `options` are the keys of `preprocess` and `distance`."""
    owners = {each.name: owner for owner in (Preprocess, Distance) for each in fields(owner)}
    for key in options.keys() - owners.keys():
        raise unknown("option", key, owners)
    preprocess = Preprocess(**{key: options[key] for key in options if owners[key] is Preprocess})
    scans = (
        linearizer if isinstance(linearizer, list | tuple) else [linearizer] if linearizer else []
    )
    return preprocess, Pipeline(
        component("compressor", compressor),
        tuple(component("linearizer", scan) for scan in scans),
        component("tree", tree),
        component("combiner", combiner),
        Distance(**{key: options[key] for key in options if owners[key] is Distance}),
        metric=component("metric", metric),
    ).after(preprocess)


def local_engine(n_jobs: int | None) -> Local:
    """scikit-learn's convention: -1 is all cores, -2 all but one, None one."""
    n_jobs = 1 if n_jobs is None else n_jobs
    return Local(workers=max(1, cores() + 1 + n_jobs) if n_jobs < 0 else n_jobs)


def _prepared(
    objects: Iterable[Any] | Dataset,
    compressor: CompressorLike,
    linearizer: LinearizerLike,
    n_jobs: int | None = -1,
    *,
    tree: str | FeatureTree | None = None,
    combiner: str | Combiner | None = None,
    metric: str | Metric | None = None,
    read_as: ReadAs = "auto",
    engine: Engine | None = None,
    cache: bool | str | os.PathLike[str] = False,
    progress: bool = False,
    **options: Any,
) -> tuple[PreparedItems, Preprocess]:
    preprocess, pipeline = settings(options, compressor, linearizer, tree, combiner, metric)
    store = CacheSettings(enabled=bool(cache)).open()
    if store and not isinstance(cache, bool):
        store = Cache(Path(cache), store.max_bytes)
    items = as_items(objects, preprocess, read_as)
    runtime = Runtime(engine or local_engine(n_jobs), store, progress)
    return PreparedItems(pipeline.resolved(items.kind), items, runtime), preprocess


def pairwise_distances(
    X: Iterable[Any] | Dataset,
    Y: Iterable[Any] | Dataset | None = None,
    compressor: CompressorLike = None,
    linearizer: LinearizerLike = None,
    n_jobs: int | None = -1,
    **options: Any,
) -> Array:
    """The NCD between each item of X (rows) and of Y (columns), or among X.

    Items are arrays, PIL images, bytes, str or Paths. Their kind picks the compressor, unless a
    compressor, scan or tree is named. Several linearizers are fused. Settings that depend
    on the data are settled on Y, so that a row does not depend on the other rows.

    `options` are `tree`, `combiner`, `metric`, `read_as`, `engine`, `cache` (True, or a folder),
    `progress`, and the command line's `preprocess` and `distance` keys, such as `formula="cdm"`.
    """
    prepared, preprocess = _prepared(
        X if Y is None else Y, compressor, linearizer, n_jobs, **options
    )
    if Y is None:
        return MetricSpace(prepared).matrix()
    return distances_to(prepared, as_items(X, preprocess, like=prepared.data), prepared.runtime)


def distances_to(references: PreparedItems, queries: Dataset, runtime: Runtime) -> Array:
    known, space = len(references.items), MetricSpace(references.extended(queries), runtime=runtime)
    return space.distances(known + np.arange(len(queries)), np.arange(known))


def ncd(
    x: Any,
    y: Any,
    compressor: CompressorLike = None,
    linearizer: LinearizerLike = None,
    **options: Any,
) -> float:
    """The normalised compression distance of two items. Takes `pairwise_distances`' options."""
    prepared, _ = _prepared([x, y], compressor, linearizer, **options)
    return float(MetricSpace(prepared).distances(np.array([0]), np.array([1])).item())


def load(
    path: Any,
    *,
    color: bool | Literal["auto"] = "auto",
    max_side: int | None = None,
    **options: Any,
) -> Dataset:
    """Read a folder, a file or a DataFrame into `.items`, `.labels`, `.names` and `.kind`.

    Images keep their colour unless `color` is False, and their size unless `max_side` is set.
    `options` are the command line's `dataset` keys, such as `group` or `skip_bad`.
    """
    preprocess = Preprocess(color=color, max_side=max_side)
    if hasattr(path, "iloc"):
        frame = path if hasattr(path, "columns") else path.to_frame()
        data = sources.Files.of(**options).read(preprocess, frame=frame)
    else:
        data = sources.load(sources.Files.of(path=path, **options), preprocess)
    for notice in data.notices:
        log.warning("%s", notice)
    return data
