"""Find the installed plugins, and make their components by name."""

import inspect
import json
import logging
import os
import sys
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import pluggy
lazy import cloudpickle

from ncdx import hookspecs
from ncdx.digests import digest
from ncdx.errors import NcdxError, describe, unknown
from ncdx.hookspecs import KINDS, hook_name
from ncdx.interfaces import Component

FILES_VARIABLE = "NCDX_PLUGINS"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    component: type[Component]
    origin: str


class Registry:
    """Components by kind and name. A plugin that fails to load is reported and left out."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in KINDS}

    def add(self, load: Callable[[], object], origin: str) -> None:
        """Register all of a plugin's components, or none."""
        # A manager each, so that a failing or misspelt hook is traced to its own plugin.
        manager = pluggy.PluginManager("ncdx")
        manager.add_hookspecs(hookspecs)
        manager.register(load(), origin)
        manager.check_pending()
        found = [
            _validated(kind, component)
            for kind in KINDS
            for announced in getattr(manager.hook, hook_name(kind))()
            for component in announced
        ]
        if not found:
            raise NcdxError("it announces no component: mark its hooks with @hookimpl")
        for component in found:
            rivals = self.entries[component.kind].setdefault(component.name, [])
            if all(rival.component is not component for rival in rivals):
                rivals.append(Entry(component, origin))

    def find(self, kind: str, name: str) -> type[Component]:
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        if name not in self.entries[kind]:
            raise unknown(kind, name, self.entries[kind])
        first, *others = self.entries[kind][name]
        if others:
            origins = " and ".join(entry.origin for entry in [first, *others])
            raise NcdxError(f"the {kind} '{name}' is defined by both {origins}: remove one")
        return first.component


def _validated(kind: str, component: Any) -> type[Component]:
    base = KINDS[kind]
    is_component = isinstance(component, type) and issubclass(component, base)
    if not is_component or getattr(component, "kind", None) != kind:
        wanted = kind.capitalize() if base is Component else base.__name__
        raise NcdxError(f"{hook_name(kind)} gave {component!r}, not a subclass of {wanted}")
    title = component.__name__
    if not str(getattr(component, "name", "")).replace("-", "_").isidentifier():
        raise NcdxError(f"{title} needs a `name` of letters, digits and underscores")
    if inspect.isabstract(component):
        missing = ", ".join(sorted(vars(component)["__abstractmethods__"]))
        raise NcdxError(f"{title} does not define {missing}")
    if any(
        each.default is MISSING and each.default_factory is MISSING for each in fields(component)
    ):
        raise NcdxError(f"every parameter of {title} needs a default")
    return cast(type[Component], component)


def _import_file(path: Path) -> ModuleType:
    module = ModuleType(f"ncdx_plugin_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Compiled afresh: a .pyc can hide an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module


def registry() -> Registry:
    """The installed plugins, and the .py files that NCDX_PLUGINS lists."""
    return _discover(os.environ.get(FILES_VARIABLE, ""))


@cache
def _discover(files: str) -> Registry:
    found = Registry()
    for point in entry_points(group="ncdx"):
        origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
        try:
            found.add(point.load, origin)
        except (Exception, SystemExit) as error:
            log.warning("the plugin %s is broken and was left out: %s", origin, describe(error))
    for file in dict.fromkeys(filter(None, files.split(os.pathsep))):
        try:
            found.add(partial(_import_file, Path(file).expanduser().resolve()), file)
        except Exception as error:
            raise NcdxError(f"cannot load the plugin {file}: {describe(error)}") from error
    return found


def create(kind: str, name: str, /, **params: Any) -> Any:
    """A component of any plugin, such as `create("compressor", "ppm", order=3)`."""
    return registry().find(kind, name).of(**params)


def create_short(kind: str, text: str) -> Any:
    """A component from `name`, or from `name:value` where the value is for its first field."""
    name, _, value = text.partition(":")
    component = registry().find(kind, name)
    if not value:
        return component()
    if not fields(component):
        raise NcdxError(f"the {kind} {name} takes no value, but was given '{text}'")
    try:
        parsed = json.loads(value)
    except ValueError:
        parsed = value
    return component.of(**{fields(component)[0].name: parsed})
