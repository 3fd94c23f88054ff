"""What the `hydra` part of a configuration asks for. Each key is honoured or refused."""

from dataclasses import dataclass
from typing import Any

from ncdx.errors import NcdxError

from .composer import Composed
from .syntax import in_quotes, literal

_UNCHANGED: dict[str, tuple[tuple[Any, ...], str]] = {
    "callbacks": (({}, None), "ncdx runs no callbacks"),
    "job.chdir": ((None, False), "jobs run in the working directory"),
    "sweep.subdir": (("",), "ncdx names each job's folder"),
    "output_subdir": ((None,), "the run's folder has config.yaml"),
    "verbose": ((False,), "ncdx has one level of messages"),
    "job_logging.root": ((None,), "ncdx logs to standard error"),
    "job_logging.handlers": ((None,), "ncdx logs to standard error"),
    "hydra_logging.root": ((None,), "ncdx logs to standard error"),
    "hydra_logging.handlers": ((None,), "ncdx logs to standard error"),
    "job.config.override_dirname": (
        ({"kv_sep": "=", "item_sep": ",", "exclude_keys": []},),
        "ncdx names each job's folder",
    ),
}
"""The values that a key may have, and why it may have no other."""


@dataclass(frozen=True)
class Launching:
    folder: str
    """hydra.run.dir, if it is set."""
    sweep_folder: str
    multirun: bool
    launcher: tuple[str, ...]
    """Overrides that choose the launcher and set it up. Empty if jobs simply run in turn."""
    batch_size: int | None
    optuna: dict[str, Any] | None


def hydra_keys(composed: Composed) -> dict[str, Any]:
    """The keys that `launching` reads, which may hold interpolations."""
    node = composed.hydra
    for key, (allowed, reason) in _UNCHANGED.items():
        value: Any = node
        for part in key.split("."):
            value = (value or {}).get(part)
        if value not in allowed:
            raise NcdxError(f"hydra.{key} cannot be set: {reason}")
    launcher = {key: value for key, value in node["launcher"].items() if not _waits(value)}
    return {
        "run": node["run"]["dir"],
        "sweep": node["sweep"]["dir"],
        "launcher": launcher,
        "sweeper": {key: value for key, value in node["sweeper"].items() if key != "params"},
        "name": node["job"]["name"],
        "environment": node["job"]["env_set"],
    }


def launching(composed: Composed, keys: dict[str, Any]) -> Launching:
    """`keys` are `hydra_keys`, resolved."""
    choices, sweeper = composed.hydra["runtime"]["choices"], keys["sweeper"]
    sweeper_class = sweeper["_target_"].rpartition(".")[2]
    if sweeper_class not in ("BasicSweeper", "OptunaSweeper"):
        raise NcdxError(f"hydra/sweeper is basic or optuna: ncdx cannot use {sweeper_class}")
    values = {
        **{f"launcher.{key}": literal(value) for key, value in keys["launcher"].items()},
        **{
            f"launcher.{key}": in_quotes(str(value))
            for key, value in composed.hydra["launcher"].items()
            if _waits(value)
        },
        **{f"job.env_set.{name}": literal(value) for name, value in keys["environment"].items()},
        "job.name": literal(keys["name"]),
    }
    launcher = [f"hydra/launcher={choices['hydra/launcher']}"]
    launcher += [f"++hydra.{key}={text}" for key, text in values.items()]
    in_turn = keys["launcher"]["_target_"].endswith(".BasicLauncher") and not keys["environment"]
    return Launching(
        keys["run"],
        keys["sweep"],
        str(composed.hydra["mode"]).endswith("MULTIRUN"),
        () if in_turn else tuple(launcher),
        sweeper.get("max_batch_size"),
        sweeper if sweeper_class == "OptunaSweeper" else None,
    )


def _waits(value: Any) -> bool:
    """Whether it is resolved only at the launch, as the sweep's folder does not exist before."""
    return isinstance(value, str) and "${hydra" in value
