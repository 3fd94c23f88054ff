"""The means of a computation, none of which changes its result."""

import sys
from dataclasses import dataclass, field
from typing import Any

lazy import psutil
lazy from tqdm import tqdm

from ncdx.errors import NcdxError

from .cache import Cache
from .workers import Engine, Local

MATRIX_PAIRS = 25_000_000
"""Past this, a matrix is not cached, and is only held by what cannot do without it."""


@dataclass
class Runtime:
    engine: Engine = field(default_factory=Local)
    cache: Cache | None = None
    progress: bool = False
    kept: dict[str, Any] | None = None
    """If given, prepared batches stay here for later calls, as memory allows."""
    stores_batches: bool = False
    """Whether the columns are a model's items, so that their batches are worth caching."""
    computed_pairs: int = 0
    seconds: float = 0.0
    """Spent on distances, representing the items included."""

    def bar(self, total: int, title: str, unit: str) -> Any:
        """A progress bar on standard error, which only appears if the work is long."""
        if not self.progress:
            return _Silent()
        live = sys.stderr.isatty()
        return tqdm(
            total=total,
            desc=title,
            unit=f" {unit}",
            unit_scale=total > 9999,
            leave=False,
            smoothing=0,
            delay=1 if live else 2,
            mininterval=0.2 if live else 5,
        )


class _Silent:
    def __enter__(self) -> _Silent:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, _: int) -> None:
        pass


def total_memory() -> int:
    return int(psutil.virtual_memory().total)


def free_memory() -> int:
    return int(psutil.virtual_memory().available)


def require_memory(needed: float, job: str, advice: str) -> None:
    """Refuse, before any work, what could only end in being killed."""
    if needed >= 5e8 and needed > (available := free_memory()):
        raise NcdxError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            f"free: {advice}"
        )
