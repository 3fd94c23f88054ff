"""ncdx completion"""

import os
import re
from collections.abc import Sequence
from dataclasses import fields

lazy from ncdx.config.composer import Composer
lazy from ncdx.config.flags import Flags
lazy from ncdx.config.settings import AXES, PLAIN_KEYS, options

from . import COMMANDS
from .arguments import Parser

_BASH = "complete -o default -C 'ncdx completion query' ncdx"
_SCRIPTS = {
    "bash": _BASH.replace("-o default", "-o default -o nospace"),
    "zsh": "autoload -Uz compinit bashcompinit && compinit && bashcompinit\n"
    + _BASH.replace("query", "query-whole"),
}


def main(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] in ("query", "query-whole"):
        line = os.environ.get("COMP_LINE", "")
        for word in completions(line[: int(os.environ.get("COMP_POINT", len(line)))]):
            # bash replaces only what follows an = sign.
            print(
                word
                if arguments[0] == "query-whole" or "=" not in line.rpartition(" ")[2]
                else word.partition("=")[2]
            )
        return
    parser = Parser(
        "completion",
        "bash | zsh",
        'Put this in your shell\'s start-up file: eval "$(ncdx completion bash)"',
    )
    parser.add_argument("shell", choices=_SCRIPTS)
    print(_SCRIPTS[parser.parse_args(arguments).shell])


def completions(line: str) -> list[str]:
    """The words that the last one of `line` could become. With none, the shell offers files."""
    *earlier, word = re.split(r"\s+", line.lstrip())
    if len(earlier) == 1:
        return [f"{command} " for command in COMMANDS if command.startswith(word)]
    if not word and earlier[1:2] != ["run"]:
        return []
    key, equals, values = word.partition("=")
    if equals and key in (*AXES, "experiment"):
        stem = word.removesuffix(values.rpartition(",")[2])
        words = [stem + name for name in Composer(Flags()).group_options(key)]
    elif (axis := key.partition(".")[0]) in AXES and "." in key:
        words = [
            f"{axis}.{each.name}="
            for component in options(axis).values()
            for each in fields(component)
        ]
    else:
        words = [
            f"{axis}{'.' if axis in options(axis) else '='}"
            for axis in (*AXES, *PLAIN_KEYS, "experiment")
        ]
        words += [f"{axis}." for axis in AXES if key == axis]
    return sorted({each for each in words if each.startswith(word)})
