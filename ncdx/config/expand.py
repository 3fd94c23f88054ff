"""From what the user typed to one list of Hydra overrides for each job."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, cast

from ncdx.distance.pipeline import DEFAULTS
from ncdx.errors import NcdxError, unknown
from ncdx.studies.job import Study

from .composer import Composer, quote
from .settings import AXES, PLAIN_KEYS, Settings, find, options

_PATHS = ("dataset.path", "dataset.masks", "output.dir")
_TEXTS = (
    "dataset.group",
    "cv.train_groups",
    "cv.test_groups",
    "engine.address",
    "output.experiment",
)
MOST_JOBS = 10_000
Choices = dict[str, str]


@dataclass(frozen=True)
class Request:
    """One job as asked for, before the planner has seen the data."""

    overrides: tuple[str, ...]
    settings: Settings


class Expansion:
    """Sweeps, a preset's arms, and parameters that only some of the swept components have."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.composer = composer
        self.for_hydra = [
            each for each in overrides if each.lstrip("+~").startswith(("hydra/", "hydra."))
        ]
        self.asked = self._parse([each for each in overrides if each not in self.for_hydra])
        if "dataset.path" in self.asked:
            self.asked["dataset"] = ["files"]
        self._unused = {key for key in self.asked if "." in key}
        self._offered: set[str] = set()

    def requests(self) -> list[Request]:
        requests = []
        for typed in list(_combinations(self.asked)):
            preset = [f"experiment={typed['experiment']}"] if "experiment" in typed else []
            chosen = {axis: name for axis, name in typed.items() if axis in AXES}
            for arm in self._arms(self._compose(preset, chosen)["arms"], typed):
                requests.append(self._request(preset, arm, typed))
        for key in sorted(self._unused):
            axis = key.partition(".")[0]
            owners = [name for name, each in options(axis).items() if key in _keys(axis, each)]
            if owners:
                raise NcdxError(
                    f"{key} is a parameter of {' and '.join(owners)}: add {axis}={owners[0]}"
                )
            raise unknown(
                "key", key, [each for each in self._offered if each.startswith(f"{axis}.")]
            )
        return requests

    def _parse(self, overrides: Sequence[str]) -> dict[str, list[str]]:
        parsed: dict[str, list[str]] = {}
        for override in overrides:
            key, equals, text = override.lstrip("+").partition("=")
            if not equals:
                hint = (
                    f"; for your own data, use dataset.path={override}"
                    if os.path.exists(override)
                    else ""
                )
                raise NcdxError(f"'{override}' is not key=value{hint}")
            if key.partition(".")[0] not in AXES and key not in (*PLAIN_KEYS, "experiment"):
                nested = [
                    key
                    for axis in AXES
                    for each in options(axis).values()
                    for key in _keys(axis, each)
                ]
                exact = sorted({each for each in nested if each.endswith(f".{key}")})
                if exact:
                    raise NcdxError(f"unknown key '{key}': did you mean {' or '.join(exact)}?")
                raise unknown("key", key.partition(".")[0], [*AXES, *PLAIN_KEYS, "experiment"])
            parsed[key] = list(dict.fromkeys(self._values(key, text)))
            if key in (*AXES, "experiment"):
                for name in set(parsed[key]) - set(self.composer.group_options(key)):
                    raise unknown(key, name, self.composer.group_options(key))
        return parsed

    def _values(self, key: str, text: str) -> list[str]:
        is_path = key in _PATHS and any(map(os.path.exists, (text, os.path.expanduser(text))))
        for_hydra = text == "null" or (len(text) > 1 and text[0] + text[-1] in ("''", '""'))
        if is_path or (key in (*_TEXTS, "output.dir") and not for_hydra):
            return [quote(text)]
        if key in _PATHS and not for_hydra and not text.startswith("['"):
            return [quote(part) for part in text.split(",")]
        return self.composer.values(f"{key}={text}")

    def _arms(self, arms: Sequence[Sequence[str]], typed: Choices) -> list[Choices]:
        """A preset's jobs. Naming an option that some of them use keeps only those."""
        expanded = [each for arm in arms for each in _combinations(self._parse(arm))] or [{}]
        for axis in typed.keys() & set(AXES):
            if any(arm.get(axis) == typed[axis] for arm in expanded):
                expanded = [arm for arm in expanded if arm.get(axis, typed[axis]) == typed[axis]]
        return expanded

    def _request(self, preset: list[str], arm: Choices, typed: Choices) -> Request:
        chosen = {axis: name for axis, name in (arm | typed).items() if axis in AXES}
        if not preset and "dataset" not in chosen and "study" in chosen:
            chosen["dataset"] = cast(type[Study], find("study", chosen["study"])).default_dataset
        config = self._compose(preset, chosen)
        for key in typed:
            axis, _, parameter = key.partition(".")
            if parameter and not config[axis]["name"] and (default := _default_with(axis, key)):
                config = self._compose(preset, chosen := chosen | {axis: default})
        offered = {
            key
            for axis in AXES
            if config[axis]["name"]
            for key in _keys(axis, find(axis, config[axis]["name"]))
        }
        self._offered |= offered
        self._unused -= offered
        # An arm's parameters belong to the component that it named, not to one put in its place.
        kept = {
            key: value
            for key, value in arm.items()
            if _same_choice(key.partition(".")[0], arm, chosen)
        }
        values = [
            f"{key}={value}"
            for key, value in (kept | typed).items()
            if key in offered or key in PLAIN_KEYS
        ]
        overrides = [*preset, *(f"{axis}={name}" for axis, name in chosen.items()), *values]
        config = {
            key: value for key, value in self.composer.compose(overrides).items() if key != "arms"
        }
        if config["dataset"].get("path") and "dataset" not in typed:  # set in a YAML file
            chosen["dataset"] = config["dataset"]["name"] = "files"
        for axis in chosen:
            if config[axis]["name"] and preset:
                # Likewise for the parameters in the body of a preset.
                known = {"name", *(each.name for each in fields(find(axis, config[axis]["name"])))}
                config[axis] = {key: value for key, value in config[axis].items() if key in known}
        return Request(tuple(overrides), Settings.of(config))

    def _compose(self, preset: list[str], chosen: Choices) -> dict[str, Any]:
        return self.composer.compose(
            [*preset, *(f"{axis}={name}" for axis, name in chosen.items())]
        )


def _keys(axis: str, component: Any) -> list[str]:
    return [f"{axis}.{each.name}" for each in fields(component)]


def _default_with(axis: str, key: str) -> str | None:
    """The default that has this parameter, so that `compressor.order=3` alone means ppm."""
    names = [name for name in DEFAULTS.values() if name in options(axis)]
    return next((name for name in names if key in _keys(axis, options(axis)[name])), None)


def _same_choice(axis: str, arm: Choices, chosen: Choices) -> bool:
    return axis not in arm or arm[axis] == chosen.get(axis)


def _combinations(values: Mapping[str, Sequence[str]]) -> Iterator[Choices]:
    for number, combination in enumerate(product(*values.values())):
        if number == MOST_JOBS:
            raise NcdxError(f"the sweep has more than {MOST_JOBS:,} jobs")
        yield dict(zip(values, combination, strict=True))
