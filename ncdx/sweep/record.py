"""A sweep's own record, sweep.json, and the folder that it is kept in."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from ncdx.data.writing import write_text
from ncdx.errors import NcdxError
from ncdx.reporting.results import Origin

FORMAT = 1
FILE = "sweep.json"
TRIALS = "trials"
"""The folder of a search's trials, whose results are not the sweep's."""
_USUAL_PARENT, _POINTER = Path("outputs"), Path(".ncdx-last-run")


@dataclass
class SweepRecord:
    name: str
    command: str
    """As it was typed."""
    started: float
    label: str
    """The name that its folder was given."""
    jobs: list[str] = field(default_factory=list)
    """The names of those that were planned."""
    finished: bool = False
    folder: Path = Path()

    @property
    def origin(self) -> Origin:
        return Origin(self.label, self.command, self.started)

    def save(self) -> Path:
        stored = {"format": FORMAT, **asdict(self)}
        del stored["folder"]
        write_text(self.folder / FILE, json.dumps(stored, indent=1) + "\n")
        return self.folder / FILE

    @classmethod
    def load(cls, folder: Path) -> SweepRecord:
        try:
            stored = json.loads((folder / FILE).read_bytes())
            version = stored.pop("format")
            if version <= FORMAT:
                record = cls(**stored, folder=folder)
                record.started, record.jobs = float(record.started), list(map(str, record.jobs))
                return record
        except ValueError, TypeError, KeyError, AttributeError:
            raise NcdxError(f"{folder / FILE}: damaged, or not the record of a sweep") from None
        raise NcdxError(
            f"{folder / FILE}: its format is {version}, and this ncdx reads up to {FORMAT}: "
            "upgrade ncdx"
        )


def new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def named_folder(folder: Path, command: str) -> Path:
    """It must be empty, unless the same command was stopped there."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / FILE).exists():
        earlier = SweepRecord.load(folder)
        if earlier.command == command and not earlier.finished:
            return folder
    if any(folder.iterdir()):
        raise NcdxError(
            f"{folder} is not empty, and a run replaces nothing: name another folder, "
            "perhaps with ${now:%H-%M-%S} in it"
        )
    return folder


def remember(folder: Path) -> None:
    """Leave a trace of a folder that `newest` would not look in."""
    if folder.parent != _USUAL_PARENT.resolve():
        inside = folder.is_relative_to(Path.cwd())
        with suppress(NcdxError):  # the working directory may be read-only
            write_text(_POINTER, str(folder.relative_to(Path.cwd()) if inside else folder))


def newest() -> SweepRecord | None:
    """Of the runs started in the working directory, whether or not MLflow has them."""
    folders = [file.parent for file in _USUAL_PARENT.glob(f"*/{FILE}")]
    if _POINTER.is_file():
        folders.append(Path(os.fsdecode(_POINTER.read_bytes())))
    records = []
    for folder in folders:
        with suppress(NcdxError, OSError):
            records.append(SweepRecord.load(folder))
    return max(records, key=lambda record: record.started, default=None)
