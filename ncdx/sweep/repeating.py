"""config.yaml: every key of every job of a sweep, from which `ncdx run --repeat` runs it again."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import yaml

from ncdx.config.expand import Choices, Request
from ncdx.config.settings import options
from ncdx.config.syntax import PATH_KEYS, literal
from ncdx.data.names import some, unique_names
from ncdx.data.sources import Files
from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.registry import FILES_VARIABLE
from ncdx.studies.job import Job

from .keys import absolute_settings, plugin_files
from .plan import Planned

FORMAT = 1
FILE = "config.yaml"
_PLUGINS = "plugins"
_MEANS = ("engine", "cache", "output")


@dataclass
class SavedSweep:
    folder: Path
    launcher: list[str]
    plugins: list[str]
    """The names of the single-file plugins that were copied."""
    jobs: list[dict[str, Any]] = field(default_factory=list)
    data_digests: list[str] = field(default_factory=list)
    is_search: bool = False
    """Whether the jobs are trials, of which the best is then tested."""
    means: dict[str, Any] = field(default_factory=dict)
    """The keys that change no result."""

    @property
    def file(self) -> Path:
        return self.folder / FILE

    @property
    def plugin_files(self) -> list[Path]:
        return [self.folder / _PLUGINS / name for name in self.plugins]

    @classmethod
    def starting(cls, folder: Path, request: Request) -> Self:
        originals = plugin_files()
        stems = unique_names([file.stem for file in originals], "{}_{}")
        saved = cls(folder, list(request.launching.launcher), [f"{stem}.py" for stem in stems])
        for original, copy in zip(originals, saved.plugin_files, strict=True):
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(original, copy)
        saved.means = {
            axis if key == "name" else f"{axis}.{key}": value
            for axis in _MEANS
            for key, value in request.config[axis].items()
            if (key, value) != ("name", axis)
        }
        return saved

    def add(self, jobs: Sequence[Planned]) -> None:
        self.jobs += [_plain(_settings(each.job)) for each in jobs]
        self.data_digests = sorted({*self.data_digests, *(each.data.digest for each in jobs)})
        first = self.jobs[0]
        shared = {
            key: value
            for key, value in first.items()
            if all(key in job and job[key] == value for job in self.jobs)
        }
        stored = {
            "format": FORMAT,
            "folder": str(self.folder),
            "shared": shared | _plain(self.means),
            "jobs": [{key: job[key] for key in job if key not in shared} for job in self.jobs],
            "search": self.is_search,
            "launcher": self.launcher,
            "plugins": self.plugins,
            "data_digests": self.data_digests,
        }
        write_text(self.file, yaml.safe_dump(stored, sort_keys=False, allow_unicode=True))

    @classmethod
    def load(cls, folder: Path) -> Self:
        within = sorted(file.parent for file in folder.glob(f"*/{FILE}"))
        if within and not (folder / FILE).is_file():  # an `output.dir`
            if len(within) > 1:
                raise NcdxError(f"{folder} holds several runs: give one of {some(within)}")
            folder = within[0]
        if not (folder / FILE).is_file():
            raise NcdxError(
                f"{folder} has no {FILE}: give the folder of a whole run. The result.json of "
                "a job, from any release, holds the command that repeats it"
            )
        try:
            stored = yaml.safe_load((folder / FILE).read_bytes())
            if stored["format"] <= FORMAT:
                jobs = [stored["shared"] | job for job in stored["jobs"]]
                return cls(
                    folder,
                    list(map(str, stored["launcher"])),
                    [Path(name).name for name in stored["plugins"]],
                    [_following(job, Path(stored["folder"]), folder) for job in jobs],
                    list(stored["data_digests"]),
                    bool(stored["search"]),
                )
        except yaml.YAMLError, TypeError, KeyError:
            raise NcdxError(f"{folder / FILE}: damaged, or not the config of a run") from None
        raise NcdxError(f"{folder / FILE}: its format is newer than this ncdx reads: upgrade ncdx")

    def load_plugins(self) -> None:
        """The copies take the place of any files of the same names."""
        others = [file for file in plugin_files() if file.name not in self.plugins]
        os.environ[FILES_VARIABLE] = os.pathsep.join(map(str, [*others, *self.plugin_files]))

    def arms(self) -> list[Choices]:
        def text(key: str, value: Any) -> str:
            return str(value) if "." not in key and isinstance(value, str) else literal(value)

        return [{key: text(key, value) for key, value in job.items()} for job in self.jobs]


def _settings(job: Job) -> dict[str, Any]:
    """Data that was in memory is left for `dataset.path` to name."""
    is_named = type(job.source) in options("dataset").values()
    return absolute_settings(job if is_named else replace(job, source=Files()))


def _plain(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: list(each) if isinstance(each, tuple) else each for key, each in settings.items()}


def _following(job: dict[str, Any], was: Path, now: Path) -> dict[str, Any]:
    """If the project has moved, its data has most likely moved with it."""

    def found(path: Any) -> Any:
        if isinstance(path, list):
            return list(map(found, path))
        if not path or os.path.exists(path):
            return path
        moved = os.path.abspath(now / os.path.relpath(path, was))
        return moved if os.path.exists(moved) else path

    return {key: found(value) if key in PATH_KEYS else value for key, value in job.items()}
