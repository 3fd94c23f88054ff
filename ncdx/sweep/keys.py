"""From a job back to the keys that ask for it."""

import os
import shlex
from pathlib import Path
from typing import Any

from ncdx.config.syntax import PATH_KEYS, literal
from ncdx.data import sources
from ncdx.interfaces import Component
from ncdx.registry import FILES_VARIABLE
from ncdx.studies.job import Job

_COMPRESSION_KEYS = ("distance.formula", "distance.order", "distance.linearizers")


def _components(job: Job) -> dict[str, Component | None]:
    pipeline = job.pipeline
    return {
        "study": job.study,
        "dataset": job.source,
        "preprocess": job.preprocess,
        "metric": pipeline.metric,
        "compressor": pipeline.compressor,
        "linearizer": pipeline.linearizers[0] if len(pipeline.linearizers) == 1 else None,
        "tree": pipeline.tree,
        "combiner": pipeline.combiner,
        "distance": pipeline.distance if pipeline.metric else None,
        "classifier": job.classifier,
        "cv": job.cv,
    }


def job_settings(job: Job, changed_only: bool = False) -> dict[str, Any]:
    """The job as the keys that would ask for it; an axis that it does not use has none."""
    keys: dict[str, Any] = {}
    for axis, component in _components(job).items():
        if component is None:
            continue
        if component.name != axis:
            keys[axis] = component.name
        defaults = type(component)().params() if changed_only else {}
        for key, value in component.params().items():
            if key not in defaults or value != defaults[key]:
                keys[f"{axis}.{key}"] = value
    if job.pipeline.feature_metric:
        keys = {key: value for key, value in keys.items() if key not in _COMPRESSION_KEYS}
    return keys | ({"fit_on": job.fit_on} if job.fit_on else {}) | {"seed": job.seed}


def absolute_settings(job: Job, changed_only: bool = False) -> dict[str, Any]:
    """With paths that hold in any folder."""

    def absolute(path: Any) -> Any:
        if isinstance(path, tuple):
            return tuple(map(absolute, path))
        return str(sources.existing(path).absolute()) if path else path

    settings = job_settings(job, changed_only)
    return {key: absolute(each) if key in PATH_KEYS else each for key, each in settings.items()}


def plugin_files() -> list[Path]:
    listed = filter(None, os.environ.get(FILES_VARIABLE, "").split(os.pathsep))
    return list(dict.fromkeys(Path(file).expanduser().absolute() for file in listed))


def command(job: Job) -> str:
    """One command that repeats the job from any folder."""
    words = ["ncdx", "run"]
    for file in plugin_files():
        words += ["--plugin", str(file)]
    for key, value in absolute_settings(job, changed_only=True).items():
        one = value[0] if isinstance(value, tuple) and len(value) == 1 else value
        words.append(
            f"{key}={one if key in PATH_KEYS and isinstance(one, str) else literal(value)}"
        )
    return shlex.join(words)
