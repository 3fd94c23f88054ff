"""One self-contained HTML page about a set of results."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2

from .effects import effects
from .overview import draw_overview
from .results import Result
from .summary import Summary, finished

_OVERVIEW = {
    "ranking": "Ranking",
    "p_values": "Significance",
    "error_against_time": "Error against time",
    "error_by_k": "Error against k",
    "substrings": "Whole strings against substrings",
    "mean_ncd": "Mean NCD",
    "anova": "ANOVA",
    "curves": "NCD against strength",
}
_PER_JOB = {
    "confusion": "Confusion matrix",
    "mistakes": "Misclassified images and their nearest neighbours",
}


def report(results: Sequence[Result], summary: Summary, scratch: Path) -> str:
    def pictures(folder: Path, titles: dict[str, str]) -> dict[str, str]:
        files = {title: folder / f"{name}.png" for name, title in titles.items()}
        return {
            title: base64.b64encode(file.read_bytes()).decode()
            for title, file in files.items()
            if file.is_file()
        }

    draw_overview(results, summary, scratch)
    tables = [
        *summary.tables[:1],
        effects(finished(results, "classification")),
        *summary.tables[1:],
    ]
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True
    )
    page: str = template.render(
        tables=[table for table in tables if table.rows],
        notices=summary.notices,
        overview=pictures(scratch, _OVERVIEW),
        jobs=[(result, pictures(result.folder, _PER_JOB)) for result in results],
    )
    return page
