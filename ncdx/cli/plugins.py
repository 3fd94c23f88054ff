"""ncdx plugins"""

import inspect
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from ncdx.errors import NcdxError, unknown
from ncdx.hookspecs import KINDS
from ncdx.interfaces import Component
from ncdx.interfaces.component import parameter_types
from ncdx.interfaces.parameters import accepted, spelt
from ncdx.registry import registry
lazy from ncdx.testing import check

from .arguments import Parser
lazy from .scaffold import scaffold


def main(arguments: Sequence[str]) -> None:
    parser = Parser("plugins", "[list [NAME] | new NAME --kind KIND | check NAME]")
    parser.add_argument("action", nargs="?", choices=("list", "new", "check"), default="list")
    parser.add_argument("name", nargs="?", metavar="NAME", help="a component's name")
    parser.add_argument("--kind", choices=KINDS, help="which kind to write, list or check")
    parser.add_argument("--dir", default=".", help="where `new` makes the package's folder")
    parser.add_plugin_flag()
    parsed = parser.parse_intermixed_args(arguments)
    if parsed.action != "list" and not parsed.name:
        parser.error(f"{parsed.action} needs a NAME")
    kinds = [parsed.kind] if parsed.kind else list(KINDS)
    if parsed.action == "new":
        folder = scaffold(
            parsed.name, parsed.kind or parser.error("new needs --kind"), Path(parsed.dir)
        )
        print(
            f"Wrote {folder}. Next:\n  uv pip install -e {folder}    (or pip install -e)\n  pytest "
            f"{folder}"
        )
        return
    entries = registry().entries
    named = [
        (kind, name) for kind in kinds for name in entries[kind] if parsed.name in (None, name)
    ]
    if not named:
        raise unknown("component", parsed.name, [name for kind in kinds for name in entries[kind]])
    (_check if parsed.action == "check" else _list)(named)


def _list(named: list[tuple[str, str]]) -> None:
    for kind, name in named:
        for entry in registry().entries[kind][name]:
            print(f"{kind}={name}  [{entry.origin}]\n{describe_component(entry.component)}")
    for kind, name in named:
        registry().find(kind, name)  # fails on a clash


def describe_component(component: type[Component]) -> str:
    summary = inspect.cleandoc(component.__doc__ or "").partition("\n")[0]
    hints = parameter_types(component)
    lines = [summary] if not summary.startswith(f"{component.__name__}(") else []
    for each in fields(component):
        meaning = f"{each.metadata['help']}; " if each.metadata.get("help") else ""
        default = spelt(getattr(component(), each.name))
        lines.append(
            f"  {each.name}={default}  ({meaning}{accepted(hints[each.name], each.metadata)})"
        )
    return "".join(f"    {line}\n" for line in lines)


def _check(named: list[tuple[str, str]]) -> None:
    for kind, name in named:
        try:
            check(registry().find(kind, name)())
        except AssertionError as failure:
            raise NcdxError(str(failure)) from failure
        print(f"{kind} {name}: passes its contract")
