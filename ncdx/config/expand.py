"""From what the user typed to the settings of each job."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from ncdx.errors import NcdxError, unknown

from . import keys, syntax
from .composer import Composed, Composer, is_for_hydra
from .flags import Flags
from .job_config import JobConfig
from .launching import Launching, hydra_keys, launching
from .settings import AXES, PLAIN_KEYS, Settings, options

Choices = dict[str, str]
"""One value for each key, in Hydra's syntax. A key to delete starts with ~."""
_ONE_FOR_ALL = ("output", "engine", "cache")


@dataclass(frozen=True)
class Request:
    """One job as asked for, before the planner has seen the data."""

    settings: Settings
    launching: Launching
    config: dict[str, Any]
    unresolved: dict[str, Any]
    groups: tuple[str, ...]
    """The overrides that Hydra composed it from."""


class Expansion:
    """Sweeps, a preset's arms, and parameters that only some of the swept components have."""

    def __init__(
        self, composer: Composer, overrides: Sequence[str], arms: Sequence[Choices] = ()
    ) -> None:
        """`arms` stand in for those of a preset."""
        self.composer, self._given_arms = composer, list(arms)
        self._options = cache(composer.group_options)
        self._for_hydra = [_quoted_folder(each) for each in overrides if is_for_hydra(each)]
        self._added = {each.lstrip("+").partition("=")[0] for each in overrides if each[:1] == "+"}
        self.typed = _split([each for each in overrides if not is_for_hydra(each)])
        self._written: dict[str, Choices | None] = {}
        """Each key that must be read by some job, with the preset that has it, unless typed."""
        self._offered: set[str] = set()

    def requests(self, instead: Choices | None = None) -> list[Request]:
        """Every job. With `instead`, these keys have these values, however they were swept."""
        asked = self._sweeps(self.typed | (instead or {}))
        for key, values in asked.items():
            if len(values) > 1 and key.partition(".")[0] in _ONE_FOR_ALL:
                raise NcdxError(f"{key} changes no result, so it cannot be swept")
        requests = []
        for typed in list(self._with_sweeper_params(asked)):
            requests += [self._request(arm, typed) for arm in self._arms(typed)]
            if len(requests) > syntax.MOST_JOBS:
                raise NcdxError(f"the sweep has more than {syntax.MOST_JOBS:,} jobs")
        if instead is None:
            self.check_keys()
        return requests

    def check_keys(self) -> None:
        """Refuse a key that no job so far has read, unless its component was replaced."""
        offered = self._offered
        for key, preset in sorted(self._written.items()):
            if key not in offered and (preset is None or key not in self._offered_by(preset)):
                raise keys.unused(key, offered)

    def search_space(self) -> Choices | None:
        """With hydra/sweeper=optuna, every key as it was written, and otherwise None."""
        groups = {key: text for key, text in self.typed.items() if self._is_group(key)}
        composed = self._compose(next(_combinations(self._sweeps(groups))))
        if not composed.hydra["sweeper"]["_target_"].endswith(".OptunaSweeper"):
            return None
        return _sweeper_params(composed) | self.typed

    def sweep_values(self, key: str, text: str) -> list[str]:
        if key.startswith("~"):
            return [text]
        if not self._is_group(key):
            return list(dict.fromkeys(syntax.sweep_values(key, text)))
        if "glob(" in text:
            with self.composer.loader() as loader:
                values = syntax.sweep_values(key, text, loader)
        else:
            values = syntax.sweep_values(key, text)
        names = list(dict.fromkeys(value.strip("'\"") for value in values))
        for name in names:
            if name not in options(key) and name not in self._options(key):
                raise unknown(key, name, self._options(key))
        if not names:
            raise NcdxError(f"{key}={text} matches nothing")
        return names

    def _sweeps(self, written: Choices) -> dict[str, list[str]]:
        return {key: self.sweep_values(key, text) for key, text in written.items()}

    def _is_group(self, key: str) -> bool:
        return key in AXES or self._is_preset(key)

    def _is_preset(self, key: str) -> bool:
        """Whether it is `experiment`, or another config group that is no axis."""
        if key in (*AXES, *PLAIN_KEYS) or "." in key or key.startswith("~"):
            return key == "~experiment"
        return key == "experiment" or bool(self._options(key))

    def _compose(self, choices: Choices) -> Composed:
        return self.composer.compose(self._groups(choices))

    def _groups(self, choices: Choices) -> list[str]:
        groups = []
        for key, name in choices.items():
            if key == "~experiment":
                groups.append(key)
            elif self._is_group(key):
                is_new = key in self._added and key not in (*AXES, "experiment")
                groups.append(f"{'+' * is_new}{key}={name}")
        return [*groups, *self._for_hydra]

    def _with_sweeper_params(self, asked: Mapping[str, list[str]]) -> Iterator[Choices]:
        for typed in _combinations(asked):
            params = _sweeper_params(self._compose(typed))
            more = {key: text for key, text in params.items() if key not in typed}
            if more:
                fixed = {key: [value] for key, value in typed.items()}
                yield from self._with_sweeper_params(self._sweeps(more) | fixed)
            else:
                yield typed

    def _all_arms(self, typed: Choices) -> list[Choices]:
        arms = self._compose(typed).job.get("arms") or []
        if not all(isinstance(arm, list) and all(map(_is_text, arm)) for arm in arms):
            raise NcdxError("each of a preset's arms is a list, such as [compressor=ppm, seed=1]")
        swept = [each for arm in arms for each in _combinations(self._sweeps(_split(arm)))]
        return self._given_arms or swept or [{}]

    def _arms(self, typed: Choices) -> list[Choices]:
        """A preset's jobs. Naming an option that some of them use keeps only those."""
        arms = self._all_arms(typed)
        for axis in typed.keys() & set(AXES):
            if any(arm.get(axis) == typed[axis] for arm in arms):
                arms = [arm for arm in arms if arm.get(axis, typed[axis]) == typed[axis]]
        return arms

    def _request(self, arm: Choices, typed: Choices) -> Request:
        config, composed = self._configure(arm, typed)
        variables = config.variables(composed.hydra)
        self._offered |= config.offered() | variables
        preset = {key: name for key, name in typed.items() if self._is_preset(key)}
        for key in config.values:
            self._written.setdefault(key, preset)
        self._written |= {key: None for key in typed if key in config.values}
        unresolved = config.nested(variables)
        resolved = self.composer.resolve(unresolved | {"_hydra": hydra_keys(composed)}, composed)
        how = launching(composed, resolved.pop("_hydra"))
        settings = Settings.of({key: resolved[key] for key in (*AXES, *PLAIN_KEYS)})
        return Request(settings, how, resolved, unresolved, tuple(self._groups(arm | typed)))

    def _configure(self, arm: Choices, typed: Choices) -> tuple[JobConfig, Composed]:
        # An arm's parameters belong to the component that it named, not to one put in its place.
        replaced = {
            axis for axis in AXES if axis in arm and typed.get(axis, arm[axis]) != arm[axis]
        }
        choices = {
            key: text for key, text in arm.items() if key.partition(".")[0] not in replaced
        } | typed
        composed = self._compose(choices)
        config = JobConfig.of(composed)
        config.choose({axis: name for axis, name in choices.items() if axis in AXES})
        given = {
            key: syntax.value_of(text)
            for key, text in choices.items()
            if not key.startswith("~") and not self._is_group(key)
        }
        config.values |= given
        for key, text in choices.items():
            if key.startswith("~") and key != "~experiment":
                self._delete(config, key[1:], text)
        by_default = composed.hydra["runtime"]["choices"].get("experiment") is None
        if by_default and "study" in choices and "dataset" not in choices:
            config.use_the_studys_dataset()
        keep_dataset = "dataset" in (typed if "dataset.path" in typed else choices)
        config.imply_components([key for key in given if key in config.values], keep_dataset)
        return config, composed

    def _delete(self, config: JobConfig, key: str, text: str) -> None:
        """Back to the default, since every job needs a value."""
        defaults = JobConfig.of(Composer(Flags()).compose([]))
        if key not in (*AXES, *config.values, *config.offered()):
            raise keys.unused(key, config.offered())
        present = config.names[key] if key in AXES else config.values.get(key)
        if text and syntax.value_of(text) != present:
            raise NcdxError(f"cannot delete {key}={text}: it is {present}")
        for each in [each for each in config.values if f"{each}.".startswith(f"{key}.")]:
            del config.values[each]
        if key in AXES:
            config.names[key] = defaults.names[key]
        elif key in PLAIN_KEYS:
            config.values[key] = defaults.values[key]

    def _offered_by(self, preset: Choices) -> set[str]:
        """The keys that a preset's jobs would read, had nothing else been typed."""
        written = _sweeper_params(self._compose(preset))
        params = self._sweeps({key: text for key, text in written.items() if self._is_group(key)})
        offered: set[str] = set()
        for typed in _combinations(params | {key: [name] for key, name in preset.items()}):
            for arm in self._all_arms(typed):
                offered |= self._configure(arm, typed)[0].offered()
        return offered


def _split(overrides: Sequence[str]) -> Choices:
    written = {}
    for override in overrides:
        key, equals, text = override.lstrip("+").partition("=")
        if os.path.exists(override) and not equals:
            raise NcdxError(
                f"'{override}' is not key=value; for your own data, use dataset.path={override}"
            )
        if not equals and not key.startswith("~"):
            raise NcdxError(f"'{override}' is not key=value")
        if is_for_hydra(key):
            raise NcdxError(f"{key} is the same for every job, so it cannot be swept")
        written[key] = text
    return written


def _quoted_folder(override: str) -> str:
    key, _, text = override.partition("=")
    if key in ("hydra.run.dir", "hydra.sweep.dir"):
        return f"{key}={syntax.sweep_values(key, text)[0]}"
    return override


def _sweeper_params(composed: Composed) -> Choices:
    params = composed.hydra["sweeper"].get("params") or {}
    return _split([f"{key}={text}" for key, text in params.items()])


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _combinations(values: Mapping[str, Sequence[str]]) -> Iterator[Choices]:
    for number, combination in enumerate(product(*values.values())):
        if number == syntax.MOST_JOBS:
            raise NcdxError(f"the sweep has more than {syntax.MOST_JOBS:,} jobs")
        yield dict(zip(values, combination, strict=True))
