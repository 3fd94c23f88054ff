"""One sweep as runs in MLflow: a parent with a child for each job, or a lone job."""

import json
import math
import re
import textwrap
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np
lazy from mlflow.entities import Dataset, DatasetInput, Metric, Param

from ncdx.digests import digest
from ncdx.reporting.results import FILE, Result
from ncdx.sweep.record import SweepRecord
from ncdx.tables import Table, one_line

from . import view
from .store import KIND, PARENT, STARTED, Store

_STATUS = {"ok": "FINISHED", "failed": "FAILED", "stopped": "KILLED"}
_DESCRIPTION = "mlflow.note.content"
_LONGEST_TAG, _LONGEST_KEY, _LONGEST_PARAM = 5000, 250, 6000
_MOST_TABLES = 50
"""That a tag has room to list. Any others are still artifacts."""


@dataclass(frozen=True)
class Ending:
    """What a sweep's own run gets when its jobs are over."""

    status: str
    files: Sequence[Path]
    headlines: Sequence[str] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    main_metrics: Sequence[str] = ()
    """Of the jobs, for the list of runs to show."""


class Writer:
    def __init__(self, uri: str, experiment: str) -> None:
        self._store = Store(uri)
        self._client = self._store.client
        self._experiment, self.experiment_name = self._store.experiment(experiment)
        self._parent: str | None = None
        self._top: str | None = None
        self._shared: dict[str, str] | None = None
        self._datasets: dict[str, Any] = {}

    def start(self, record: SweepRecord, files: Sequence[Path], is_parent: bool) -> None:
        self._folder, self._started = record.folder, record.started
        if is_parent:
            tags = {KIND: "sweep", "ncdx.command": record.command}
            with self._store.explained():
                self._top = self._parent = self._create(record.name, record.started, tags).run_id
            self.files(files)

    def files(self, files: Sequence[Path]) -> None:
        for file in files if self._top else ():
            inside = file.parent.relative_to(self._folder).as_posix()
            self._store.log_file(str(self._top), file, None if inside == "." else inside)

    def job(self, result: Result, kind: str) -> tuple[str | None, str | None]:
        """Returns the ids of its run and of its parent. A skipped job gets no run."""
        if result.status == "skipped":
            self.files([result.folder / FILE])
            return None, self._parent
        tags = {
            KIND: kind,
            "ncdx.command": result.command,
            _DESCRIPTION: _text(result.reason or ""),
        }
        tags |= {f"version.{name}": version for name, version in result.versions.items()}
        with self._store.explained():
            made = self._create(result.name, result.started, tags | {PARENT: self._parent or ""})
            run, self._top = made.run_id, self._top or made.run_id
            result.mlflow_run_id, result.mlflow_parent_id = run, self._parent
            result.save()
            self._store.log_folder(made.artifact_uri, result.folder)
            params = result.params | {"data_digest": result.data_digest}
            self._client.log_inputs(run, [self._dataset(result)])
            # No curve is logged as a metric: Compare would show its last point as if it were all.
            self._log(run, params, result.metrics)
            ended = result.started + result.metrics.get("seconds", 0)
            self._client.set_terminated(run, _STATUS[result.status], int(ended * 1000))
        self._shared = dict(params.items() & (self._shared or params).items())
        return run, self._parent

    def end(self, ending: Ending) -> tuple[str, str] | None:
        """Returns the ids of the experiment and of the run to link to."""
        if not self._top:
            return None
        self.files(ending.files)
        with self._store.explained():
            if ending.headlines or ending.tables:
                self._client.set_tag(self._top, _DESCRIPTION, _description(ending))
            if self._parent:
                self._log(self._parent, self._shared or {}, ending.metrics)
                self._client.log_inputs(self._parent, list(self._datasets.values()))
                self._log_tables(self._parent, ending.tables)
                self._client.set_terminated(self._parent, _STATUS[ending.status])
            own = list(ending.metrics)[:1] if self._parent else []
            columns = [_key(name) for name in (*ending.main_metrics, *own)]
            if changed := view.with_metrics(self._store.saved_view(self._experiment), columns):
                self._client.set_experiment_tag(self._experiment, view.TAG, changed)
        return self._experiment, self._top

    def _create(self, name: str, started: float, tags: Mapping[str, str]) -> Any:
        """The new run's `RunInfo`."""
        tags = {**tags, STARTED: repr(self._started)}
        short = {_key(key): text[:_LONGEST_TAG] for key, text in tags.items() if text}
        run = self._client.create_run(self._experiment, int(started * 1000), short, name[:250])
        return run.info

    def _dataset(self, result: Result) -> Any:
        paths = [str(path) for path in result.settings.get("dataset.path", ())]
        name = "+".join(PurePath(path).name or path for path in paths) or result.settings["dataset"]
        source = json.dumps({"uri": ",".join(paths) or name})
        dataset = Dataset(name[:400], result.data_digest[:8], "local", source)
        return self._datasets.setdefault(result.data_digest, DatasetInput(dataset, []))

    def _log(self, run: str, params: Mapping[str, str], metrics: Mapping[str, float]) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(
            run,
            [Metric(_key(name), value, now, 0) for name, value in metrics.items()],
            [Param(_key(name), value[:_LONGEST_PARAM]) for name, value in params.items()],
        )

    def _log_tables(self, run: str, tables: Sequence[Table]) -> None:
        """As `log_table` would, which imports pandas and reads the run back for each table."""
        logged = []
        for table in tables:
            if rows := table.tidy():
                path = f"tables/{_key(table.name)}.json"
                data = [list(map(_cell, row.values())) for row in rows]
                text = json.dumps({"columns": list(rows[0]), "data": data}, default=str)
                self._client.log_text(run, text, path)
                logged.append({"path": path, "type": "table"})
        self._client.set_tag(run, "mlflow.loggedArtifacts", json.dumps(logged[:_MOST_TABLES]))


def _cell(value: Any) -> Any:
    plain = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain


def _key(name: str) -> str:
    """MLflow rejects a whole batch for one bad key. On Windows, even a colon makes one."""
    parts = [re.sub(r"[^\w .-]|\.(?=\.|$)|^\.", "_", part) or "_" for part in name.split("/")]
    key = "/".join(parts)
    if key == name and len(key) <= _LONGEST_KEY:
        return key
    return f"{key[: _LONGEST_KEY - 10]} {digest(name)[:6]}"  # so that two names stay two keys


def _text(text: str) -> str:
    """As Markdown that means nothing else."""
    return re.sub(r"[\\`*_\[\]#|~]", r"\\\g<0>", one_line(text)).replace("<", "&lt;")


def _description(ending: Ending) -> str:
    """The table is set as code, since the UI puts no space between a Markdown table's columns."""
    paragraphs = [*map(_text, ending.headlines)]
    paragraphs += [textwrap.indent(table.text(), "    ") for table in ending.tables[:1]]
    text = "\n\n".join(paragraphs)
    return (
        text
        if len(text) <= _LONGEST_TAG
        else text[: _LONGEST_TAG - 8].rpartition("\n")[0] + "\n    ..."
    )
