"""Hydra's syntax for values, to and from plain ones."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ncdx.errors import NcdxError
from ncdx.interfaces.parameters import spelt

PATH_KEYS = (
    "dataset.path",
    "dataset.masks",
    "dataset.objects",
    "dataset.backgrounds",
    "study.reference",
)
_TEXT_KEYS = (
    "dataset.group",
    "cv.train_groups",
    "cv.test_groups",
    "engine.address",
    "output.dir",
    "output.experiment",
    "hydra.run.dir",
    "hydra.sweep.dir",
)
MOST_JOBS = 10_000


@contextmanager
def short_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        lines = str(error).strip().splitlines() or str(error.__cause__).splitlines()
        key = getattr(error, "full_key", None)
        cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
        raise NcdxError(f"{key or subject}: {cause}") from error


def quote(text: str) -> str:
    """Text that Hydra takes literally, whatever it holds."""
    return in_quotes(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def literal(value: Any) -> str:
    """A plain value as Hydra reads it back."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(literal, value))}]"
    return spelt(value, lambda text: text if _is_plain_word(text) else quote(text))


def parse(override: str, loader: ConfigLoader | None = None) -> Override:
    with short_errors(f"cannot read '{override}'"):
        return OverridesParser.create(loader).parse_overrides([override])[0]


@cache
def value_of(text: str) -> Any:
    """One of the values that `sweep_values` lists. Interpolations stay as they are."""
    return parse(f"key={text}").value()


def sweep_values(key: str, text: str, loader: ConfigLoader | None = None) -> list[str]:
    """The values that `key=text` sweeps over. Paths and patterns need no quotes."""
    is_for_hydra = text == "null" or re.fullmatch(r"'.*'|\".*\"|\[['\"].*\]|choice\(.*\)", text)
    if key in (*PATH_KEYS, "output.dir") and _exists(text):
        return [quote(text)]
    if key in _TEXT_KEYS and not is_for_hydra:
        return [in_quotes(text)]
    if key in PATH_KEYS and not is_for_hydra:
        return [quote(part) if _exists(part) else in_quotes(part) for part in _split_paths(text)]
    parsed = parse(f"{key}={text}", loader)
    if not parsed.is_sweep_override():
        return [parsed.get_value_element_as_str()]
    if not parsed.is_discrete_sweep():
        raise NcdxError(
            f"cannot sweep '{key}={text}': list its values, or add hydra/sweeper=optuna"
        )
    values = []
    with short_errors(f"cannot read '{key}={text}'"):
        for value in parsed.sweep_string_iterator():
            values.append(value)
            if len(values) > MOST_JOBS:
                raise NcdxError(f"the sweep has more than {MOST_JOBS:,} jobs")
    is_text = key in (*PATH_KEYS, *_TEXT_KEYS)
    return [in_quotes(each) if is_text and each.isdecimal() else each for each in values]


def in_quotes(text: str) -> str:
    """Text in which only interpolations mean anything."""
    return QuotedString(text, Quote.single).with_quotes()


def _is_plain_word(text: str) -> bool:
    reserved = ("null", "true", "false", "inf", "nan")
    return text.isascii() and text.isidentifier() and text.lower() not in reserved


def _exists(text: str) -> bool:
    return os.path.exists(text) or os.path.exists(os.path.expanduser(text))


def _split_paths(text: str) -> list[str]:
    """At each comma but those of an interpolation, such as ${oc.env:DATA,photos}."""
    parts, depth = [""], 0
    for token in re.split(r"(\$\{|\}|,)", text):
        depth = max(0, depth + (token == "${") - (token == "}"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts
