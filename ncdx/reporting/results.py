"""A job's record on disk. It is whole without MLflow, and without the data."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ncdx.data.writing import write_text
from ncdx.errors import NcdxError

FORMAT = 1
FILE = "result.json"


@dataclass
class Result:
    name: str
    study: str
    status: str
    """ok, skipped or failed."""
    params: dict[str, str]
    command: str
    data_digest: str
    versions: dict[str, str]
    started: float
    reason: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """One entry for each tested item, in an order that depends on content alone."""
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    split_digest: str = ""
    """Equal between two jobs only if each item has the same fold in both."""
    takes_strings: bool = True
    notices: list[str] = field(default_factory=list)
    mlflow_run_id: str | None = None
    mlflow_parent_id: str | None = None
    folder: Path = Path()

    def save(self) -> None:
        stored = {"format": FORMAT, **asdict(self)}
        del stored["folder"]
        write_text(self.folder / FILE, json.dumps(stored, allow_nan=False) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Result":
        try:
            stored = json.loads((folder / FILE).read_bytes())
            version = stored.pop("format")
            if version <= FORMAT:
                return cls(**stored, folder=folder)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise NcdxError(f"{folder / FILE}: damaged, or not an ncdx result") from None
        raise NcdxError(
            f"{folder / FILE}: its format is {version}, and this ncdx reads up to {FORMAT}: "
            "upgrade ncdx"
        )
