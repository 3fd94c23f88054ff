"""One self-contained HTML page about a set of results."""

import base64
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import jinja2

from ncdx.data.names import some
from ncdx.tables import Table

from .axes import Axis, Frame, interval_axis
from .figures import Chart, Colours, Drawing, Figure, Grid, Intervals, Picture, RankDiagram
from .grouping import datasets, grouped, protocol
from .names import as_typed
from .results import Result
from .summary import Summary
lazy from .drawing import as_png

_STATUSES = ("ok", "done"), ("skipped", "skipped"), ("failed", "failed"), ("stopped", "stopped")


def page(summary: Summary, quick: bool = False) -> str:
    """A `quick` page leaves out the figures of single jobs that would need matplotlib."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    pictures: dict[str, int] = {}
    environment.globals |= {
        "colours": job_colours(summary),
        "Axis": Axis,
        "Frame": Frame,
        "interval_axis": interval_axis,
        "kind_of": _kind_of,
        "grid_rows": _grid_rows,
        "png": _png,
        "grouped": lambda figures: grouped(figures, lambda each: each.group),
        # Each thumbnail is in the page once, however many jobs show it.
        "picture_number": lambda picture: pictures.setdefault(picture, len(pictures)),
    }
    return environment.get_template("page.html").render(
        title=_title(summary),
        summary=summary,
        facts=_facts(summary),
        jobs=[_job(summary, result, quick) for result in summary.results],
        not_done=_not_done(summary.results),
        featured=summary.featured(),
        pictures=pictures,
    )


def job_colours(summary: Summary) -> Colours:
    """In the order of the first figure that has each, so that the page and the files agree."""
    names: list[str] = []
    for figure in summary.figures:
        match figure:
            case Chart(of_jobs=True):
                names += [series.name for series in figure.series]
            case Intervals():
                names += [row.name for row in figure.rows]
            case RankDiagram():
                names += figure.ranks
    return Colours(names)


def _title(summary: Summary) -> str:
    studies = " and ".join(summary.sections).capitalize() or "Jobs"
    return f"{studies} on {some(list(datasets(summary.results).values()), 4)}"


def _facts(summary: Summary) -> dict[str, list[str]]:
    results = summary.results
    finished = [result for result in results if result.status == "ok"]
    names, data = datasets(results), []
    for digest, (first, *_) in grouped(finished, lambda each: each.data_digest).items():
        classes = f" in {first.data.classes:,} classes" if first.data.classes else ""
        data.append(f"{names[digest]}: {first.data.items:,} items{classes}")
    schemes = grouped(map(protocol, finished), lambda each: each.get("cv"))
    seeds = sorted({each.settings["seed"] for each in finished if "seed" in each.settings})
    starts = sorted(each.started for each in finished)
    dates = dict.fromkeys(
        time.strftime("%d %B %Y", time.localtime(at)).lstrip("0") for at in starts
    )
    runs = [
        f"{origin.name}: "
        + ", ".join(f"{tally[key]} {word}" for key, word in _STATUSES if tally[key])
        for origin, tally in summary.runs.items()
    ]
    facts = {
        "Data": data,
        "Splits": list(filter(None, map(as_typed, schemes.values()))),
        "Seeds": [some(seeds, 10)] if len(seeds) > 1 else [],
        "Date": [some(list(dates))] if dates else [],
        "Sweeps" if len(runs) > 1 else "Sweep": runs,
        "Command": list(dict.fromkeys(filter(None, (origin.command for origin in summary.runs)))),
    }
    return {heading: lines for heading, lines in facts.items() if lines}


def _not_done(results: Sequence[Result]) -> Table:
    rows = [[job.name, job.status, job.reason or ""] for job in results if job.status != "ok"]
    return Table("not_done", "Jobs without a result", ["job", "status", "reason"], rows)


def _job(summary: Summary, result: Result, quick: bool) -> tuple[Result, list[Any], list[str]]:
    """The job, what is shown of it, and the titles of what is left out."""
    parts = summary.job_figures(result) if result.status == "ok" else []
    shown = [part for part in parts if not (quick and isinstance(part, Drawing))]
    return result, shown, [part.title for part in parts if quick and isinstance(part, Drawing)]


def _kind_of(part: Figure | Table) -> str:
    """The name of ncdx's own class, should a plugin have made a subclass."""
    return next(kind.__name__ for kind in type(part).__mro__ if kind.__module__.startswith("ncdx."))


def _grid_rows(grid: Grid) -> list[tuple[str, list[tuple[str, int]]]]:
    """Each row's name, and its cells' text with a shade from 0 to 9. Any shade at all shows."""
    shades = (9 * grid.shades.clip(0, 1) + 0.999).astype(int).tolist()
    return [
        (name, list(zip(cells, row, strict=True)))
        for name, cells, row in zip(grid.rows, grid.cells, shades, strict=True)
    ]


def _png(figure: Drawing | Picture) -> str:
    if isinstance(figure, Picture):
        return base64.b64encode(figure.png).decode()
    return base64.b64encode(as_png(figure)).decode()
