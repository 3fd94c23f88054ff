"""The one module that imports Hydra. Only plain values leave it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import hydra
from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_automatic_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ncdx.errors import NcdxError

from .settings import AXES, options

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_INFORMING = ("help", "hydra_help", "cfg", "info", "shell_completion")


@dataclass(frozen=True)
class Arguments:
    overrides: list[str]
    flags: list[str]
    """Hydra's own, with their values."""
    config_dir: str | None
    config_path: str | None
    config_name: str
    informs: bool
    """Whether a flag asks Hydra to print something in place of running."""


def parse_arguments(arguments: Sequence[str]) -> Arguments:
    parser = get_args_parser()
    parser.prog, parser.usage = "ncdx run", "ncdx run [key=value ...] [--json] [--dry-run] [flags]"
    parsed = parser.parse_intermixed_args(arguments)
    flags = [word for word in arguments if word not in [*parsed.overrides, "-m", "--multirun"]]
    informs = any(getattr(parsed, flag) for flag in _INFORMING)
    return Arguments(
        parsed.overrides,
        flags,
        parsed.config_dir,
        parsed.config_path,
        parsed.config_name or "config",
        informs,
    )


def quote(text: str) -> str:
    """Text that Hydra takes literally, whatever it holds."""
    escaped = text
    for at in reversed([at for at in range(len(text)) if text.startswith("${", at)]):
        backslashes = at - len(text[:at].rstrip("\\"))
        escaped = escaped[:at] + "\\" * (backslashes + 1) + escaped[at:]
    return QuotedString(escaped, Quote.single).with_quotes()


@contextmanager
def _short_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = str(error).strip().splitlines() or str(error.__cause__).splitlines()
        raise NcdxError(f"{subject}: {cause[0]}") from error


def _register() -> None:
    store = ConfigStore.instance()
    for axis in AXES:
        store.repo.pop(axis, None)
        for name, component in options(axis).items():
            store.store(name, {"name": name, **component().params()}, group=axis, provider="ncdx")


class Composer:
    """Turns overrides into configurations."""

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self._composed: dict[tuple[str, ...], dict[str, Any]] = {}

    @cached_property
    def _hydra(self) -> Hydra:
        _register()
        primary = Path(self.arguments.config_path).resolve() if self.arguments.config_path else CONF
        search_path = create_automatic_config_search_path(str(primary / "ncdx.py"), None, ".")
        if primary != CONF:
            search_path.prepend("ncdx", f"file://{CONF}", SearchPathQuery("schema"))
        if self.arguments.config_dir:
            folder = Path(self.arguments.config_dir).expanduser().resolve()
            if not folder.is_dir():
                raise NcdxError(f"--config-dir: {folder} is not a folder")
            for file in folder.rglob("*.yaml"):
                if (CONF / file.relative_to(folder)).exists():
                    raise NcdxError(
                        f"{file} would be hidden by ncdx's own file of that name: rename it"
                    )
            search_path.prepend("command-line", f"file://{folder}", SearchPathQuery("schema"))
        GlobalHydra.instance().clear()
        return Hydra.create_main_hydra2("ncdx", search_path)

    def group_options(self, group: str) -> list[str]:
        return self._hydra.config_loader.get_group_options(group)

    def values(self, override: str) -> list[str]:
        """The values that one override sweeps over, each as Hydra would read it."""
        with _short_errors(f"cannot read '{override}'"):
            (parsed,) = OverridesParser.create(self._hydra.config_loader).parse_overrides(
                [override]
            )
            if not parsed.is_sweep_override():
                return [parsed.get_value_element_as_str()]
            if not parsed.is_discrete_sweep() and not parsed.is_choice_sweep():
                raise NcdxError(f"cannot sweep '{override}': list its values")
            return list(parsed.sweep_string_iterator())

    def compose(self, overrides: Sequence[str]) -> dict[str, Any]:
        if tuple(overrides) not in self._composed:
            with _short_errors("bad settings"):
                config = self._hydra.compose_config(
                    self.arguments.config_name, list(overrides), RunMode.RUN
                )
                plain = OmegaConf.masked_copy(
                    config, [str(key) for key in config if key != "hydra"]
                )
                self._composed[tuple(overrides)] = cast(
                    dict[str, Any], OmegaConf.to_container(plain, resolve=True)
                )
        return self._composed[tuple(overrides)]

    def inform(self, overrides: Sequence[str], separate: bool) -> None:
        """Let Hydra answer a flag such as --help, --cfg or --info."""
        if separate:
            print("---")
        GlobalHydra.instance().clear()
        sys.argv = ["ncdx run", *overrides, *self.arguments.flags]
        hydra.main(str(CONF), "config", version_base="1.3")(lambda _: None)()

    def launch(
        self, overrides: Sequence[str], count: int, folder: Path, run: Callable[[int], Any]
    ) -> list[Any]:
        """Call `run` for each job number through the launcher that `hydra/launcher=` names."""

        def task(config: DictConfig) -> Any:
            return run(config.job_number)

        own = [
            f"hydra.sweep.dir={quote(str(folder))}",
            "hydra.sweep.subdir=.",
            "hydra.job.name=ncdx",
            "hydra.job.chdir=false",  # a worker process would otherwise lose relative paths
        ]
        with _short_errors("bad launcher settings"):
            config = self._hydra.compose_config(
                self.arguments.config_name, [*own, *overrides], RunMode.MULTIRUN
            )
            if not config.hydra.sweeper._target_.endswith(".BasicSweeper"):
                raise NcdxError("ncdx plans its own sweeps, so hydra/sweeper cannot be changed")
            context = HydraContext(self._hydra.config_loader, Callbacks(config))
            launcher = Plugins.instance().instantiate_launcher(context, task, config)
        returns = launcher.launch([[f"+job_number={number}"] for number in range(count)], 0)
        return [each.return_value for each in returns]
