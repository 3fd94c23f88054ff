"""Hydra's command-line flags, as `ncdx run` takes them."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from ncdx.errors import NcdxError

USAGE = "[key=value ...] [--json] [--dry-run] [--repeat FOLDER] [Hydra's flags]"


@dataclass(frozen=True)
class Flags:
    overrides: list[str] = field(default_factory=list)
    config_dir: str | None = None
    config_path: str | None = None
    config_name: str = "config"
    multirun: bool = False
    cfg: str | None = None
    package: str | None = None
    resolve: bool = False
    info: str | None = None
    help: bool = False
    hydra_help: bool = False

    @property
    def question(self) -> list[str]:
        """The flags that ask for something to be printed, in place of running."""
        valued = {"cfg": self.cfg, "package": self.package, "info": self.info}
        bare = {"resolve": self.resolve, "help": self.help, "hydra-help": self.hydra_help}
        return [
            *(f"--{flag}={value}" for flag, value in valued.items() if value),
            *(f"--{flag}" for flag, given in bare.items() if given),
        ]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NcdxError(f"{message} (usage: ncdx run {USAGE})")


def parse_flags(arguments: Sequence[str]) -> Flags:
    """Those of Hydra's flags that are not listed here are refused."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--config-path", "-cp")
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", action="store_false", dest="multirun")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--resolve", action="store_true")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=topics)
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--hydra-help", action="store_true")
    flags = Flags(**vars(parser.parse_intermixed_args(arguments)))
    if ((flags.resolve and not flags.help) or flags.package) and not flags.cfg:
        raise NcdxError("--resolve and --package go with --cfg")
    return flags
