"""Tiles on a Dask cluster."""

import atexit
import logging
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

lazy import cloudpickle
lazy import distributed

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
            client = distributed.Client(
                self.address or _own_cluster(self.threads), timeout=10, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise NcdxError(
                f"engine.address: no Dask scheduler answers at {self.address}"
            ) from error
        try:
            yield _Cluster(client)
        except distributed.KilledWorker as error:
            raise NcdxError("Dask workers died again and again on one tile") from error
        finally:
            client.close()


@cache
def _own_cluster(workers: int) -> Any:
    """One for the whole process, so that a sweep starts it once."""
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.ERROR,
    )
    atexit.register(cluster.close)
    return cluster


def _call(packed: bytes, results: dict[int, Any]) -> Any:
    function, values = cloudpickle.loads(packed)
    return function(*(value for _, value in sorted((values | results).items())))


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self.client = client
        self.count = max(1, sum(client.nthreads().values()))

    def share(self, value: Any) -> Any:
        # A task rather than a scatter: the scheduler keeps it, so a lost worker loses no item.
        return self.submit(list, value)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Dask would name a single-file plugin's class, which no worker can import.
        futures = {
            at: each for at, each in enumerate(arguments) if isinstance(each, distributed.Future)
        }
        values = {at: each for at, each in enumerate(arguments) if at not in futures}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                _call, cloudpickle.dumps((function, values)), futures, pure=False
            )

    def first_done(self, running: Collection[Any]) -> Collection[Any]:
        checks_without_workers = 0
        for waits in count(1):
            if done := [future for future in running if future.done()]:
                break
            time.sleep(0.002)
            if waits % 2500 == 0:
                checks_without_workers = 0 if self.client.nthreads() else checks_without_workers + 1
            if checks_without_workers == 12:
                raise NcdxError("the Dask cluster has had no workers for a minute")
        return done
