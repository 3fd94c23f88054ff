"""Find stored results, in output folders or in MLflow."""

import os
from collections.abc import Sequence
from pathlib import Path

from ncdx.data.names import natural
from ncdx.data.sources import existing
from ncdx.errors import NcdxError
from ncdx.reporting.results import FILE, Result

from .tracking import Tracker


def stored_results(references: Sequence[str], scratch: Path) -> list[Result]:
    """Each reference is a folder, a run's id or a run's name. With none: the newest in MLflow."""
    for reference in references:
        if os.sep in reference and "=" not in reference:  # a path, and not a sweep's name
            existing(reference)
    folders = all(Path(reference).is_dir() for reference in references)
    tracker = None if references and folders else Tracker(must_exist=True)
    if tracker and not references:
        latest = tracker.latest()
        if not latest:
            raise NcdxError("there are no runs in the MLflow store")
        references = [latest[1]]
    found: dict[tuple[float, str], Result] = {}
    for reference in references:
        if tracker and not Path(reference).is_dir():
            results = tracker.results(reference, scratch)
        else:
            files = sorted(Path(reference).rglob(FILE), key=lambda file: natural(str(file)))
            results = [Result.load(file.parent) for file in files]
        if not any(result.status == "ok" for result in results):
            raise NcdxError(f"{reference}: no finished job is stored there")
        found |= {(result.started, result.command): result for result in results}
    return list(found.values())
