"""From the arguments of `ncdx run`, or of `ncdx.run`, to a finished sweep."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from ncdx.config.composer import Composer
from ncdx.config.expand import Choices, Expansion, Request
from ncdx.config.flags import Flags
from ncdx.config.settings import AXES
from ncdx.config.space import dimensions
from ncdx.errors import NcdxError
from ncdx.interfaces import DataSource

from . import search
from .plan import Planned, Planner
from .repeating import SavedSweep
from .runner import Finished, Invocation, Sweep
from .tracking.background import Tracker

log = logging.getLogger(__name__)


class Asked:
    """A sweep or a search, as far as it is known without the data."""

    def __init__(
        self, flags: Flags, repeat: Path | None = None, sources: Sequence[DataSource] = ()
    ) -> None:
        """`sources` are datasets that no key can name."""
        self._saved, self._sources = SavedSweep.load(repeat) if repeat else None, sources
        overrides = flags.overrides
        if self._saved:
            self._saved.load_plugins()
            names_data = any(each.startswith(("dataset=", "dataset.path=")) for each in overrides)
            if not names_data and any(job.get("dataset.path") == [] for job in self._saved.jobs):
                raise NcdxError(f"{repeat} ran on data in memory: add dataset.path=")
            chooses_launcher = any(each.startswith("hydra/launcher=") for each in overrides)
            overrides = overrides if chooses_launcher else [*self._saved.launcher, *overrides]
        self.composer = Composer(flags)
        overrides = [*overrides, "dataset=files"] if sources else overrides
        self._expansion = Expansion(
            self.composer, overrides, self._saved.arms() if self._saved else ()
        )
        self._space = self._expansion.search_space()

    def requests(self) -> list[Request]:
        """Every job; of a search, those at the ends of its ranges."""
        if self._space is None:
            return self._ask(None)
        space = dimensions(self._space, self._expansion.sweep_values)
        return search.corners(space, self._expansion, self._ask)

    def plan(self) -> list[Planned]:
        return Planner().plan([request.settings for request in self.requests()])

    def run(self, command: str, tracker: Tracker) -> Finished:
        invocation = Invocation(self._name(), command, self.composer, tracker)
        if self._space is not None:
            return search.optimise(invocation, self._expansion, self._space, self._ask)
        requests = self.requests()
        if len({(each.settings.output, repr(each.launching)) for each in requests}) > 1:
            raise NcdxError("the jobs of a sweep must have the same output and hydra keys")
        if self._saved and self._saved.is_search:
            return search.replay(invocation, requests)
        jobs = Planner().plan([request.settings for request in requests])
        if self._sources:
            jobs = [replace(job, own_command=command) for job in jobs]
        if all(job.skipped for job in jobs):
            raise NcdxError("; ".join(dict.fromkeys(str(job.skipped) for job in jobs)))
        if self._saved and not {job.data.digest for job in jobs} <= {*self._saved.data_digests}:
            log.warning("the data is not what it was in the run that is repeated")
        with Sweep(invocation, requests[0], len(jobs)) as sweep:
            sweep.run(jobs)
            return sweep.finish()

    def _ask(self, instead: Choices | None) -> list[Request]:
        requests = self._expansion.requests(instead)
        if not self._sources:
            return requests
        return [_on(source, request) for source in self._sources for request in requests]

    def _name(self) -> str:
        """What varies comes first, since a list of runs shows only the start of a name."""
        written = self._space or self._expansion.typed
        swept = [key for key, text in written.items() if "," in text or "(" in text]
        shown = [key for key in written if not key.startswith(("output", "engine", "cache"))]
        in_order = sorted(shown, key=lambda key: (key.startswith("dataset"), key not in swept))
        words = [_word(key, written[key]) for key in in_order]
        if self._sources:
            words[-1] = ",".join(source.name for source in self._sources)
        if self._saved:
            words.insert(0, f"repeat of {self._saved.folder.name}")
        return " ".join(["search", *words] if self._space else words) or "sweep"


def _on(source: DataSource, request: Request) -> Request:
    if request.settings.job.source != type(request.settings.job.source)():
        raise NcdxError("the dataset keys do not apply to data that is in memory")
    job = replace(request.settings.job, source=source)
    return replace(request, settings=replace(request.settings, job=job))


def _word(key: str, text: str) -> str:
    if key == "dataset.path":
        return ",".join(PurePath(path.strip("'")).name or path for path in text.split(","))
    return text if key in (*AXES, "experiment") else f"{key.rpartition('.')[2]}={text}"
