"""Write a working plugin package."""

import re
from pathlib import Path
from string import Template

from ncdx.errors import NcdxError
from ncdx.hookspecs import hook_name
from ncdx.registry import registry

_TEMPLATES = Path(__file__).parent


def scaffold(name: str, kind: str, parent: Path) -> Path:
    """The package is the new folder `name` in `parent`."""
    if not re.fullmatch(r"[A-Za-z]\w*([-]\w+)*(?<!_)", name, re.ASCII):
        raise NcdxError(f"'{name}' cannot name a plugin: use letters, digits and underscores")
    if name in registry().entries[kind]:
        raise NcdxError(f"there is already a {kind} named '{name}'")
    folder, words = parent / name, re.split(r"[-_]", name)
    if folder.exists():
        raise NcdxError(f"{folder} already exists")
    module = f"ncdx_{'_'.join(words).lower()}_{kind}"
    values = {
        "name": name,
        "kind": kind,
        "hook": hook_name(kind),
        "module": module,
        "Class": "".join(map(str.capitalize, [*words, kind])),
    }

    def filled(*templates: str) -> str:
        text = "".join((_TEMPLATES / f"{each}.in").read_text("utf-8") for each in templates)
        return Template(text).substitute(values)

    folder.mkdir(parents=True)
    (folder / "pyproject.toml").write_text(filled("pyproject"), "utf-8")
    (folder / f"{module}.py").write_text(filled(kind, "hook"), "utf-8")
    (folder / f"test_{module}.py").write_text(filled("test"), "utf-8")
    return folder
