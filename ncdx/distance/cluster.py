"""Tiles on a Dask cluster."""

import atexit
import logging
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ncdx.errors import NcdxError
from ncdx.interfaces import param

from .workers import Engine, Parallelism, Workers


@dataclass(frozen=True)
class Dask(Engine):
    """A Dask cluster: one started on this machine, or the one at `address`."""

    name = "dask"
    address: str | None = param(None, "a scheduler to join, such as tcp://host:8786")

    @contextmanager
    def start(self, parallelism: Parallelism) -> Iterator[Workers]:
        try:
            import distributed
        except ImportError:
            raise NcdxError("engine=dask needs the dask extra: install ncdx[dask]") from None
        try:
            yield _Cluster(_client(self.address, self.threads))
        except distributed.KilledWorker as error:
            raise NcdxError("Dask workers died again and again on one tile") from error


@cache
def _client(address: str | None, workers: int) -> Any:
    """One for the whole process, so that a sweep starts or joins its cluster once."""
    import distributed

    if address:
        try:
            client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NcdxError(f"engine.address: no Dask scheduler answers at {address}") from error
    else:
        client = distributed.Client(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.ERROR,
            set_as_default=False,
        )
    atexit.register(client.close)
    return client


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self.client = client
        self.count = max(1, sum(client.nthreads().values()))

    def share(self, value: Any) -> Any:
        # A task rather than a scatter: the scheduler keeps it, so a lost worker loses no item.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(partial(list, value))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.client.submit(function, *arguments, pure=False)

    def first_done(self, running: Collection[Any]) -> Collection[Any]:
        import distributed

        for _ in range(12):
            try:
                done: Collection[Any] = distributed.wait(list(running), 5, "FIRST_COMPLETED").done
                return done
            except TimeoutError:
                if self.client.nthreads():
                    return []
        raise NcdxError("the Dask cluster has had no workers for a minute")
