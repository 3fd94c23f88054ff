"""A job's record on disk. It is whole without MLflow, and without the data."""

import json
import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin

from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.interfaces.component import parameter_types
from ncdx.interfaces.parameters import spelt

FORMAT = 2
FILE = "result.json"
COSTS = ("seconds", "distance_seconds", "computed_pairs", "from_cache")
"""The metrics that every job has."""
Settings = dict[str, Any]
"""Typed values by their keys on the command line. A list is a tuple."""
Curve = dict[str, list[float]]
"""`x` and `y`."""


@dataclass(frozen=True)
class Origin:
    """The run that a job was part of."""

    name: str = ""
    command: str = ""
    started: float = 0.0


@dataclass(frozen=True)
class DataFacts:
    items: int = 0
    classes: int = 0


@dataclass
class Result:
    name: str
    study: str
    status: Literal["ok", "skipped", "failed", "stopped"]
    settings: Settings
    """As they were asked for. An axis that the job does not use has none."""
    command: str
    data_digest: str
    versions: dict[str, str]
    """Of libraries by their names, and of each component's code by `kind.name`."""
    started: float
    reason: str | None = None
    settled: Settings = field(default_factory=dict)
    """What the settings that depend on the data turned out to be."""
    metrics: dict[str, float] = field(default_factory=dict)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """One entry for each test of an item, in an order that depends on content alone."""
    curves: dict[str, Curve] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else the study keeps."""
    split_digest: str = ""
    """Two jobs on one dataset are tested against each other only if this is equal."""
    notices: list[str] = field(default_factory=list)
    data: DataFacts = DataFacts()
    origin: Origin = Origin()
    mlflow_run_id: str | None = None
    mlflow_parent_id: str | None = None
    folder: Path = Path()

    @classmethod
    def unfinished(cls, name: str, origin: Origin) -> Self:
        """A job that was planned, but whose sweep stopped first."""
        reason = "the sweep ended before this job did"
        return cls(name, "", "stopped", {}, "", "", {}, origin.started, reason, origin=origin)

    @property
    def used(self) -> Settings:
        return self.settings | self.settled

    @property
    def params(self) -> dict[str, str]:
        """The settings that were used, as they would be typed."""
        return {key: spelt(value) for key, value in self.used.items()}

    def save(self) -> None:
        stored = {"format": FORMAT, **vars(self)}
        del stored["folder"]
        write_text(self.folder / FILE, json.dumps(stored, allow_nan=False, default=_plain) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Result:
        try:
            stored = _from_json((folder / FILE).read_bytes())
            version = stored.pop("format")
            if version <= FORMAT:
                return _built(_from_format_1(stored, folder) if version == 1 else stored, folder)
        except ValueError, TypeError, LookupError, AttributeError, RecursionError:
            raise NcdxError(f"{folder / FILE}: damaged, or not an ncdx result") from None
        raise NcdxError(
            f"{folder / FILE}: its format is {version}, and this ncdx reads up to {FORMAT}: "
            "upgrade ncdx"
        )


def _plain(value: Any) -> Any:
    """For JSON: a part of a result, or a NumPy value that a study gave."""
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if not hasattr(value, "tolist"):
        raise NcdxError(f"a result cannot hold a {type(value).__name__}")
    return value.tolist()


def _from_json(text: str | bytes) -> Any:
    """Python would take NaN, and read 1e999 as infinity; neither can be written again."""
    return json.loads(text, parse_constant=_finite, parse_float=_finite)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _built(stored: dict[str, Any], folder: Path) -> Result:
    stored["data"], stored["origin"] = DataFacts(**stored["data"]), Origin(**stored["origin"])
    for part in ("settings", "settled"):
        stored[part] = {key: _frozen(value) for key, value in stored[part].items()}
    result = Result(**stored, folder=folder)
    rows_agree = len({len(column) for column in result.columns.values()}) <= 1
    curves_agree = all(len(curve["x"]) == len(curve["y"]) for curve in result.curves.values())
    if not (_conforms(result, Result) and rows_agree and curves_agree):
        raise ValueError
    return result


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        raise TypeError
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return any(_conforms(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (list, dict):
        members = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(_conforms(each, arguments[-1]) for each in members)
    if is_dataclass(hint):
        hints = parameter_types(type(value))
        return all(_conforms(getattr(value, name), each) for name, each in hints.items())
    return hint is Any or isinstance(value, int | float if hint is float else hint)


def _from_format_1(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """It held the settings only as text and as settled, and nothing of the data or the sweep."""
    columns = stored["columns"]
    run = stored["mlflow_parent_id"] or stored["mlflow_run_id"]
    stored["settings"] = {key: _typed(text) for key, text in stored.pop("params").items()}
    stored["settled"] = {}
    if stored["settings"].get("cv") == "kfold":
        stored["settings"]["cv.repeats"] = 1
    stored["details"] = {"takes_strings": stored.pop("takes_strings")}
    # Those of components changed with their parameters too, so they say nothing of the code.
    stored["details"]["fingerprints"] = {
        key: stored["versions"].pop(key) for key in list(stored["versions"]) if "." in key
    }
    stored["data"] = {
        "items": len(columns.get("item", ())),
        "classes": len(set(columns.get("label", ()))),
    }
    stored["origin"] = {"name": run[:8] if run else folder.absolute().parent.name}
    return stored


def _typed(text: str) -> Any:
    """The value that is spelt so."""
    if text.startswith("[") and text.endswith("]"):
        return tuple(map(_typed, text[1:-1].split(","))) if text[1:-1] else ()
    with suppress(ValueError):
        value = _from_json(text)
        if not isinstance(value, dict) and spelt(value) == text:
            return value
    return text
