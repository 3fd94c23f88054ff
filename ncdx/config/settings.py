"""Everything that can be set, as typed objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ncdx.data.preprocess import Preprocess
from ncdx.data.sources import Files
from ncdx.distance.pipeline import Distance, Pipeline
from ncdx.engines.cache import CacheSettings
from ncdx.engines.dask import Dask
from ncdx.engines.runtime import Runtime
from ncdx.engines.workers import Engine, Local
from ncdx.errors import unknown
from ncdx.interfaces import Component, param
from ncdx.interfaces.parameters import checked
from ncdx.registry import registry
from ncdx.studies.job import Job
from ncdx.studies.splits import SCHEMES, FitOn


@dataclass(frozen=True)
class Output(Component):
    """Where results go."""

    kind = name = "output"
    dir: str = param("outputs", "each run makes a folder in this one")
    figures: bool | Literal["png", "pdf", "svg"] = param(
        True, "true for report.html; a format for each figure as a file too"
    )
    mlflow: bool = param(True, "log to MLflow as well")
    experiment: str = param("ncdx", "the MLflow experiment")


PLUGIN_AXES = (
    *("study", "dataset", "metric", "compressor"),
    *("linearizer", "tree", "combiner", "classifier"),
)
CORE: list[type[Component]] = [
    *(Files, *SCHEMES, Local, Dask),
    *(Preprocess, Distance, CacheSettings, Output),
]
AXES = tuple(dict.fromkeys([*PLUGIN_AXES, *(component.kind for component in CORE)]))
PLAIN_KEYS = ("seed", "fit_on")


def options(axis: str) -> dict[str, type[Component]]:
    """An axis's components by name. Of plugins that clash, this has the first."""
    plugins = registry().entries.get(axis, {})
    return {name: entries[0].component for name, entries in plugins.items()} | {
        component.name: component for component in CORE if component.kind == axis
    }


def find(axis: str, name: str) -> type[Component]:
    if name not in options(axis):
        raise unknown(axis, name, options(axis))
    return options(axis)[name] if options(axis)[name] in CORE else registry().find(axis, name)


@dataclass(frozen=True)
class Settings:
    job: Job
    engine: Engine
    cache: CacheSettings
    output: Output

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Settings:
        """From a composed configuration, in which each axis has a `name` and parameters."""
        parts: dict[str, Any] = {}
        for axis in AXES:
            params = dict(config[axis])
            name = params.pop("name", None)
            parts[axis] = find(axis, name).of(**params) if name else None
        pipeline = Pipeline(
            parts["compressor"],
            (parts["linearizer"],) if parts["linearizer"] else (),
            parts["tree"],
            parts["combiner"],
            parts["distance"],
            metric=parts["metric"],
            image_params=tuple(
                (key, tuple(value) if isinstance(value, list) else value)
                for key, value in config["compressor"].items()
                if key != "name" and not parts["compressor"]
            ),
        ).after(parts["preprocess"])
        job = Job(
            parts["study"],
            parts["dataset"],
            parts["preprocess"],
            pipeline,
            parts["classifier"],
            parts["cv"],
            checked("fit_on", config["fit_on"], FitOn, {}),
            checked("seed", config["seed"], int, {"low": 0}),
        )
        return cls(job, parts["engine"], parts["cache"], parts["output"])

    def runtime(self) -> Runtime:
        return Runtime(self.engine, self.cache.open(), progress=True)
