"""One job's configuration: the YAML files' keys, then those given for the job."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from omegaconf import OmegaConf

from ncdx.data.sources import Files
from ncdx.distance.pipeline import DEFAULTS
from ncdx.errors import NcdxError
from ncdx.studies.job import Study

from . import keys
from .composer import Composed
from .settings import AXES, PLAIN_KEYS, find, options


@dataclass
class JobConfig:
    names: dict[str, str | None]
    """The component on each axis; None leaves the choice to the planner."""
    values: dict[str, Any] = field(default_factory=dict)
    """By dotted key, everything that somebody wrote, whether or not this job has a use for it."""

    @classmethod
    def of(cls, composed: Composed) -> JobConfig:
        config = cls({})
        for key, node in composed.job.items():
            if key in AXES and not isinstance(node, dict):
                raise NcdxError(
                    f"{key}: {node} does not choose a {key} in YAML: "
                    f"write `- override /{key}: {node}` under `defaults:`"
                )
            if key == "experiment":
                raise NcdxError("a preset must start with the line `# @package _global_`")
            if key in AXES:
                config.names[key] = node.get("name")
                config.values |= {f"{key}.{each}": node[each] for each in node if each != "name"}
            elif key != "arms":
                config.values[key] = node
        for axis in set(AXES) - config.names.keys():
            raise NcdxError(f"the config has no {axis}: put `- config` first under `defaults:`")
        config.names = {axis: config.names[axis] for axis in AXES}
        return config

    def choose(self, chosen: Mapping[str, str]) -> None:
        """A choice that was typed wins over a `name` in the body of a preset."""
        self.names |= {axis: name for axis, name in chosen.items() if name in options(axis)}

    def imply_components(self, given: Sequence[str], keep_dataset: bool) -> None:
        """A parameter alone chooses the component that it belongs to."""
        has_path = "dataset.path" in keys.parameters("dataset", self.names["dataset"])
        wants_files = self.values.get("dataset.path") and not has_path and not keep_dataset
        if wants_files or not self.names["dataset"]:
            self.names["dataset"] = Files.name
        # In a preset, the parameters of the images' compressor wait until the data is seen.
        waiting = keys.parameters("compressor", DEFAULTS["image"])
        for key in [*given, *(key for key in self.values if key not in waiting)]:
            axis = key.partition(".")[0]
            if axis in AXES and not self.names[axis]:
                self.names[axis] = keys.default_owner(key)

    def use_the_studys_dataset(self) -> None:
        study = cast(type[Study], find("study", str(self.names["study"])))
        self.names["dataset"] = study.default_dataset

    def offered(self) -> set[str]:
        """The keys that this job reads."""
        names = self.names | {"compressor": self.names["compressor"] or DEFAULTS["image"]}
        own = {key for axis, name in names.items() for key in keys.parameters(axis, name)}
        return own | set(PLAIN_KEYS)

    def variables(self, hydra: Mapping[str, Any]) -> set[str]:
        """The user's own keys, as far as an interpolation refers to them."""
        referred = set(re.findall(r"\$\{(?:oc\.select:)?\s*\.*(\w+)", f"{self.values} {hydra}"))
        return {key for key in self.values if key.partition(".")[0] in referred - set(AXES)}

    def nested(self, variables: set[str]) -> dict[str, Any]:
        """As `--cfg job` shows it: each component with all of its parameters."""
        config: dict[str, Any] = {
            axis: {"name": name, **(find(axis, name)().params() if name else {})}
            for axis, name in self.names.items()
        }
        offered, own = self.offered(), OmegaConf.create()
        for key, value in self.values.items():
            axis, _, parameter = key.partition(".")
            if key in variables:
                OmegaConf.update(own, key, value)
            elif key in offered and parameter:
                config[axis][parameter] = value
            elif key in offered:
                config[key] = value
        return config | cast(dict[str, Any], OmegaConf.to_container(own))
