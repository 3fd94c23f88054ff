"""Hydra composes the YAML files and launches the jobs. Only plain values leave this package."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, cast

import hydra
from hydra._internal.callbacks import Callbacks  # a launcher needs one, and it has no public name
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ncdx.errors import NcdxError

from .flags import Flags
from .settings import AXES, options
from .sweepers import store_optuna
from .syntax import quote, short_errors

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@dataclass(frozen=True)
class Composed:
    """What the YAML files say, with interpolations unresolved and without parameters' defaults."""

    job: dict[str, Any]
    hydra: dict[str, Any]
    whole: DictConfig


class _MoreFolders(SearchPathPlugin):
    folders: ClassVar[list[Path]] = []

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.append("ncdx", f"file://{folder}")


class Composer:
    """Turns choices of config groups into configurations."""

    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self._composed: dict[tuple[str, ...], Composed] = {}
        self._resolver_cache: dict[str, Any] = {}
        self._primary = Path(flags.config_path).resolve() if flags.config_path else CONF
        self._search = [each for each in flags.overrides if each.startswith("hydra.searchpath=")]

    @cached_property
    def _folders(self) -> list[Path]:
        folders = [CONF] if self._primary != CONF else []
        if self.flags.config_dir:
            folder = Path(self.flags.config_dir).expanduser().resolve()
            if not folder.is_dir():
                raise NcdxError(f"--config-dir: {folder} is not a folder")
            for file in folder.rglob("*.yaml"):
                if (CONF / file.relative_to(folder)).exists():
                    raise NcdxError(
                        f"{file} would be hidden by ncdx's own file of that name: rename it"
                    )
            folders.append(folder)
        return folders

    @contextmanager
    def _alone(self, with_defaults: bool = False) -> Iterator[None]:
        """Hydra's globals are ncdx's for a while: the caller may be a Hydra program too."""
        if _MoreFolders not in Plugins.instance().discover(SearchPathPlugin):
            Plugins.instance().register(_MoreFolders)
        store, running, current = ConfigStore.instance(), GlobalHydra(), HydraConfig.instance()
        saved = store.repo, running.hydra, current.cfg, JobRuntime().conf.copy()
        try:
            _MoreFolders.folders = self._folders
            store.repo = {"hydra": _copy_groups(store.repo["hydra"]), **_files(store.repo)}
            _store_options(store, with_defaults)
            running.clear()
            yield
        finally:
            _MoreFolders.folders = []
            store.repo, running.hydra, current.cfg, JobRuntime().conf = saved

    @contextmanager
    def loader(self, with_defaults: bool = False) -> Iterator[ConfigLoader]:
        with self._alone(with_defaults), short_errors("bad settings"):
            hydra.initialize_config_dir(str(self._primary), "ncdx")
            yield GlobalHydra().config_loader()

    def group_options(self, group: str) -> list[str]:
        """Empty for a key that is no config group."""
        with self.loader() as loader:
            name = self.flags.config_name
            return loader.get_group_options(group, config_name=name, overrides=self._search)

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Composing is slow, so give it only choices of groups, and Hydra's own keys."""
        if tuple(overrides) not in self._composed:
            with self.loader():
                whole = hydra.compose(self.flags.config_name, list(overrides), True)
            typed = [each for each in self.flags.overrides if not is_for_hydra(each)]
            whole.hydra.job.override_dirname = ",".join(sorted(typed)).replace("${", "{")
            plain = cast(dict[str, Any], OmegaConf.to_container(whole))
            self._composed[tuple(overrides)] = Composed(plain, plain.pop("hydra"), whole)
        return self._composed[tuple(overrides)]

    def resolve(self, config: Mapping[str, Any], composed: Composed) -> dict[str, Any]:
        """With every interpolation replaced. `${now:...}` is the same for all of a sweep."""
        text = repr(config)
        if "${" not in text and "???" not in text:
            return dict(config)
        for unset in ("runtime.output_dir", "job.num", "job.id"):
            if f"hydra:{unset}" in text or f"hydra.{unset}" in text:
                raise NcdxError(f"hydra.{unset} has no value yet when ncdx plans its jobs")
        with self._alone(), short_errors("bad settings"):
            HydraConfig.instance().set_config(composed.whole)
            node = OmegaConf.create({**config, "hydra": composed.hydra})
            OmegaConf.set_cache(node, OmegaConf.get_cache(node) | self._resolver_cache)
            resolved = {key: _resolved(node, key) for key in config}
            self._resolver_cache = OmegaConf.get_cache(node)
        return resolved

    def inform(self, overrides: Sequence[str]) -> None:
        """Let Hydra answer a flag such as --help or --info."""
        located = ["--config-path", str(self._primary), "--config-name", self.flags.config_name]
        arguments, sys.argv = sys.argv, ["ncdx run", *overrides, *located, *self.flags.question]
        try:
            with self._alone(with_defaults=True):
                hydra.main(None)(lambda _: None)()
        finally:
            sys.argv = arguments

    def launch(
        self, overrides: Sequence[str], folder: Path, numbers: range, run: Callable[[int], Any]
    ) -> list[Any]:
        """Call `run` with each number, through the launcher that the overrides choose."""

        def task(config: DictConfig) -> Any:
            return run(config.job_number)

        own = [
            f"hydra.sweep.dir={quote(str(folder))}",
            "hydra.sweep.subdir=.",
            "hydra.job.chdir=false",  # a worker process would otherwise lose relative paths
        ]
        for_job = [each for each in overrides if not is_for_hydra(each)]
        with self.loader(with_defaults=True) as loader:
            config = hydra.compose(self.flags.config_name, [*overrides, *self._search, *own], True)
            context = HydraContext(loader, Callbacks())
            launcher = Plugins.instance().instantiate_launcher(context, task, config)
            batch = [[*for_job, f"+job_number={number}"] for number in numbers]
            return [each.return_value for each in launcher.launch(batch, numbers.start)]


def is_for_hydra(override: str) -> bool:
    return override.lstrip("+~").startswith(("hydra/", "hydra."))


def as_yaml(config: Mapping[str, Any], package: str | None) -> str:
    """What `--cfg job` prints."""
    node = OmegaConf.create(dict(config))
    part = OmegaConf.select(node, package) if package else node
    if part is None:
        raise NcdxError(f"--package: the configuration has no '{package}'")
    text = OmegaConf.to_yaml(part) if OmegaConf.is_config(part) else f"{part}\n"
    return (f"# @package {package}\n" if package else "") + text


def _resolved(node: DictConfig, key: str) -> Any:
    value = node[key]
    if not OmegaConf.is_config(value):
        return value
    return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)


def _store_options(store: ConfigStore, with_defaults: bool) -> None:
    """Without defaults, every parameter in a composed configuration is one that a user wrote."""
    for axis in AXES:
        for name, component in options(axis).items():
            defaults = component().params() if with_defaults else {}
            store.store(name, {"name": name, **defaults}, group=axis, provider="ncdx")
    store_optuna(store)


def _files(repo: Mapping[str, Any]) -> dict[str, Any]:
    """Hydra's own top-level entries, whose names start with an underscore."""
    return {name: node for name, node in repo.items() if name.startswith("_")}


def _copy_groups(group: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _copy_groups(entry) if isinstance(entry, dict) else entry
        for name, entry in group.items()
    }
