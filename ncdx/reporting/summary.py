"""What is said of a set of results. Each study fills a section of its own."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ncdx.data.names import unique_names
from ncdx.tables import Table

from .figures import Figure
from .results import Origin, Result


@dataclass
class Section:
    headlines: list[str] = field(default_factory=list)
    """Sentences that say what was found."""
    tables: list[Table] = field(default_factory=list)
    """The main one first."""
    figures: list[Figure] = field(default_factory=list)
    comparisons: list[dict[str, Any]] = field(default_factory=list)
    """A row for each test of two methods, with `a`, `b`, `p_value` and `p_holm`."""
    metrics: dict[str, float] = field(default_factory=dict)
    """For the sweep's own run in MLflow, where each is a column: keep them few."""
    notices: list[str] = field(default_factory=list)
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Further lists for --json, by name."""

    def extend(self, other: Section) -> None:
        for each in fields(self):
            if isinstance(own := getattr(self, each.name), list):
                own += getattr(other, each.name)
        self.metrics |= other.metrics
        for name, rows in other.records.items():
            self.records.setdefault(name, []).extend(rows)


@dataclass
class Summary:
    results: list[Result]
    sections: dict[str, Section]
    """By study."""
    runs: dict[Origin, Counter[str]]
    """How many of each run's jobs have each status, with those that are shown only once."""
    remarks: list[str]
    """The notices that belong to no section."""
    brief: Callable[[Result], dict[str, Any]]
    """A finished job's main values, for --json."""
    job_figures: Callable[[Result], Sequence[Figure | Table]]

    def __post_init__(self) -> None:
        self._whole = Section(notices=self.warnings + self.remarks)
        for section in self.sections.values():
            self._whole.extend(section)

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before any figure."""
        return [
            f"the sweep {origin.name} is incomplete: it stopped with {tally['stopped']} of its "
            f"{tally.total()} jobs not done"
            for origin, tally in self.runs.items()
            if tally["stopped"]
        ]

    @property
    def headlines(self) -> list[str]:
        return self._whole.headlines

    @property
    def tables(self) -> list[Table]:
        """Each with a name of its own."""
        tables = self._whole.tables
        names = unique_names([table.name for table in tables], "{}_{}")
        return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]

    @property
    def figures(self) -> list[Figure]:
        return self._whole.figures

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        return self._whole.comparisons

    @property
    def metrics(self) -> dict[str, float]:
        return self._whole.metrics

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys(self._whole.notices))

    def featured(self) -> Result | None:
        """The job whose own figures are shown first: the winner, or else the first."""
        finished = {result.name: result for result in self.results if result.status == "ok"}
        ranked = [row.get("job") for table in self.tables[:1] for row in table.tidy()[:1]]
        return next((finished[name] for name in [*ranked, *finished] if name in finished), None)

    def jobs(self) -> list[dict[str, Any]]:
        """A row for each job, with a column for each key and each metric."""
        return [
            {"name": result.name, "status": result.status, "reason": result.reason}
            | tidy_settings(result.used)
            | result.metrics
            | {"sweep": result.origin.name, "folder": str(result.folder)}
            for result in self.results
        ]

    def document(self) -> dict[str, Any]:
        """What --json prints."""
        jobs = [self._entry(result) for result in self.results]
        return {"jobs": jobs, "comparisons": self.comparisons, **self._whole.records}

    def _entry(self, result: Result) -> dict[str, Any]:
        return {
            "name": result.name,
            "status": result.status,
            **(self.brief(result) if result.status == "ok" else {"reason": result.reason}),
            "mlflow_run_id": result.mlflow_run_id,
            "metrics": result.metrics,
            "params": result.params,
            "folder": str(result.folder),
        }


def tidy_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """One plain value a cell, by which a table can be grouped: a list becomes text."""
    return {
        key: ",".join(map(str, value)) if isinstance(value, tuple) else value
        for key, value in settings.items()
    }
