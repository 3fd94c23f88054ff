"""Where tiles run: this thread, a pool of threads or of processes."""

import os
import signal
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

lazy import loky
lazy from threadpoolctl import ThreadpoolController

from ncdx.errors import NcdxError
from ncdx.interfaces import Component, param

Parallelism = Literal["none", "threads", "processes"]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc stops giving smaller ones back to the system."""
    bytes(31 << 20)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class Workers:
    """Runs functions at once, in this thread. An argument may be an earlier call's future."""

    count = 1

    def share(self, value: Any) -> Any:
        """An argument that many calls will take."""
        return value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        future: futures.Future[Any] = futures.Future()
        future.set_result(function(*map(_value, arguments)))
        return future

    def first_done(self, running: Collection[Any]) -> Collection[Any]:
        return futures.wait(running, return_when=futures.FIRST_COMPLETED).done


def _value(argument: Any) -> Any:
    return argument.result() if isinstance(argument, futures.Future) else argument


class _Pool(Workers):
    def __init__(self, executor: futures.Executor, count: int) -> None:
        self.executor, self.count = executor, count

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.executor.submit(function, *map(_value, arguments))


@dataclass(frozen=True)
class Engine(Component, ABC):
    kind = "engine"
    workers: int | None = param(None, "how many; all cores by default", 1, 4096)

    @property
    def threads(self) -> int:
        """For the work that stays in this process."""
        return self.workers or cores()

    @abstractmethod
    def start(self, parallelism: Parallelism) -> AbstractContextManager[Workers]: ...


@dataclass(frozen=True)
class Local(Engine):
    """The cores of this machine."""

    name = "local"

    @contextmanager
    def start(self, parallelism: Parallelism) -> Iterator[Workers]:
        if parallelism == "none" or self.threads == 1:
            yield Workers()
        elif parallelism == "threads":
            keep_freed_memory()
            threads = futures.ThreadPoolExecutor(self.threads)
            try:
                with _blas().limit(limits=1):  # or each thread would start as many again
                    yield _Pool(threads, self.threads)
            finally:
                threads.shutdown(cancel_futures=True)
        else:
            yield from self._processes()

    def _processes(self) -> Iterator[Workers]:
        # loky needs no `__main__` guard, and sends classes that were defined in a notebook.
        processes = loky.get_reusable_executor(
            self.threads,
            timeout=10,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
        )
        try:
            yield _Pool(processes, self.threads)
        except BaseException as error:
            processes.shutdown(kill_workers=True)
            if isinstance(error, loky.BrokenProcessPool):
                raise NcdxError(
                    "a worker process died: it crashed, was killed, or ran out of memory"
                ) from error
            raise


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    keep_freed_memory()  # a compressor frees its buffers after every call
    _blas().limit(limits=1)  # or each worker would start a thread for every core
    sys.stdout = sys.stderr  # a plugin's prints must not get into a result
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
